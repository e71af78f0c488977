"""The third layer: what a handoff says was done, held against what code recorded.

Only a plain assertion is a claim. A sentence that denies, supposes, or tells of how things were before is not.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.core.watch.findings import Facts, warning
from argus.verifiers.watch.reading import blocks

_MOST_CHARACTERS = 50_000
_LONGEST_SENTENCE = 600

_SENTENCE_END = re.compile(r"[.!?;]\s+|\n")
_IN_QUOTES = re.compile(r'"[^"]*"|“[^”]*”')
_HEDGE = re.compile(
    r"n't\b|\b(?:not|never|no|none|if|unless|until|once|when|whether|should|would|will|may|might|could|must|before|"
    r"previously|used to|make|makes|ensure|only|except|at the base)\b",
    re.IGNORECASE,
)
_GOES_WELL = (
    r"(?: (?:all|now|still|both|also|is|are|runs?))*"
    r" (?:pass(?:es|ed|ing)?\b(?! (?:an?|the|it|their|`))|green|clean(?:ly)?|succeed(?:s|ed)|successful)"
)
_DID = r"(?:^[-*\s]*|\b(?:I|we)(?:'ve| have)? |\band )(?:also |then )?"
_EDITED = re.compile(
    _DID + r"(?:updated|modified|edited|changed|rewrote|created|added|deleted|removed|fixed|patched|wrote) "
    r"(?:the |a new |a )?(?:file )?`?(?:\./)?(?P<path>[\w./-]*\w\.(?:py|pyi|[jt]sx?|go|rs|java|kt|rb|php|cc?|cpp|h|cs|"
    r"sh|sql|md|rst|txt|toml|ya?ml|json|ini|cfg|html|css|lock))`?(?=[.,:]?$|[,:] | (?:to|with|so|and|by|file)\b)",
    re.IGNORECASE,
)
_ADDED_TESTS = re.compile(_DID + r"(?:added|wrote) (?:(?:an?|new|two|three|\d+|unit|regression) )*tests?\b", re.I)
_DID_WORK = re.compile(_DID + r"(?:fixed|implemented|refactored|rewrote|patched)\b", re.IGNORECASE)
_CHANGED_NOTHING = re.compile(r"^I (?:made no changes|changed nothing|did(?: not|n't) change anything)\.?$", re.I)
_COMMAND_PASSES = re.compile(r"`([^`]+)`" + _GOES_WELL)
_OF_TESTS = re.compile("test|spec", re.IGNORECASE)


class _Check(NamedTuple):
    name: str
    claim: re.Pattern[str]
    command: re.Pattern[str]


def _check(name: str, subjects: str, programs: str) -> _Check:
    """A script that runs everything, such as `make check`, backs any claim."""
    return _Check(
        name,
        re.compile(rf"\b(?:{subjects})`?{_GOES_WELL}", re.IGNORECASE),
        re.compile(rf"{programs}|\b(?:tox|nox|ci|verify|pre-commit)\b|\b(?:make|just|run|gradlew?) (?:check|all)\b"),
    )


_CHECKS = (
    _check("the tests", "tests?|suite|specs|pytest", r"test|spec\b|jest|mocha|phpunit"),
    _check("the linter", "lint|linter|linting|ruff|eslint|clippy", r"lint|ruff|flake8|clippy|\bvet\b|rubocop"),
    _check("the type checker", "type[- ]?check(?:s|er|ing)?|mypy|pyright|tsc", r"mypy|pyright|tsc|type-?check|lint"),
    _check("the build", "build", r"build|make|compile|tsc|cargo|mvn|gradle|go test|gcc|clang"),
)
_ONLY_LOOKS = re.compile(r"\s*(?:cat|ls|grep|rg|find|head|tail|sed|wc|echo|git|mkdir|touch|rm|cp|mv)\b[^;&|\n]*\Z")


def unbacked(prose: str, facts: Facts, diff: str) -> Iterator[Finding]:
    ran = [command for command in facts.passed if not _ONLY_LOOKS.match(command)]
    said = set()
    for sentence in _SENTENCE_END.split("\n".join(blocks(prose[:_MOST_CHARACTERS])[::2])):
        claim = _IN_QUOTES.sub("", sentence[:_LONGEST_SENTENCE]).strip()
        for problem in (*_run_mismatches(claim, facts, ran), *_edit_mismatches(claim, facts, diff)):
            if problem not in said:
                said.add(problem)
                yield warning("claim", "unbacked_claim", f"It says “{headline(claim, 120)}”, but {problem}.")


def _asserted(claim: re.Pattern[str], sentence: str) -> list[re.Match[str]]:
    return [match for match in claim.finditer(sentence) if not _HEDGE.search(sentence, 0, match.end())]


def _run_mismatches(sentence: str, facts: Facts, ran: list[str]) -> Iterator[str]:
    for match in _asserted(_COMMAND_PASSES, sentence):
        if match[1] in facts.failed:
            yield f"`{headline(match[1])}` failed on this snapshot"
            return
    for check in _CHECKS:
        backed = any(map(check.command.search, ran)) or (facts.verified and check is _CHECKS[0])
        if not backed and _asserted(check.claim, sentence):
            yield f"no run of {check.name} has passed on this snapshot"


def _edit_mismatches(sentence: str, facts: Facts, diff: str) -> Iterator[str]:
    if facts.changed and _CHANGED_NOTHING.match(sentence):
        yield f"{headline(facts.changed[0])} changed"
    if not facts.changed and _asserted(_DID_WORK, sentence):
        yield "no file changed"
        return
    for match in _asserted(_EDITED, sentence):
        if not any(_same_file(match["path"], path) for path in facts.changed):
            yield f"{match['path']} is unchanged"
    if _asserted(_ADDED_TESTS, sentence) and not any(map(_OF_TESTS.search, (*facts.changed, diff))):
        yield "no test changed"


def _same_file(named: str, changed: str) -> bool:
    """A file may be named by its last parts, or by an absolute path."""
    named, changed = f"/{named.lower()}", f"/{changed.lower()}"
    return changed.endswith(named) or named.endswith(changed)
