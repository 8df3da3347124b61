"""The `investigate` command, thin over the public API.

A module per family of subcommands, registered in `app.py`. Those modules import at their top only
typer, `options` and `terminal`, so that `--help` and each command load no more than they need.
"""


def main() -> None:
    from investigator.cli.app import app

    app(prog_name="investigate")
