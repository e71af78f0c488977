import runpy
import sys
from types import SimpleNamespace

import pytest

from argus.evaluation.tasks import FolderTask, find
from argus.system.home import Home
from support import ROOT

BUGS = find(ROOT / "examples/bugs")


def failures(source, tests, monkeypatch):
    """The tests are plain functions, so they need no runner of their own."""
    monkeypatch.setitem(sys.modules, source.stem, SimpleNamespace(**runpy.run_path(str(source))))
    [file] = tests.glob("test_*.py")
    found = [test for name, test in runpy.run_path(str(file)).items() if name.startswith("test_")]
    assert found
    failed = 0
    for test in found:
        try:
            test()
        except (AssertionError, IndexError, ZeroDivisionError):
            failed += 1
    return failed


def test_there_are_twelve_bugs():
    assert len(BUGS) == 12


@pytest.mark.parametrize("folder", BUGS.values(), ids=BUGS)
def test_a_bug_fails_at_the_base_and_passes_with_its_solution(folder, monkeypatch, tmp_path):
    assert FolderTask.load(folder, Home(tmp_path)).terms.held_out
    [solution] = (folder / "solution").glob("*.py")
    for tests in (folder / "project", folder / "held_out"):
        assert failures(folder / "project" / solution.name, tests, monkeypatch)
        assert not failures(solution, tests, monkeypatch)
