"""Where the user's git stores a file as other bytes than it has on disk: line endings, encodings and filters."""

from collections import defaultdict
from collections.abc import Collection

from argus.system.git import Git, joined

_CONVERTING = ("text", "eol", "crlf", "filter", "ident", "working-tree-encoding")


def attributes(user: Git, paths: Collection[str], *names: str) -> dict[str, dict[str, str]]:
    """Those of the named attributes that are switched on, for each path that has any."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    records = user.records("check-attr", "-z", "--stdin", *names, stdin=joined(paths)) if paths else []
    for path, name, value in zip(records[::3], records[1::3], records[2::3], strict=True):
        if value not in ("unspecified", "unset"):
            found[path][name] = value
    return found


def converted(user: Git, paths: Collection[str]) -> set[str]:
    """The paths that may be converted."""
    if paths and (user.optional("config", "core.autocrlf") or "false").lower() not in ("false", "no", "off", "0"):
        return set(paths)
    return set(attributes(user, paths, *_CONVERTING))
