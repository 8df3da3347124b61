"""Report what the ops-tensor source shows, with a citation for each statement.

The names here are those of `investigator.api`. They load on first use, so that a command which only
reads the ledger never imports the C++ side.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from investigator.errors import InvestigatorError

if TYPE_CHECKING:
    from investigator.api import Export, Result, investigate, write_demo, write_starter_brief

__all__ = ["Export", "InvestigatorError", "Result", "investigate", "write_demo", "write_starter_brief"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("investigator.api"), name)
