import pytest

from argus.core.authority.allow_rules import uncovered
from argus.core.authority.shell import command_parts

RULES = ["bash(git status)", "bash(ls)", "bash(= rm -f a)"]


@pytest.mark.parametrize(
    "command", ["git status -s", "ls | ls -l; git 'status' 2>&1", "ls 'a; b' >/dev/null", "rm -f a"]
)
def test_a_command_whose_every_part_is_covered_is_allowed(command):
    assert not uncovered(command_parts(command), RULES)


@pytest.mark.parametrize(
    "tail",
    [
        *(f"{joint} touch x" for joint in (";", " &&", " ||", " |", " &", "\n", " |&", " #\n")),
        *(
            " $(touch x)",
            " `touch x`",
            ' "$(touch x)"',
            " <(touch x)",
            " > x",
            " >> x",
            " >/dev/null/../../x",
            " ${A:=x}",
        ),
        *("; rm -f a b", "; A=1 ls", "x", " \\' ; touch x ; \\'"),
    ],
)
def test_nothing_rides_along_with_an_allowed_command(tail):
    assert uncovered(command_parts(f"git status{tail}"), RULES)
