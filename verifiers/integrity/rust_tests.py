"""Rust keeps unit tests in the file that they test, so they are protected piece by piece."""

import re

_TOKEN = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|\br(?P<hashes>\#*)".*?"(?P=hashes)|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"""
    rb"|(?P<start>\#\[(?:cfg\(test\)|cfg\(all\(test\b[^\]]*|(?:\w+::)?test)\])|[{};]",
    re.DOTALL,
)


def tests_of(source: bytes) -> bytes:
    return b"\n".join(source[start:end] for start, end in _spans(source))


def with_tests_of(source: bytes, donor: bytes) -> bytes:
    """`source` with its test items replaced by the donor's."""
    spans, items = _spans(source), [donor[start:end] for start, end in _spans(donor)]
    if len(spans) != len(items):
        for start, end in reversed(spans):
            source = source[:start].rstrip() + source[end:]
        return b"\n\n".join([source.rstrip(), *items]) + b"\n"
    for (start, end), item in zip(reversed(spans), reversed(items), strict=True):
        source = source[:start] + item + source[end:]
    return source


def _spans(source: bytes) -> list[tuple[int, int]]:
    """Where the test-only modules, functions and imports are. A test-only field or statement is left as source."""
    spans: list[tuple[int, int]] = []
    start, depth = None, 0
    for token in _TOKEN.finditer(source):
        if start is None and token["start"] and depth == 0:
            start = token.start()
        depth += {b"{": 1, b"}": -1}.get(token[0], 0)
        if start is not None and depth == 0 and token[0] in (b"}", b";") and source[token.end() :][:1] != b";":
            spans.append((start, token.end()))
            start = None
    return spans
