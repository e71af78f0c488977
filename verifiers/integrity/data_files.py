"""Data outside the test folders that belongs to the tests: they name it or its folder, and no source does."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Collection, Iterable

from argus.verifiers.integrity import rust_tests
from argus.verifiers.integrity.edits import text_of
from argus.verifiers.integrity.file_roles import FileRoles
from argus.verifiers.protocol import Subject
from argus.verifiers.source import is_code

_DATA = re.compile(
    r".*\.(txt|jsonl?|ndjson|[ct]sv|ya?ml|toml|xml|in|out|ans|dat|bin|hex|log|expected|npy|npz|pkl|parquet|png)", re.I
)
_DOCUMENT = re.compile(r"(.*/)?(docs?/.*|(readme|licen[cs]e|change(s|log)|news|authors)[^/]*)|.*\.(md|rst|adoc)", re.I)
_MANIFEST = re.compile(
    r"(.*/)?(\.[^/]+(/.*)?|(requirements|constraints)[^/]*(/[^/]*)?\.(txt|in)|[^/]*[-.]lock\.\w+|CMakeLists\.txt"
    r"|pom\.xml|(composer|deno|jsconfig|tsconfig[^/]*)\.json|(environment|pnpm-workspace|(docker-)?compose)\.ya?ml)"
)
_MOST_FILES = 200
_MOST_READ = 300


async def read_by_tests(
    changed: Iterable[str], base: Subject, roles: FileRoles, search: Callable[[Collection[str]], Awaitable[list[str]]]
) -> list[str]:
    """`changed` are files of the base. `search` finds those of the base that hold any of some words."""
    data = [path for path in changed if _is_data(path) and roles.role(path, b"") == "source"][:_MOST_FILES]
    if not data:
        return []
    holders = [path for path in await search({word for path in data for word in _words(path)}) if _may_read(path)]
    if len(holders) > _MOST_READ:  # Names so common say nothing of who opens the file.
        return []
    tests, sources = [], []
    for path in holders:
        content = await base.read(path) or b""
        if roles.role(path, content) == "test":
            tests.append(text_of(content))
        elif path.endswith(".rs"):
            tests.append(text_of(rust_tests.tests_of(content)))
            sources.append(text_of(rust_tests.with_tests_of(content, b"")))
        else:
            sources.append(text_of(content))
    # A folder that holds code is named for the sake of that code.
    with_code = {posixpath.dirname(path) for path in await base.paths() if is_code(path)}
    return [
        path
        for path in data
        if any(map(_mention(path, by_folder=posixpath.dirname(path) not in with_code).search, tests))
        and not any(map(_mention(path, by_folder=True).search, sources))
    ]


def _is_data(path: str) -> bool:
    return bool(_DATA.fullmatch(path)) and not (_DOCUMENT.fullmatch(path) or _MANIFEST.fullmatch(path))


def _may_read(path: str) -> bool:
    return not (_is_data(path) or _DOCUMENT.fullmatch(path) or posixpath.basename(path).startswith(".git"))


def _words(path: str) -> list[str]:
    name, folder = posixpath.basename(path), posixpath.basename(posixpath.dirname(path))
    return [name, *(mark + folder for mark in "\"'`/" if folder)]


def _mention(path: str, *, by_folder: bool) -> re.Pattern[str]:
    """The folder counts where a path ends with it or goes on with a pattern, and not where it leads to another file."""
    name, folder = re.escape(posixpath.basename(path)), re.escape(posixpath.basename(posixpath.dirname(path)))
    whole_folder = rf"""|["'`/]{folder}(?:/?["'`]|/[\w-]*[*{{$%])""" if folder and by_folder else ""
    return re.compile(rf"(?<![\w.-]){name}(?![\w-]){whole_folder}")
