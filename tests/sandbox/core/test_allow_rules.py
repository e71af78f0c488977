"""The allow rules, against a real shell."""

import subprocess

from hypothesis import assume, given
from hypothesis import strategies as st

from argus.core.authority.allow_rules import uncovered
from argus.core.authority.shell import command_parts, simple_commands


@given(st.lists(st.sampled_from(["ls", "bad", *" ;&|\n'\"\\#()$`<>{}", " ", " ", "2>&1"]), max_size=9).map("".join))
def test_whatever_the_rules_allow_the_shell_runs_nothing_else(tail):
    parts = command_parts(command := f"ls {tail}")
    assert not uncovered(parts, [part.rule for part in parts])
    if not uncovered(parts, ["bash(ls)"]):
        script = f"ls() {{ :; }}; bad() {{ echo RAN >&3; }}; exec 3>&1\n{command}"
        assert b"RAN" not in subprocess.run(["bash", "-c", script], capture_output=True, check=False).stdout


PIECES = ["say", "a", "-1", *" \t;|\n'\"\\#$=~]", " ", " ", "&&", "2>&1", ">/dev/null", "\r", "\xa0"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_the_words_that_are_read_are_those_that_the_shell_passes(tail):
    script = f"say {tail}"
    commands = [[word.text for word in words] for words in simple_commands(script)]
    assume(commands and all(words[0] == "say" for words in commands) and "||" not in script)
    prelude = "HOME='~'; say() { printf '%s\\0' say \"$@\" >&3; }; exec 3>&1\n"
    said = subprocess.run(["bash", "-c", prelude + script], capture_output=True, check=False).stdout
    assert sorted(said.decode().split("\0")[:-1]) == sorted(word for words in commands for word in words)
