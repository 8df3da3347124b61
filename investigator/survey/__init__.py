"""Survey a checkout: every entry, every launch of it, and the library's catalog."""

from investigator.survey.checkout import survey

__all__ = ["survey"]
