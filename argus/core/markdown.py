"""Putting a user's or a model's text into Markdown, so that it shows as the text that it is."""

import re
from collections.abc import Iterator

from argus.core.text import clip, headline, printable

ZERO_WIDTH_SPACE = "\u200b"
"""After `@` or `#`, it keeps a forge from seeing a mention or a reference."""

_CLOSING = re.compile(
    r"\b((?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?|reopen(?:s|ed)?)"
    r"([:\s]+(?:issues?\s+)?)((?:[\w./-]*[#!]|GH-|https?://\S+/)\d+)",
    re.IGNORECASE,
)
_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_BULLET = re.compile(r"\s*[-*+] +")


def without_closing_keywords(written: str) -> str:
    """A forge closes an issue whose number follows a word such as `fixes`, even in a commit's message."""
    return _CLOSING.sub(r"\1\2(\3)", written)


def text(written: str, limit: int = 1_000) -> str:
    """On one line, with nothing that Markdown, HTML or a forge would act on, such as a tag or a mention."""
    return _escaped(without_closing_keywords(headline(written, limit)))


def prose(written: str, limit: int = 1_000) -> str:
    """As `text`, but code stays code. It is not for a table's cell."""
    parts = _CODE_SPAN.split(without_closing_keywords(headline(written, limit)))
    return "".join(part if index % 2 else _escaped(part) for index, part in enumerate(parts))


def paragraphs(written: str, limit: int = 10_000) -> Iterator[str]:
    """The lines of a longer text, with its lists and its breaks between paragraphs."""
    whole = without_closing_keywords(printable(clip(written, limit))).strip()
    for line in re.sub(r"\n\s*\n", "\n\n", whole).splitlines():
        bullet = _BULLET.match(line)
        yield f"- {prose(line[bullet.end() :], limit)}" if bullet else prose(line, limit)


def code(written: str) -> str:
    line = without_closing_keywords(headline(written, 200)).replace("|", "\\|")
    marks = fence(line, 1)
    return f"{marks} {line} {marks}" if "`" in line else f"`{line}`"


def fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])


def _escaped(line: str) -> str:
    """A slash at the start of a line would be one of GitLab's quick actions."""
    plain = re.sub(r"([\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[-+=/])", r"\\\1", line)
    return re.sub(r"^#", r"\\#", re.sub(r"[@#]", rf"\g<0>{ZERO_WIDTH_SPACE}", plain))
