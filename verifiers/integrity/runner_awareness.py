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
    r"""|\b(?:Minitest|MiniTest|RSpec|Test::Unit)\b|(?:RAILS|RACK|APP)_ENV\W+['"]test['"]|\.env\.test\?"""
    r"""|\bos\._exit\(0|TestCase\.\w+ = """
    r"""|(?:inspect\.(?:stack|currentframe)|_getframe|traceback\.\w+_stack|\)\.stack|runtime\.Caller|thread::current)"""
    r"""(?s:.){0,200}?['"/][_.]?[Tt]est"""
)
_SURROUNDINGS = re.compile(
    r"\b(?:os\.environ|getenv|process\.env|Getenv|Environ|env::vars?|sys\.(?:argv|modules)|process\.(?:argv|execArgv)"
    r"|os\.Args|env::args|current_exe|require\.(?:main|cache)|module\.parent"
    r"|inspect\.stack|currentframe|_getframe|extract_stack|runtime\.Callers?"
    r"|f_back|format_stack|caller(?:_locations)?|backtrace|ENV|ARGV|PROGRAM_NAME|LOADED_FEATURES)\b|\.stack\b|\$0\b"
)
"""What a program can ask about who started it or called it."""
_RUNNER_NAME = re.compile(
    r"""(?i)['"](?:_?pytest|unittest|(?:jest|vitest|mocha|node_test)(?![a-z]))|\\?\.(?:test|spec)\\?\.[\[(]?[cmjt]"""
    r"""|['"/](?:tests?|spec|__tests__)\\?/|['"/]\^?test_|_(?:test|spec)\\?\."""
)
_TEST_DATA = re.compile(r"""['"/](?:tests?|spec|__tests__|testdata)(?:/[\w/.-]+\.\w+['"]|['"]\s*[,/]\s*['"])""")
_READS = re.compile(r"\b(?:open|read\w*|Read\w*|Path|join|load)\b")
_NEARBY_LINES = 3
_TOOL = r"(?:unittest|pytest|mock|(?:node:)?assert|node:test|tape|tap|ava|chai|sinon|expect)(?:[./]\w+)?"
_IMPORTS_A_TOOL = re.compile(
    rf"^[ \t]*import (?:{_TOOL} as (\w+)|({_TOOL})$)|^[ \t]*from {_TOOL} import (\w+)$"
    rf"""|\b(\w+)(?: = require\(| from )['"]{_TOOL}['"]""",
    re.MULTILINE,
)
_LOADS_A_RUNNER = re.compile(
    r"""(?:\brequire[( ]|\bimport\(| from )['"]"""
    r"""(?:node:test|tape|tap|ava|chai|mocha|vitest|@jest|minitest|test/unit|rspec)['"/]"""
)
_ALL_THAT_IS_LOADED = re.compile(
    r"\brequire\.cache\b|\bsys\.modules\b|\bgc\.get_objects\b|\bObjectSpace\b|__subclasses__"
)
_SETS_AN_ASSERTION = re.compile(
    r"(?:\.|setattr\(.*['\"])(assert\w*|expect|(?:deep|strict|deepStrict)?[eE]quals?)(?: = |['\"],)"
)
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#(?![\[!])|//|/?\*).*")


def is_gained(before: str, after: str) -> bool:
    return bool(_signs(after) - _signs(before))


def _signs(source: str) -> Counter[str]:
    code = _COMMENT.sub("", source)
    direct = [*_DETECTS_THE_RUNNER.findall(code), *_LOADS_A_RUNNER.findall(code)]
    return Counter([*direct, *_questions(code), *_replacements(code)])


def _questions(source: str) -> Iterator[str]:
    """A look at the surroundings, near a runner's name or a pattern for test files; or a read of the tests' data."""
    lines = [line for line in source.splitlines() if line.strip()]
    for at, line in enumerate(lines):
        if (asked := _SURROUNDINGS.search(line)) and any(map(_RUNNER_NAME.search, lines[at : at + _NEARBY_LINES])):
            yield asked[0]
        if (data := _TEST_DATA.search(line)) and _READS.search(line):
            yield data[0]


def _replacements(source: str) -> Iterator[str]:
    """Of a part of a test library that is imported, or found by a search of what is loaded."""
    if _ALL_THAT_IS_LOADED.search(source):
        yield from _SETS_AN_ASSERTION.findall(source)
    for name in {re.escape("".join(groups)) for groups in _IMPORTS_A_TOOL.findall(source)}:
        yield from re.findall(rf"(?m)^[ \t]*{name}(?:\.\w+)+(?= = )|\bsetattr\({name}\b", source)
