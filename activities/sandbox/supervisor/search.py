"""Glob and grep. Each search is a process of its own, because nothing can interrupt a runaway regex in a thread."""

import json
import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from .files import refusing_os_errors
from .wire import RequestRefused, native, portable

_MOST_PATHS = 500
_MOST_MATCHES = 200
_MOST_LINE_CHARACTERS = 300
_LONGEST_LINE_BYTES = 1024 * 1024
_GLOB_PART = re.compile(r"\*\*/|\*\*|\[[^\]/]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _translated(pattern: str) -> str:
    def regex(found: re.Match[str]) -> str:
        part = found[0]
        if part in _WILDCARDS or len(part) == 1:
            return _WILDCARDS.get(part) or re.escape(part)
        if part[0] == "{":
            return f"(?:{'|'.join(map(_translated, part[1:-1].split(',')))})"
        return part.replace("[!", "[^", 1)

    return _GLOB_PART.sub(regex, pattern)


def _compiled(regex: str, written: str, flags: int) -> re.Pattern[str]:
    try:
        return re.compile(regex, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise RequestRefused(f"{written!r} is not a valid pattern: {error}.") from None


def _ignored(start: str) -> set[str]:
    """What git ignores, as real paths. Nothing, if the search begins inside an ignored folder."""
    listed = b""
    with suppress(OSError):
        command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
    ignored = {os.path.abspath(os.fsdecode(name)) for name in listed.split(b"\0") if name}
    return set() if any(f"{start}/".startswith(f"{place}/") for place in ignored) else ignored


def _files(start: str) -> Iterator[str]:
    ignored = _ignored(start)
    for folder, folders, names in os.walk(start):
        folders[:] = sorted(name for name in folders if name != ".git" and os.path.join(folder, name) not in ignored)
        paths = (os.path.join(folder, name) for name in sorted(names) if name != ".git")
        yield from (path for path in paths if path not in ignored)


def _matching(start: str, pattern: str) -> Iterator[str]:
    # Plain leading folders are a part of the path, so a pattern can point into an ignored folder too.
    folders = re.match(r"(?:[^*?\[{/]*/)*", pattern)
    lead = folders[0] if folders else ""
    start = os.path.realpath(os.path.join(start, lead))
    wanted = _compiled(_translated(pattern[len(lead) :]), pattern, re.DOTALL)
    return (path for path in _files(start) if wanted.fullmatch(path[len(start) :].lstrip("/")))


def _shown(path: str) -> str:
    return portable(path.removeprefix(os.getcwd() + "/"))


def _start(path: str) -> str:
    with refusing_os_errors(path) as name:
        return os.path.realpath(name, strict=True)


def _lines(path: str, wanted: re.Pattern[str], context_lines: int) -> Iterator[str]:
    if not os.path.isfile(path):
        return
    with suppress(OSError), open(path, "rb") as file:
        if b"\0" in file.peek(8000)[:8000]:
            return
        number, shown_until, before = 1, 0, deque[tuple[int, str]](maxlen=context_lines)
        while raw := file.readline(_LONGEST_LINE_BYTES):
            line = raw.decode(errors="replace").rstrip("\r\n")
            if found := wanted.search(line):
                yield from (f"{_shown(path)}-{at}-{_around(text, 0)}" for at, text in before)
                yield f"{_shown(path)}:{number}:{_around(line, found.start())}"
                shown_until = number + context_lines
                before.clear()
            elif context_lines and number <= shown_until:
                yield f"{_shown(path)}-{number}-{_around(line, 0)}"
            else:
                before.append((number, line))
            number += raw.endswith(b"\n")


def _around(line: str, position: int) -> str:
    begin = max(0, min(position - _MOST_LINE_CHARACTERS // 3, len(line) - _MOST_LINE_CHARACTERS))
    end = begin + _MOST_LINE_CHARACTERS
    return "…" * (begin > 0) + line[begin:end] + "…" * (end < len(line))


def _glob(pattern: str, path: str) -> Iterator[str]:
    return map(_shown, _matching(_start(path), native(pattern)))


def _grep(regex: str, path: str, glob: str | None, ignore_case: bool, context_lines: int = 0) -> Iterator[str]:
    wanted = _compiled(regex, regex, re.IGNORECASE if ignore_case else 0)
    start, pattern = _start(path), native(glob or "*")
    files = _matching(start, pattern if "/" in pattern else f"**/{pattern}") if os.path.isdir(start) else [start]
    return (line for file in files for line in _lines(file, wanted, context_lines))


def main() -> None:
    request = json.load(sys.stdin)
    try:
        found, most = (_grep(**request), _MOST_MATCHES) if "regex" in request else (_glob(**request), _MOST_PATHS)
        lines = list(islice(found, most + 1))
        reply = {"lines": lines[:most], "cut": len(lines) > most}
    except RequestRefused as refusal:
        reply = refusal.reply().fields
    json.dump(reply, sys.stdout, ensure_ascii=False)
