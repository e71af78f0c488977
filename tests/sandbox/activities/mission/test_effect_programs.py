"""Which files of an effect's checkout come from the base."""

import shlex

import pytest

from argus.activities.workspace.programs import programs

FILES = {"bin/ship", "bin/check", "ship.py", "tools/ship.py", "Makefile", "ship.mk", "notes.txt", "bin/alias", "sbin"}
LINKS = {"bin/alias": "../tools/ship.py", "sbin": "bin"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("./bin/ship notes.txt", {"bin/ship"}),
        ("python3 ship.py notes.txt", {"ship.py"}),
        ("python ship.py -c notes.txt", {"ship.py"}),
        ("python -W ignore ship.py", {"ship.py"}),
        ("python -m tools.ship notes.txt", {"tools/ship.py"}),
        ("/bin/bash -o pipefail bin/ship", {"bin/ship"}),
        ("env STAGE=live timeout 5m bin/ship notes.txt", {"bin/ship"}),
        ("uv run python ship.py", {"ship.py"}),
        ("uv run ship.py", {"ship.py"}),
        ("make -f ship.mk release", {"Makefile", "ship.mk"}),
        ("sh -ec 'bin/check&&cat notes.txt | python ship.py' notes.txt", {"bin/check", "ship.py"}),
        ("sh -c 'if bin/check; then\n. bin/ship\nfi'", {"bin/check", "bin/ship"}),
        ("bin/alias", {"bin/alias", "tools/ship.py"}),
        ("sbin/ship", {"sbin", "bin/ship"}),
    ],
)
def test_a_program_comes_from_the_base_however_it_is_started(line, expected):
    assert programs(shlex.split(line), FILES, LINKS) == expected


@pytest.mark.parametrize(
    "line",
    ["", "cp bin/ship /out", "env A=1 cp ship.py /out", "uv publish ship.py", "python -c pass ship.py", "../bin/ship"],
)
def test_a_file_that_is_only_an_argument_stays_as_it_was_shown(line):
    assert programs(shlex.split(line), FILES, LINKS) == set()
