"""An edit keeps every byte that it does not change."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.activities.turn.tools import Refusal
from argus.activities.turn.tools.splice import rewrite, splice

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("content", "old", "new", "edited"),
    [
        (BOM + b"a\r\nb\r\nc", "b\n", "x\ny\n", BOM + b"a\r\nx\r\ny\r\nc"),
        (BOM + b"a\r\nb", "b", "b\nc", BOM + b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nC", b"a\r\nb\nC\r\n"),
        (b"CC = gcc\nall:\n\t$(CC) x.c\n", "gcc", "clang", b"CC = clang\nall:\n\t$(CC) x.c\n"),
        (b"caf\xe9 = 1\n", "= 1", "= 2", b"caf\xe9 = 2\n"),
        (b"x = '.*'\n", "'.*'", r"'\1\g<0>'", rb"x = '\1\g<0>'" + b"\n"),
    ],
)
def test_only_the_span_changes(content, old, new, edited):
    assert splice(content, old, new) == edited


@given(st.lists(st.sampled_from([b"\n", b"\r\n"]), min_size=1, max_size=8), st.data())
def test_with_any_mix_of_line_ends_one_changed_word_is_the_only_change(ends, data):
    content = b"".join(b"line%d%b" % (number, end) for number, end in enumerate(ends))
    first, target, last = sorted(data.draw(st.integers(0, len(ends) - 1)) for _ in range(3))
    old = "\n".join(f"line{number}" for number in range(first, last + 1))
    assert splice(content, old, old.replace(f"line{target}", "WORD")) == content.replace(b"line%d" % target, b"WORD")


@pytest.mark.parametrize(
    ("content", "old", "new", "complaint"),
    [
        (b"a\nb\na\n", "a", "x", "at lines 1 and 3"),
        (b"aaa", "aa", "x", "more than once"),
        (b"def f():\n\treturn\n", "def f():\n    return", "x", "first line is at line 1"),
        (b"a", "", "x", "is empty"),
        (b"a", "a", "a", "are the same"),
        ("ab".encode("utf-16"), "a", "x", "UTF-16"),
        (b"caf\xe9 x", "x", "é", "not UTF-8"),
    ],
)
def test_a_doubtful_edit_is_refused(content, old, new, complaint):
    with pytest.raises(Refusal, match=complaint):
        splice(content, old, new)


def test_every_occurrence_is_replaced_on_request():
    assert splice(b"a\r\na\r\n", "a", "b", everywhere=True) == b"b\r\nb\r\n"


def test_a_rewritten_file_keeps_its_mark_and_line_ends():
    assert rewrite(BOM + b"a\r\nb\r\n", "a\nc\n") == BOM + b"a\r\nc\r\n"
    assert rewrite(b"a\n", "b\r\n") == b"b\r\n"
