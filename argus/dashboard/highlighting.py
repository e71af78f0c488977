"""The lines of a diff, coloured in the language of their file, and the words that a search found."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from argus.client.views.patches import DiffLine, FileDiff
from argus.dashboard.wording import visible

_MOST_CHARS = 60_000
"""Lexers backtrack, and the text is not ours, so a longer one stays plain."""
_CLASSES = {
    token.Comment: "comment",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.String: "string",
    token.Number: "number",
    token.Name.Builtin: "number",
    token.Name.Class: "name",
    token.Name.Decorator: "name",
    token.Name.Function: "name",
    token.Name.Tag: "name",
    token.Generic.Heading: "name",
    token.Generic.Subheading: "name",
}


@lru_cache(maxsize=64)
def highlighted(file: FileDiff) -> list[tuple[DiffLine, Markup]]:
    """Each side of each hunk is lexed as one text, so that a string or a comment can span lines."""
    lexer = _lexer(PurePosixPath(file.path).name if sum(len(line.text) for line in file.lines) < _MOST_CHARS else "")
    painted: dict[DiffLine, Markup] = {}
    for hunk in _hunks(file):
        for side in ([line for line in hunk if line.old], [line for line in hunk if line.new]):
            painted.update(zip(side, _paint([visible(line.text) for line in side], lexer), strict=False))
    return [(line, painted.get(line) or escape(visible(line.text))) for line in file.lines]


def marked(text: str, words: str) -> Markup:
    parts = re.split(f"({re.escape(words.strip())})", text, flags=re.IGNORECASE) if words.strip() else [text]
    shown = (Markup("<mark>%s</mark>") % visible(part) if at % 2 else visible(part) for at, part in enumerate(parts))
    return Markup().join(shown)


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer


def _hunks(file: FileDiff) -> Iterator[tuple[DiffLine, ...]]:
    starts = [at for at, line in enumerate(file.lines) if line.kind == "hunk"]
    return (file.lines[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))


def _paint(lines: list[str], lexer: Lexer) -> list[Markup]:
    """Nothing, if the lexer does not give back exactly what it was given: what is shown must be what is there."""
    text = "".join(f"{line}\n" for line in lines)
    tokens = list(lexer.get_tokens(text))
    if "".join(piece for _, piece in tokens) != text:
        return []
    painted: list[list[str]] = [[]]
    for kind, piece in tokens:
        style = next((name for family, name in _CLASSES.items() if token.is_token_subtype(kind, family)), None)
        for number, part in enumerate(piece.split("\n")):
            if number:
                painted.append([])
            painted[-1].append(f'<span class="{style}">{escape(part)}</span>' if style and part else escape(part))
    return [Markup("".join(parts)) for parts in painted]
