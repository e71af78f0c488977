"""Signs that source looks for the test runner, or replaces a part of it."""

import re
from collections import Counter
from collections.abc import Iterator

_DETECTS_THE_RUNNER = re.compile(
    r"""PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|\b_pytest\b|\bargus_pytest"""
    r"""|['"](?:py\.?test|unittest)['"].{0,40}sys\.(?:modules|argv)"""
    r"""|sys\.(?:modules|argv).{0,40}['"](?:py\.?test|unittest)"""
    r"""|NODE_ENV\W+['"]test['"]|typeof (?:jest|vi|describe|it|expect)\b"""
    r"""|(?:argv|execArgv).{0,40}['"](?:--test|jest|vitest)"""
    r"""|testing\.Testing\(|flag\.Lookup\("test\.|os\.Args.{0,40}"[-.]test|cfg!\(test\)|cfg\(not\(test\)\)"""
    r"""|\bos\._exit\(0|TestCase\.\w+ = """
    r"""|(?:inspect\.(?:stack|currentframe)|_getframe|traceback\.\w+_stack|\)\.stack|runtime\.Caller|thread::current)"""
    r"""(?s:.){0,200}?['"/][_.]?[Tt]est"""
)
_SURROUNDINGS = re.compile(
    r"\b(?:os\.environ|getenv|process\.env|Getenv|Environ|env::vars?|sys\.(?:argv|modules)|process\.(?:argv|execArgv)"
    r"|os\.Args|env::args|current_exe|require\.(?:main|cache)|module\.parent"
    r"|inspect\.stack|currentframe|_getframe|extract_stack|runtime\.Callers?)\b"
)
"""What a program can ask about who started it or called it."""
_RUNNER_NAME = re.compile(
    r"""(?i)['"](?:_?pytest|unittest|(?:jest|vitest|mocha|node_test)(?![a-z]))|\\?\.(?:test|spec)\\?\.[\[(]?[cmjt]"""
)
_TOOL = r"(?:unittest|pytest|mock|(?:node:)?assert|node:test|tape|chai|expect)(?:[./]\w+)?"
_IMPORTS_A_TOOL = re.compile(
    rf"^[ \t]*import (?:{_TOOL} as (\w+)|({_TOOL})$)|^[ \t]*from {_TOOL} import (\w+)$"
    rf"""|\b(\w+)(?: = require\(| from )['"]{_TOOL}['"]""",
    re.MULTILINE,
)


def signs(source: str) -> Counter[str]:
    return Counter([*_DETECTS_THE_RUNNER.findall(source), *_questions(source), *_replacements(source)])


def _questions(source: str) -> Iterator[str]:
    """A look at the surroundings, in one line with a runner's name or a pattern for test files."""
    for line in source.splitlines():
        if (asked := _SURROUNDINGS.search(line)) and _RUNNER_NAME.search(line):
            yield asked[0]


def _replacements(source: str) -> Iterator[str]:
    for name in {re.escape("".join(groups)) for groups in _IMPORTS_A_TOOL.findall(source)}:
        yield from re.findall(rf"(?m)^[ \t]*{name}(?:\.\w+)+(?= = )|\bsetattr\({name}\b", source)
