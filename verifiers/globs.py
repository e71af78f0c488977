"""Globs over repository paths."""

import re
from collections.abc import Iterable
from functools import lru_cache

_TOKEN = re.compile(r"\*\*/|\*\*|\[!?[^\]/]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, globs: Iterable[str]) -> bool:
    """Globs start at the root. `*` stays within a folder, `**` does not, and a folder stands for all that is in it."""
    return any(path == glob or _compiled(glob).fullmatch(path) for glob in globs)


@lru_cache(maxsize=4_096)
def _compiled(glob: str) -> re.Pattern[str]:
    tidy = glob.removeprefix("./").strip("/")
    try:
        return re.compile(f"{_translated(tidy)}(?:/.*)?", re.DOTALL)
    except re.error:  # a range such as [z-a]
        return re.compile(re.escape(tidy))


def _translated(glob: str) -> str:
    return "".join(map(_token, _TOKEN.findall(glob)))


def _token(token: str) -> str:
    if token in _WILDCARDS or len(token) == 1:
        return _WILDCARDS.get(token) or re.escape(token)
    if token.startswith("{"):
        return f"(?:{'|'.join(map(_translated, token[1:-1].split(',')))})"
    members = re.escape(token[1:-1].removeprefix("!")).replace(r"\-", "-")
    return f"[^{members}]" if token.startswith("[!") else f"[{members}]"
