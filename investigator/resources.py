"""Find the data that lives at the repository's top level and ships inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource(name: str) -> Path:
    """The path of `schema.sql`, `queries` or `fixtures/demo`, or of a file under one of them."""
    shipped = _PACKAGE / "data"
    return (shipped if (shipped / "schema.sql").is_file() else _PACKAGE.parent) / name
