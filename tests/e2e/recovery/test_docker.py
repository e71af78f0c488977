import pytest

from argus.activities.sandbox.docker.engine import FOLDER_LABEL, Engine
from support.engine import WITH_PYTHON
from support.holds import HOLD, finish, held
from support.model import FIX, SUBMIT, bash


def containers(engine, folder):
    found = Engine(engine).api.containers(all=True, filters={"label": FOLDER_LABEL})
    return [each for each in found if each["Labels"][FOLDER_LABEL].startswith(str(folder))]


@pytest.mark.docker
def test_a_whole_mission_runs_in_docker_through_a_crash(own_home, repo, model, engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", engine)
    check = "import unittest, stats\nclass T(unittest.TestCase):\n    def test(self): assert stats.mean([2, 4]) == 3\n"
    repo.commit({"test_mean.py": check})
    terms = {
        "image": WITH_PYTHON,
        "setup": "touch /installed",
        "verify": "test -e /installed && python3 -m unittest test_mean",
    }
    mission = own_home.launch(repo, model(bash(f"echo ran >> log; {HOLD}"), FIX, SUBMIT), terms=terms)
    held(own_home, mission)
    own_home.kill("workers")
    own_home.up()
    view = finish(own_home, mission)
    assert (view.status, repo.git("show", f"{view.branch}:log")) == ("verified", b"ran\n")
    assert not containers(engine, own_home.path)
