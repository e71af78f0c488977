"""The allow rules, against a real shell."""

import subprocess

from hypothesis import given
from hypothesis import strategies as st

from argus.core.authority.allow_rules import command_parts, uncovered


@given(st.lists(st.sampled_from(["ls", "bad", *" ;&|\n'\"\\#()$`<>{}", " ", " ", "2>&1"]), max_size=9).map("".join))
def test_whatever_the_rules_allow_the_shell_runs_nothing_else(tail):
    parts = command_parts(command := f"ls {tail}")
    assert not uncovered(parts, [part.rule for part in parts])
    if not uncovered(parts, ["bash(ls)"]):
        script = f"ls() {{ :; }}; bad() {{ echo RAN >&3; }}; exec 3>&1\n{command}"
        assert b"RAN" not in subprocess.run(["bash", "-c", script], capture_output=True, check=False).stdout
