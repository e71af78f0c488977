"""Diffs as git, `diff -u` and a cut-off log give them."""

import pytest

from argus.core import diffs


def git_diff(a, b, body="@@ -1 +1 @@\n-old\n+new\n"):
    return f"diff --git {a} {b}\nindex 12..34 100644\n--- {a}\n+++ {b}\n{body}"


def added(diff):
    return {
        file.path: [(line.target_line_no, line.value) for hunk in file.hunks for line in hunk if line.is_added]
        for file in diffs.parse(diff)
    }


NEW = [(1, "new\n")]
CASES = {
    "quoted name": (git_diff(r'"a/\303\251\t"', r'"b/\303\251\t"'), {"é\t": NEW}),
    "a name that looks like two": (git_diff("a/x b/y", "b/x b/y"), {"x b/y": NEW}),
    "CRLF": (git_diff("a/x", "b/x", "@@ -1 +1 @@\n-old\r\n+new\r\n"), {"x": [(1, "new\r\n")]}),
    "lines that look like a header": (git_diff("a/x", "b/x", "@@ -1 +1 @@\n--- a\n+++ b\n"), {"x": [(1, "++ b\n")]}),
    "binary": ("diff --git a/x b/x\nindex 1..2\nGIT binary patch\nliteral 1\nIcmZ\n\n", {"x": []}),
    "mode only": ('diff --git "a/\\377" "b/\\377"\nold mode 100644\nnew mode 100755\n', {"\\xff": []}),
    "cut off": (git_diff("a/x", "b/x", "@@ -5,3 +5,9 @@\n same\n+ne"), {"x": [(6, "ne\n")]}),
    "cut in the middle": (
        "--- x\n+++ x\n@@ -1,4 +1,4 @@\n+new\n[...]\n--- y\n+++ y\n@@ -0,0 +1 @@\n+new\n",
        {"x": NEW, "y": NEW},
    ),
    "a long notice": ("--- x\n+++ x\n@@ -0,0 +1 @@\n+new\nBinary files " + "a and " * 50_000, {"x": NEW}),
    "no file": ("--- x\n@@ -1 +1 @@\n+new\n", {}),
}


@pytest.mark.parametrize(("diff", "expected"), CASES.values(), ids=CASES)
def test_the_added_lines_are_found(diff, expected):
    assert added(diff) == expected
