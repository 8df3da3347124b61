"""What an audit can say, and the registry of its stable codes."""

from msgspec import Struct

from investigator.inquiry.records import Refs

# A broken rule or a changed citation: always fails.
RULES = {
    "export-shape": "The export has every field of its schema, each with an allowed value.",
    "duplicate-id": "An ID names one record.",
    "dangling-id": "Every ID that a record refers to is in the export.",
    "outside-checkout": "Every citation is a file inside ops-tensor/.",
    "lead-as-fact": "A page, a README or a build file is never evidence of what the code does.",
    "uncited-fact": "Every fact cites a line.",
    "no-witness": "A complete assembly has an instantiation that real code launches or calls.",
    "joined-members": "The members of an assembly all come from its own witness.",
    "joined-instantiations": "A partition is found only when one instantiation meets the whole of it.",
    "assembly-status": "An assembly is complete exactly when its kernel and every other member are settled.",
    "readiness": "Readiness is no better than the members and the open questions allow.",
    "unanswered-question": "Each question ends in evidence, or in an unresolved fact that says what is missing.",
    "unasked-question": "Each deep candidate, partition and requirement has its questions.",
    "unfounded-absence": "unsupported needs source that refuses, and not_applicable needs evidence too.",
    "example-as-domain": "A value in an example is an observation, and a legal domain needs an observed limit.",
    "verdict": "There is no recommendation, ranking, route, scenario or claim of support.",
    "machine-detail": "There is no commit ID, file hash, timestamp or absolute path.",
    "budget": "A report has at most one expansion and one supplement.",
    "gate-record": "The recorded gate, its problems and the checklist agree.",
    "citation-changed": "Each cited line still has the text that was quoted.",
    "citation-moved": "Each cited line is still where its link leads.",
    "report-differs": "The report says exactly what its export says.",
    "report-links": "The report's links lead to the checkout.",
}

# Honest gaps: listed, and failing only when `--fail-on` names them.
GAPS = {
    "blocking": "The source gate was blocking.",
    "not-found": "No instantiation meets a partition.",
    "partial": "An assembly is partial.",
    "unknown": "A fact is unresolved.",
    "supplied": "An answer was supplied, not derived.",
    "checklist": "An item of the audit checklist is false.",
}


class Notice(Struct, frozen=True):
    """A finding or a gap. With no `path`, it concerns the export's record `object_id`."""

    code: str
    object_id: str
    message: str
    requirement_ids: Refs = ()
    path: str | None = None  # from the project root
    line: int | None = None
