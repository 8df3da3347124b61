"""Cut a table into replies of a bounded size, whatever its rows hold."""

from collections.abc import Sequence
from typing import Any

import msgspec

from investigator.errors import InvestigatorError
from investigator.lookup.formats import plain
from investigator.lookup.results import Row
from investigator.report.markup import clipped

MOST_BYTES = 16_000
MOST_ROWS = 200
MOST_COLUMNS = 40
LONGEST_NOTE = 500

_LONGEST_NAME = 40
_CUT_NOTE = "A cell that ends in … was cut to fit. With the sql tool, read the rest by substr()."


def page(columns: Sequence[str], rows: Sequence[Row], offset: int, limit: int, notes: Sequence[str]) -> dict[str, Any]:
    """The first of `rows`, which start at `offset`, that fit. At least one does, so paging always ends."""
    if len(columns) > MOST_COLUMNS:
        raise InvestigatorError("too-many-columns", f"A reply holds at most {MOST_COLUMNS} columns. Select fewer.")
    shown: list[list[Any]] = []
    remarks = [clipped(note, LONGEST_NOTE) for note in notes]
    reply = {"columns": [clipped(name, _LONGEST_NAME) for name in columns], "rows": shown, "notes": remarks}
    room = MOST_BYTES - _size(reply) - _size(_CUT_NOTE) - _size({"next_offset": offset + limit})
    for row in rows[:limit]:
        cells: list[Any] = [plain(cell) for cell in row]
        if not shown and _size(cells) >= room:
            remarks.append(_CUT_NOTE)
            length = room
            while _size(cells) >= room and length > 1:
                length = length * 3 // 4
                cells = [clipped(cell, length) if isinstance(cell, str) else cell for cell in cells]
        room -= _size(cells) + 1
        if shown and room < 0:
            break
        shown.append(cells)
    return reply | {"next_offset": offset + len(shown) if len(shown) < len(rows) else None}


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
