"""Editing a file's bytes with a model's text. Whatever the edit does not change stays as it was, to the byte."""

import re
from codecs import BOM_UTF8
from difflib import SequenceMatcher

from argus.activities.turn.tools.tool import Refusal

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


def splice(content: bytes, old: str, new: str, *, everywhere: bool = False) -> bytes:
    """A model sees every line end as LF, so its text matches either kind, and new lines take their neighbours'."""
    before, after = _as_lf(old.encode()), _as_lf(new.encode())
    if not before:
        raise Refusal("`old` is empty. To create or replace a whole file, use write_file.")
    if before == after:
        raise Refusal("`old` and `new` are the same, so nothing would change.")
    _require_same_encoding(content, after)
    pattern = re.compile(rb"\r?\n".join(map(re.escape, before.split(b"\n"))))
    first = pattern.search(content)
    if first is None:
        raise Refusal(f"`old` is not in the file.{_near_miss(content, before)} Copy it exactly, with its indentation.")
    # The second may overlap the first.
    second = pattern.search(content, first.start() + 1 + first[0].startswith(b"\r\n"))
    if second and not everywhere:
        lines = " and ".join(str(content.count(b"\n", 0, match.start()) + 1) for match in (first, second))
        raise Refusal(f"`old` occurs more than once, at lines {lines}. Include more around it, or set replace_all.")
    return pattern.sub(lambda match: _rewritten(match[0], after, _line_end(content, match.start())), content)


def rewrite(content: bytes, text: str) -> bytes:
    """A whole new text for an existing file, which keeps its byte-order mark and its line ends."""
    new = text.encode()
    if b"\r" not in new and b"\r\n" in content and b"\0" not in content:
        new = _rewritten(content.removeprefix(BOM_UTF8), new, _line_end(content, 0))
    return BOM_UTF8 + new.removeprefix(BOM_UTF8) if content.startswith(BOM_UTF8) else new


def _as_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def _line_end(content: bytes, position: int) -> bytes:
    """That of the line at a position, or of the one before if it has none."""
    end = content.find(b"\n", position)
    end = content.rfind(b"\n") if end < 0 else end
    return b"\r\n" if end > 0 and content[end - 1 : end] == b"\r" else b"\n"


def _rewritten(span: bytes, text: bytes, line_end: bytes) -> bytes:
    """Where line ends are mixed, a line that stays, or takes another's place, keeps the one that was there."""
    old, new = _LINE.findall(span), _LINE.findall(text)
    ends = [line_end] * len(new)
    if 0 < span.count(b"\r\n") < span.count(b"\n"):
        for _, *bounds in SequenceMatcher(None, list(map(_as_lf, old)), new).get_opcodes():
            for was, now in zip(range(*bounds[:2]), range(*bounds[2:]), strict=False):
                ends[now] = _line_end(old[was], 0) if old[was].endswith(b"\n") else line_end
    return b"".join(line.replace(b"\n", end) for line, end in zip(new, ends, strict=True))


def _require_same_encoding(content: bytes, new: bytes) -> None:
    if b"\0" in content:
        raise Refusal("This file is binary or UTF-16, and cannot be edited as text. Use a script.")
    if not new.isascii() and content.decode(errors="ignore").encode() != content:
        raise Refusal("This file is not UTF-8, so only ASCII can be put into it safely. Use a script.")


def _near_miss(content: bytes, old: bytes) -> str:
    first_line = old.strip().split(b"\n")[0].strip()
    at = content.find(first_line) if first_line else -1
    line = content.count(b"\n", 0, at) + 1
    return f" Its first line is at line {line}, but the rest differs." if at >= 0 else ""
