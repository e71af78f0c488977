"""How things look. Whatever a model, a file or a command wrote passes `safe` on its way to the terminal."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from argus.activities.runtime.observer import Edit
from argus.core.text import count, printable

_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CONTEXT_LINES = 2
_LARGEST_DIFFED_BYTES = 1_000_000


def safe(text: str | bytes) -> str:
    """With no control character, and none that would reorder what a person is asked to approve."""
    return _REORDERING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", printable(text))


def plain(text: str, style: str = "") -> Text:
    return Text(safe(text), style)


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, "bold underline" if self.tag == "h1" else "bold")


class _Prose(Markdown):
    elements = {**Markdown.elements, "fence": _Code, "code_block": _Code, "heading_open": _Heading}

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        # Rich drops what it takes for HTML, and an entity could spell a character that `safe` has not seen.
        self.parsed = (
            MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"]).disable("entity").parse(text)
        )

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Without Rich's blank lines round a list or a table, or padding that a copy would take along."""
        parts = (part for each in super().__rich_console__(console, options) for part in _segments(each, console))
        lines = [
            Text.assemble(*((part.text, part.style or "") for part in line)) for line in Segment.split_lines(parts)
        ]
        filled = [at for at, line in enumerate(lines) if line.plain.strip()]
        for line in lines[filled[0] : filled[-1] + 1] if filled else ():
            line.rstrip()
            yield line


def _segments(what: RenderableType | Segment, console: Console) -> Iterable[Segment]:
    return [what] if isinstance(what, Segment) else console.render(what)


def markdown(text: str) -> RenderableType:
    return _Prose(safe(text))


def whole_blocks(text: str) -> int:
    """How much of a reply that is still coming can no longer change its look."""
    settled = at = 0
    fence, after_blank = "", False
    for line in text.split("\n"):
        if after_blank and not fence and line[:1].strip():
            settled = at
        if found := _FENCE.match(line):
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        at, after_blank = at + len(line) + 1, not line.strip()
    return settled


def diff(edit: Edit, most_lines: int | None) -> RenderableType:
    old, new = edit.old or b"", edit.new or b""
    if b"\0" in old + new or max(len(old), len(new)) > _LARGEST_DIFFED_BYTES:
        return plain(f"  {edit.path}: {len(old):,} bytes become {len(new):,}, too large or too binary to show", "dim")
    # An escape sequence is spelt out: dropped, it would hide whatever code it encloses.
    sides = (safe(side.replace(b"\x1b", b"\\x1b")) for side in (old, new))
    rows = list(_rows(*(side.removesuffix("\n").split("\n") if side else [] for side in sides)))
    added, removed = (sum(sign == wanted for _, sign, _ in rows) for wanted in "+-")
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="dim", min_width=5, no_wrap=True)
    table.add_column(width=1)
    table.add_column(overflow="fold")
    what = "new file" if edit.old is None else "deleted" if edit.new is None else f"+{added} -{removed}"
    table.add_row("", "", Text.assemble(plain(edit.path, "bold"), (f"  {what}", "dim")))
    for number, sign, line in rows[:most_lines]:
        style = {"+": "green", "-": "red"}.get(sign, "dim")
        table.add_row(number, Text(sign, style), Text(line.expandtabs(4), style))
    if most_lines and len(rows) > most_lines:
        table.add_row("", "", Text(f"… {count(len(rows) - most_lines, 'more line')}", "dim"))
    return table


def _rows(old: list[str], new: list[str]) -> Iterator[tuple[str, str, str]]:
    for place, group in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)):
        yield from [("⋮", " ", "")] * bool(place)
        for tag, old_from, old_to, new_from, new_to in group:
            if tag != "equal":
                yield from ((str(at + 1), "-", old[at]) for at in range(old_from, old_to))
            yield from ((str(at + 1), " " if tag == "equal" else "+", new[at]) for at in range(new_from, new_to))


def listing(rows: list[tuple[str, str]], *, one_line: bool = False) -> RenderableType:
    table = Table.grid(padding=(0, 2), expand=True)
    table.add_column(style="cyan", max_width=32, overflow="fold")
    table.add_column(ratio=1, no_wrap=one_line, overflow="ellipsis" if one_line else "fold")
    for name, about in rows:
        table.add_row(plain(name), plain(about))
    return table


def tokens(number: int) -> str:
    return f"{number / 1e6:.1f}M" if number >= 1e6 else f"{number / 1e3:.1f}k" if number >= 1e3 else str(number)
