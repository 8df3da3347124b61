"""What a type that the user makes up would select. The answer is hypothetical, and never a witness."""

from pathlib import Path

from investigator.errors import InvestigatorError
from investigator.facts.choices import head_of
from investigator.facts.members import MemberFinder, rejection
from investigator.findings import Build, Resolution, Site
from investigator.semantics import classes, expressions, selection, types
from investigator.semantics.scopes import Namespace, Scope, Template
from investigator.semantics.state import SILENT, Assertion, Evaluator, IllFormedError, LimitError
from investigator.survey.sources import Sources
from investigator.survey.workers import evaluating
from investigator.syntax.parser import parse_type


def resolve_type(source_root: Path, build: Build, text: str, file: str) -> Resolution:
    """Evaluate `text` as if it were written at the end of `file`, a path in the checkout."""
    node = parse_type(text, file)
    if node is None:
        raise InvestigatorError(
            "bad-type", f"{text!r} is not a C++ type. Write one such as 'Blaze::Gemm::Block::BlockMmad<...>'."
        )
    with evaluating():
        sources = Sources(source_root, build)
        if file not in sources.tree.files:
            raise InvestigatorError(
                "no-such-file", f"{file} is not a file of the checkout. Give --in a header or source file there."
            )
        preprocessed = sources.preprocess(file)
        unit = sources.declare(preprocessed)
        ev = unit.evaluator
        ev.begin(SILENT)
        try:
            found = expressions.evaluate_static(ev, node, Scope({}, unit.end_scope))
            if isinstance(found, Template | Namespace) or not isinstance(found, types.Type):
                return Resolution(
                    "unknown", text, "", None, "it names a template, namespace or value, not a type", None, ()
                )
            of = types.bare(found)
            if not isinstance(of, types.Class | types.Opaque):
                return Resolution("resolved", types.show(found), "", None, "", None, ())
            member = MemberFinder.lone(ev, of, Site(file, 1), preprocessed.may_hold_rivals)
            selected = selection.select(ev, of).declaration if isinstance(of, types.Class) else None
            tripped = tuple(rejection(assertion) for assertion in _tripped(ev, of))
        except (IllFormedError, LimitError, RecursionError) as error:
            return Resolution("unknown", text, "", None, getattr(error, "reason", None) or str(error), None, ())
    choice = member.choices[0] if member.choices else None
    head, site = member.specialization, member.site
    if tripped and selected is not None and selected.pattern and not preprocessed.may_hold_rivals:
        head, site = head_of(selected), selected.site
    return Resolution(member.status, types.show(found), head, site, member.reason, choice, tripped)


def _tripped(ev: Evaluator, of: types.Type) -> list[Assertion]:
    """The assertions that fail in the class, in its bases, and in the classes that it is given."""
    pending = [of]
    for part in pending:
        if isinstance(part, types.Class):
            classes.assertions(ev, part)
            pending += [inner for inner in (*classes.bases(ev, part), *part.args) if inner not in pending]
    failed = [note for note in ev.notes if isinstance(note, Assertion) and note.holds is False]
    return sorted(failed, key=lambda assertion: assertion.declaration.site)
