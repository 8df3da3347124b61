"""The typer application: each subcommand is registered here with one line."""

from typing import Any

import typer
from typer.core import TyperGroup

from investigator.cli import hypothetical, investigate, lookup, review, servers, starters
from investigator.cli.terminal import say
from investigator.errors import InvestigatorError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Bad input to any command is one message and exit status 2."""
        try:
            return super().invoke(ctx)
        except InvestigatorError as error:
            say(str(error), err=True)
            raise typer.Exit(2) from error


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.callback(invoke_without_command=True)(investigate.investigate)
app.command()(starters.demo)
app.command()(starters.brief)
app.command()(lookup.query)
app.command()(lookup.sql)
app.command()(lookup.trace)
app.command()(lookup.explain)
app.command()(hypothetical.resolve)
app.command()(hypothetical.check)
app.command()(servers.browse)
app.command()(servers.mcp)
app.command()(review.audit)
app.command()(review.diff)
