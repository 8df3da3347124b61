"""Section 0: where and how the investigation was made, and where its reading stopped."""

from collections import defaultdict
from typing import Literal

from investigator.checkout.project import CHECKOUT_NAME
from investigator.findings import Site
from investigator.inquiry.records import HiddenMacro, Metadata, UnreadArea
from investigator.inquiry.request import Request
from investigator.inquiry.sheet import project_paths
from investigator.ledger.identifiers import short_hash, slug
from investigator.ledger.writer import Findings


def describe_run(request: Request, findings: Findings) -> Metadata:
    project, settings, gate, survey, book = (
        request.project,
        request.settings,
        request.gate,
        findings.survey,
        findings.book,
    )
    contract = request.brief.project_contract_id if request.brief else None
    operator = project.operator or ""
    hidden: defaultdict[tuple[str, Literal["entry", "launch", "specialization"], str], list[Site]] = defaultdict(list)
    for code in survey.hidden:
        hidden[code.macro, code.hides, code.flag].append(code.site)
    return Metadata(
        report_kind="blaze_source_investigation",
        project_root=".",
        operator_name=project.operator,
        operator_root=project.operator_root,
        project_contract_id=contract,
        investigation_id=f"INV-{slug(operator) or 'project'}-{short_hash(operator, contract or '', digits=6)}",
        report_path=project.report_path,
        blaze_source_root=CHECKOUT_NAME,
        target_chip=settings.target_chip,
        npu_arch=settings.npu_arch,
        cann_version=settings.cann_version,
        source_version_status=_source_version_status(request, findings),
        checkout_consistency=gate.checkout_consistency,
        submodule_status=gate.submodule_status,
        read_only_source_regions={region.name: region.path for region in gate.regions},
        read_only_source_region_status={region.name: region.status for region in gate.regions},
        read_only_source_region_evidence_refs={region.name: region.evidence_refs for region in gate.regions},
        gate_problems=gate.problems,
        settings=settings,
        source_read_roots=project_paths(survey.include_roots or (".",)),
        actual_source_frontiers=project_paths(file.path for file in survey.files),
        unread_or_missing_areas=tuple(
            UnreadArea(area.kind, area.name, area.reason, book.ids.get(area.site)) for area in survey.unread
        ),
        hidden_macros=tuple(HiddenMacro(*key, book.refs(sites)) for key, sites in hidden.items()),
        external_names=survey.external_names,
    )


def _source_version_status(
    request: Request, findings: Findings
) -> Literal["current_checkout", "same_investigation_source", "consistent"]:
    earlier = request.earlier
    if (
        request.supplement
        and earlier
        and (earlier.supplement is None or earlier.same_source)
        and earlier.candidate_ids == {candidate.id for candidate in findings.candidates}
        and earlier.evidence_ids <= findings.book.rows.keys()
    ):
        return "same_investigation_source"
    return "current_checkout" if request.gate.blocking else "consistent"
