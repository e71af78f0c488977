"""Reading a unified diff. unidiff reads the hunks; this adds git's file names, and diffs that were cut off."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unidiff.constants import DEV_NULL
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

_SECTION = re.compile(r"^(?=diff --git )", re.MULTILINE)
_BODY = re.compile(r"^(?=--- |\+\+\+ |GIT binary patch$)", re.MULTILINE)
# unidiff misreads this line when a name holds " b/", so it is only shown what follows the header.
_GIT_NAME = re.compile(r'diff --git (?P<quote>"?)a/(?P<name>.{1,20000})(?P=quote) (?P=quote)b/(?P=name)(?P=quote)\n')
_BINARY_NOTICE = re.compile(r"^Binary file.*\n?", re.MULTILINE)  # unidiff takes quadratic time over a long one
_NAME_OR_HUNK = re.compile(
    r"^\+\+\+ (?P<name>.*)\n"
    r"|^@@ -(?P<old>\d{1,9})[,\d]* \+(?P<new>\d{1,9})[,\d]* @@.*\n(?P<lines>(?:(?!--- .*\n\+\+\+ )(?:[-+ \\].*)?\n)*+)",
    re.MULTILINE,
)


class FilePatch(NamedTuple):
    raw_path: bytes
    header: str
    """What git says before the hunks, such as the modes and the hashes."""
    hunks: list[Hunk]
    binary: bool = False

    @property
    def path(self) -> str:
        return self.raw_path.decode(errors="backslashreplace")


def sections(diff: str) -> list[str]:
    """One for each file of a git diff. It is quick, so that a caller can parse only those that it shows."""
    return list(filter(None, _SECTION.split(diff)))


def parse(diff: str) -> Iterator[FilePatch]:
    for section in sections(diff):
        header, *rest = _BODY.split(section, maxsplit=1)
        body = "".join(rest)
        binary = body.startswith("GIT binary patch")
        files = [] if binary else _files(_BINARY_NOTICE.sub("", body))
        for file in files:
            name = file.source_file if file.target_file == DEV_NULL else file.target_file
            yield FilePatch(
                _unquoted(name).removeprefix(b"a/" if file.target_file == DEV_NULL else b"b/"), header, file
            )
        if not files and (named := _GIT_NAME.match(header)):
            yield FilePatch(_unquoted(named["quote"] + named["name"] + named["quote"]), header, [], binary)


def _files(body: str) -> PatchSet:
    try:
        return PatchSet(body)
    except (UnidiffParseError, ValueError):
        return PatchSet("".join(_recounted(body + "\n")))


def _recounted(body: str) -> Iterator[str]:
    """As `git apply --recount` reads it: each hunk is as long as the lines that it really has."""
    named = False
    for found in _NAME_OR_HUNK.finditer(body):
        if found["name"] is not None:
            named = True
            yield f"--- {DEV_NULL}\n{found[0]}"
        elif named and (lines := [line for line in found["lines"].rstrip("\n").split("\n") if line[:1] != "\\"]):
            old, new = (sum(not line.startswith(other) for line in lines) for other in "+-")
            yield f"@@ -{found['old']},{old} +{found['new']},{new} @@\n" + "\n".join(lines) + "\n"


def _unquoted(name: str) -> bytes:
    """Git writes an unusual name as a C string."""
    raw = name.encode(errors="backslashreplace")
    if name.startswith('"'):
        return raw[1:-1].decode("unicode_escape", errors="replace").encode("latin-1", errors="replace")
    return raw
