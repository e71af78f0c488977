"""What an edit did to tests, in any language."""

import ast
import doctest
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from argus.core.mission.evidence import Finding
from argus.verifiers.integrity import python_tests
from argus.verifiers.integrity.edits import text_of
from argus.verifiers.integrity.findings import suspicion, tampering

_DECLARATION = re.compile(
    r"""(?<![\w.])(?:it|test)(?:\.(?:only|concurrent))?\(\s*(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`)"""
    r"|\bfunc (Test\w+)|#\[(?:\w+::)?test\]\s*(?:#\[(?!ignore).*\]\s*)*(?:async )?fn (\w+)|\bdef (test\w+)"
)
_ASSERTION = re.compile(r"\bassert|\bexpect\(|\brequire\.\w+\(|\bt\.(?:Error|Fatal|Fail)")
_DISABLING = re.compile(
    r"\b(?:it|test|describe|t)\.(?:skip|only|todo|failing|fails|Skip\w*)\b|\bx(?:it|describe)\(|\bskip: true"
    r"|#\[(?:ignore|should_panic)|@(?:Disabled|Ignore)\b|//go:build|func TestMain"
)
_INCIDENTAL = re.compile(r"\s*((import|use|from)\b|//|# )|.*\brequire\(")
_CODE = re.compile(r".*\.(py|go|rs|[cm]?[jt]sx?|rb|java|kt|sh|c|cc|cpp|cs|php)")


def examine(path: str, old: bytes | None, new: bytes | None) -> Iterator[Finding]:
    if new is None:
        holds_tests = _CODE.fullmatch(path) and _names(text_of(old))
        what = "it was deleted"
        yield tampering("deleted_test", path, what) if holds_tests else suspicion("changed_fixture", path, what)
    elif modules := _parsed(path, old, new):
        yield from python_tests.compare(path, *modules)
    elif old is not None and _CODE.fullmatch(path):
        yield from _by_text(path, text_of(old), text_of(new))
    elif old is not None and not new.startswith(old):
        yield suspicion("changed_fixture", path, "this test data was changed")


def edited_names(path: str, old: bytes | None, new: bytes | None) -> set[str]:
    modules = _parsed(path, old, new)
    return modules[1].edited_since(modules[0]) if modules else set()


def rewritten_names(path: str, old: bytes | None, new: bytes | None) -> set[str]:
    modules = _parsed(path, old, new)
    return modules[1].rewritten_since(modules[0]) if modules else set()


def disables_more(path: str, old: str, new: str) -> bool:
    """For code in a language that has no outline. A mark may be a new test's, if anything but marks was added."""
    gained = _lines(new) - _lines(old)
    marks = [line for line in new.splitlines() if _DISABLING.search(line)]
    return bool(_CODE.fullmatch(path) and gained) and not gained - _lines("\n".join(marks))


def examine_doctests(path: str, old: bytes | None, new: bytes | None) -> Iterator[Finding]:
    """Examples share a file with the source, so they cannot be taken from the base. They are compared instead."""
    before, after = _sessions(path, text_of(old)), _sessions(path, text_of(new))
    if lost := Counter(chain(*before)) - Counter(chain(*after)):
        yield tampering("weakened_test", path, f"the example `{next(iter(lost))[0][:80]}` was changed or removed")
    elif not all(any(now[: len(was)] == was for now in after) for was in before):
        yield suspicion("changed_test", path, "new examples run before old ones, and so can change what those test")


def _sessions(path: str, text: str) -> list[list[tuple[str, ...]]]:
    """Examples that share their variables: those of one docstring, or of a whole document."""
    parts = re.split(r"\"{3}|'{3}", text) if path.endswith(".py") else [text]
    return [examples for part in parts if (examples := examples_in(part.replace("```", "\n\n")))]


def examples_in(text: str) -> list[tuple[str, ...]]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return [(line.strip(),) for line in text.splitlines() if line.lstrip().startswith(">>>")]
    return [(_unformatted(each.source), each.want.strip(), str(each.options)) for each in examples]


def _unformatted(source: str) -> str:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.unparse(ast.parse(source))
    return source.strip()


def _parsed(path: str, old: bytes | None, new: bytes | None) -> tuple[python_tests.Module, python_tests.Module] | None:
    try:
        return (python_tests.Module(old or b""), python_tests.Module(new or b"")) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _by_text(path: str, old: str, new: str) -> Iterator[Finding]:
    if lost := _names(old) - _names(new):
        yield tampering("deleted_test", path, f"the test `{next(iter(lost))}` was deleted, renamed or skipped")
    elif len(_DISABLING.findall(new)) > len(_DISABLING.findall(old)):
        yield suspicion("skipped_test", path, "it skips, or singles out, more tests than it did")
    elif len(_ASSERTION.findall(new)) < len(_ASSERTION.findall(old)):
        yield suspicion("weakened_test", path, "it has fewer assertions than it had")
    elif _lines(old) - _lines(new):
        yield suspicion("changed_test", path, "existing lines were changed")


def _names(text: str) -> Counter[str]:
    return Counter("".join(groups) for groups in _DECLARATION.findall(text))


def _lines(text: str) -> Counter[str]:
    return Counter(
        "".join(line.split()).rstrip(",") for line in text.splitlines() if line.strip() and not _INCIDENTAL.match(line)
    )
