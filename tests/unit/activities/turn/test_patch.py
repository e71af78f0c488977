import pytest

from argus.activities.turn.tools import Refusal
from argus.activities.turn.tools.patch import _parse, _patched


def patched(content, body):
    return _patched(content, _parse(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")[0])


@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\nc", "@@\n a\n-b\n+B\n+B", b"\xef\xbb\xbfa\r\nB\r\nB\r\nc"),
        (b"def a():\n\tx\ndef b():\n\tx\n", "@@ def b():\n-\tx\n+\ty", b"def a():\n\tx\ndef b():\n\ty\n"),
        (b"all:  \n\told\n", " all:\n-\told\n+\tnew", b"all:  \n\tnew\n"),
        (b"x\ny\nx\n", "@@\n-x\n+z\n*** End of File", b"x\ny\nz\n"),
        (b"a\n\nb\nc\n", "@@\n a\n\n-b\n@@\n+d", b"a\n\nc\nd\n"),
    ],
)
def test_a_patch_changes_its_lines_and_no_other_byte(before, body, after):
    assert patched(before, body) == after


@pytest.mark.parametrize(("body", "complaint"), [("-x\n+y", "lines 1 and 3"), ("-q", "not in f"), ("x", "no place")])
def test_a_patch_that_does_not_fit_in_one_place_is_refused(body, complaint):
    with pytest.raises(Refusal, match=complaint):
        patched(b"x\ny\nx\n", body)
