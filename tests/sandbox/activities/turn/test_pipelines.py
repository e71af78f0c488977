import subprocess

import pytest

from argus.activities.turn.tools import pipelines


@pytest.mark.parametrize(
    ("shell", "command", "output", "codes"),
    [
        ("bash", "sh -c 'echo a; exit 73' | cat", b"a\n", "73 | 0"),
        ("bash", "cd / && false | true | false", b"", "1 | 0 | 1"),
        ("bash", "echo a | cat # a comment", b"a\n", ""),
        ("bash", "yes | head -1", b"y\n", ""),
        ("bash", "false || (echo $LINENO; exit 3)", b"1\n", ""),
        ("sh", "echo a | cat", b"a\n", ""),
    ],
)
def test_a_failure_within_a_pipeline_is_seen_and_nothing_else_changes(shell, command, output, codes):
    plain, reporting = (
        subprocess.run([shell, "-c", each], capture_output=True) for each in (command, pipelines.reporting(command))
    )
    assert pipelines.separated(reporting.stdout) == (output, codes)
    assert (reporting.returncode, reporting.stderr) == (plain.returncode, plain.stderr)
