"""Turn one walk's events into findings. Each module answers one standard question, from the same events."""

from investigator.facts import fields, flows, movement
from investigator.facts.context import Context
from investigator.findings import Fact
from investigator.trace.launches import Launch


def derive(context: Context, launches: list[Launch]) -> list[Fact]:
    """One run may be asked about for several instantiations, each with its own launches."""
    flow_facts, movement_facts = context.once(flows.derive), context.of_the_run(movement.derive)
    return [*flow_facts, *fields.derive(context, launches), *movement_facts]
