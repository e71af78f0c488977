"""Tables in plain text. `argus list` needs nothing else of the command line, so this imports little."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from argus.core.text import printable
from argus.core.units import format_seconds

if TYPE_CHECKING:
    from argus.store.listing import Line


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [list(row) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def spend(tokens: int, cost_usd: float | None) -> str:
    return f"{tokens:,} tokens" + (f", ${cost_usd:.2f}" if cost_usd else "")


def missions(lines: Sequence["Line"]) -> str:
    if not lines:
        return "There is no mission yet. Start one with `argus run`, or try `argus demo`."
    now = time.time()
    rows = [
        (mission, status, format_seconds(now - started_at).split()[0], spend(tokens, cost_usd), title)
        for mission, status, started_at, tokens, cost_usd, title in lines
    ]
    return printable(table([("ID", "STATUS", "AGE", "SPENT", "INTENT"), *rows]))
