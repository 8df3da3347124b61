"""What every kind of fact is derived from: one kernel's run within one instantiation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from investigator.findings import Role, Site
from investigator.semantics.state import Evaluator, Frame
from investigator.semantics.types import Class
from investigator.trace import roles
from investigator.trace.events import Run, Trace
from investigator.trace.terms import Terms
from investigator.trace.walk import acting_class

T = TypeVar("T")


@dataclass
class Context:
    ev: Evaluator
    trace: Trace
    run: Run
    classes: list[tuple[Role, Class]]  # the members whose class is known
    shared: dict[Any, Any]  # scratch space that lasts for the whole translation unit
    terms: Terms = field(default_factory=Terms)
    of_run: dict[Any, Any] = field(default_factory=dict)  # scratch space that passes to an entry which repeats the run
    links: list[dict[Any, None]] = field(default_factory=list)  # the tables that close cycles
    _known: dict[Any, Any] = field(default_factory=dict)

    def once(self, compute: Callable[["Context"], T]) -> T:
        """`compute(self)`, worked out once for this run of this entry."""
        return self._kept(self._known, compute)

    def of_the_run(self, compute: Callable[["Context"], T]) -> T:
        """The same, for what holds for any entry that repeats the run."""
        return self._kept(self.of_run, compute)

    def _kept(self, table: dict[Any, Any], compute: Callable[["Context"], T]) -> T:
        if compute not in table:
            table[compute] = compute(self)
        found: T = table[compute]
        return found

    def release(self) -> None:
        """Cut the cycles through what was worked out, which is unusable from now on."""
        self._known.clear()
        self.of_run.clear()
        for link in self.links:
            link.clear()


def symbol_of(frame: Frame) -> str:
    """The function that a frame runs; a lambda goes by the function that calls it."""
    while frame.function is not None and frame.function.declaration.name == "(lambda)" and frame.caller is not None:
        frame = frame.caller
    return frame.function.name if frame.function else ""


def acting_role(frame: Frame | None, context: Context) -> Role | None:
    """The innermost member, or the kernel, on whose behalf a frame runs."""
    while frame is not None:
        owner = acting_class(frame)
        role = next((role for role, cls in context.classes if cls is owner), None)
        if role is not None and role not in (roles.POLICY, roles.PARAMS):
            return role
        frame = frame.caller
    return None


def in_checkout(site: Site | None) -> bool:
    """Whether a site can be cited: the prelude's cannot."""
    return site is not None and site.line > 0 and not site.path.startswith("(")
