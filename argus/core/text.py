"""Making text from commands, files and models safe to store, send and show."""

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")


def _spelled_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def sendable(text: str) -> str:
    """Spell out what providers and JSON refuse: NUL, and half of a surrogate pair."""
    return _UNSENDABLE.sub(_spelled_out, text)


def printable(text: str | bytes) -> str:
    """Drop colour codes and spell out other control characters, so that the text cannot drive a terminal."""
    if isinstance(text, bytes):
        text = text.decode(errors="backslashreplace")
    return _CONTROL.sub(_spelled_out, _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """Keep about `limit` characters, from the head and the tail, and say how many are missing."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[... {len(text) - limit:,} characters left out ...]\n{text[len(text) - limit + head :]}"


def headline(text: str, limit: int = 80) -> str:
    """The start of a text, on one line."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def first_paragraph(text: str, limit: int = 80) -> str:
    """On one line. It is the title of a text that has one, such as an issue."""
    return headline(re.split(r"\n\s*\n", text[: limit * 8].strip(), maxsplit=1)[0], limit)


def count(number: int, noun: str) -> str:
    """`1 test`, `2 tests`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return headline(str(error) or type(error).__name__, 300)
