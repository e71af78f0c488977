"""Missions are held at every kind of point under the workflow version before this one, and finished under this one.

Each case is a generator. It runs up to its `yield` before the upgrade, and the rest after it.
"""

import json
import shutil

import pytest

from argus.core.version import WORKFLOW_VERSION
from argus.system.release import PACKAGE
from support.effects import Publisher, granted
from support.holds import HOLD, HeldCall, delivered, finish, held, release, repeated_calls
from support.home import INTENT, IS_FIXED, PYTEST, eventually
from support.model import FIX, SUBMIT, bash, edit, effect
from support.playbooks import MEND, write_playbook
from support.repo import BUGGY, IGNORED, TESTS, Repo

pytestmark = pytest.mark.slow

LOGGED = bash("echo once >> log.txt")


class UpgradeCase:
    """One case's repository, and the older build's command."""

    def __init__(self, home, folder, older_build, model):
        self.home, self.folder, self._older, self.model = home, folder, older_build, model
        self.repo = Repo(folder / "repo")
        self.repo.commit({"stats.py": BUGGY, "tests/test_stats.py": TESTS, ".gitignore": IGNORED})

    def old(self, *args):
        done = self.home.cli(*args, env={"PYTHONPATH": str(self._older)})
        assert done.code == 0, done.stderr
        return done

    def launch(self, scripted, *flags, **terms):
        (contract := self.folder / "contract.json").write_text(json.dumps({"verify": IS_FIXED, **terms}))
        model = "--model", "openai-chat:scripted", "--base-url", scripted.url
        flags = "--repo", self.repo.path, "--contract", contract, *model, *flags, "--detach", "--json"
        return self.old("run", INTENT, *flags).json["id"]

    def wait_of(self, mission):
        return eventually(lambda: self.old("show", mission, "--json").json["waits"], 180)[0]["id"]


def in_a_command(upgrade):
    scripted = upgrade.model([LOGGED, bash(f"echo begun >> log.txt; {HOLD}; echo ended >> log.txt")], FIX, SUBMIT)
    mission = upgrade.launch(scripted)
    command = held(upgrade.home, mission)
    yield mission
    release(command)
    assert delivered(upgrade.repo, upgrade.home.settled(mission), "log.txt") == "once\nbegun\nended\n"
    assert repeated_calls(scripted) == []


def at_an_approval(upgrade):
    publisher, scripted = (
        Publisher(upgrade.folder / "published", upgrade.repo),
        upgrade.model(FIX, effect("publish", version="1"), SUBMIT),
    )
    mission = upgrade.launch(scripted, **publisher.terms())
    wait = upgrade.wait_of(mission)
    yield mission
    upgrade.home.approve(wait)
    assert (upgrade.home.settled(mission).status, publisher.published) == ("verified", ["1"])
    assert len(scripted.seen_by("give_verdict")) == 2, "one for the effect, and one for the result"
    assert repeated_calls(scripted) == []


def in_an_effect(upgrade):
    publisher, scripted = (
        Publisher(upgrade.folder / "published", upgrade.repo),
        upgrade.model(FIX, effect("publish", version="1"), SUBMIT),
    )
    publisher.stop_at("after")
    mission = upgrade.launch(scripted, **publisher.terms([granted("1")]))
    publisher.reached("after")
    yield mission
    publisher.go_on()
    assert (upgrade.home.settled(mission).status, publisher.lines("starts")) == ("verified", ["1"])


def in_a_model_call(upgrade):
    call = HeldCall(step=1)
    scripted = upgrade.model(LOGGED, FIX, SUBMIT, intercept=call)
    mission = upgrade.launch(scripted)
    assert call.arrived.wait(120)
    yield mission
    call.released.set()
    view = upgrade.home.settled(mission)
    assert (delivered(upgrade.repo, view, "log.txt"), repeated_calls(scripted)) == ("once\n", [1])
    answered = {request.raw for request in scripted.requests}
    assert view.usage.input_tokens > sum(len(raw) // 4 for raw in answered), "the lost call is counted too"


def in_the_checks(upgrade):
    scripted = upgrade.model(LOGGED, FIX, SUBMIT)
    mission = upgrade.launch(scripted, verify=f"{IS_FIXED} && {{ {HOLD}; }}")
    held(upgrade.home, mission)
    yield mission
    assert delivered(upgrade.repo, finish(upgrade.home, mission), "log.txt") == "once\n"
    assert len(scripted.seen_by("submit")) == 3


def at_an_amendment(upgrade):
    ask = "request_amendment", {"paths": ["tests/test_stats.py"], "reason": "It expects the wrong value."}
    scripted = upgrade.model(ask, edit("tests/test_stats.py", "mean([2, 4]) == 3", "mean([2, 4]) == 2"), SUBMIT)
    mission = upgrade.launch(scripted, verify=PYTEST)
    wait, asked = upgrade.wait_of(mission), len(scripted.requests)
    yield mission
    upgrade.home.approve(wait)
    assert (upgrade.home.settled(mission).status, len(scripted.requests)) == ("reviewed", asked)


def between_two_effects_on_acceptance(upgrade):
    publisher = Publisher(upgrade.folder / "published", upgrade.repo)
    effects = {name: {"run": ["./scripts/publish", name], "when": "accepted"} for name in ("first", "second")}
    mission = upgrade.launch(upgrade.model(FIX, SUBMIT), effects=effects, leases=[{"effect": "first"}])
    wait = upgrade.wait_of(mission)
    yield mission
    upgrade.home.approve(wait)
    assert (upgrade.home.settled(mission).status, publisher.lines("starts")) == ("verified", ["first", "second"])


def out_of_budget(upgrade):
    mission = upgrade.launch(upgrade.model(FIX, SUBMIT), "--max-tokens", 10)
    wait = upgrade.wait_of(mission)
    yield mission
    assert [each.id for each in upgrade.home.mission(mission).waits] == [wait]
    upgrade.home.resume(mission, max_tokens="1M")
    assert upgrade.home.settled(mission).status == "verified"


def in_a_playbooks_command(upgrade):
    playbook = write_playbook(upgrade.folder, {"id": "mend", "run": f"echo once >> log.txt; {HOLD}; {MEND}"})
    mission = upgrade.launch(upgrade.model(), "--playbook", playbook)
    command = held(upgrade.home, mission)
    yield mission
    release(command)
    assert delivered(upgrade.repo, upgrade.home.settled(mission), "log.txt") == "once\n"


@pytest.fixture
def older_build(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "older/argus", ignore=shutil.ignore_patterns("__pycache__"))
    version, now = package / "core/version.py", f"WORKFLOW_VERSION = {WORKFLOW_VERSION}"
    version.write_text(version.read_text().replace(now, f"{now} - 1"))
    return package.parent


@pytest.mark.parametrize(
    "cases",
    [
        pytest.param([at_an_approval, in_a_command, in_an_effect], id="commands and effects"),
        pytest.param(
            [
                at_an_amendment,
                between_two_effects_on_acceptance,
                out_of_budget,
                in_the_checks,
                in_a_playbooks_command,
                in_a_model_call,
            ],
            id="the rest",
        ),
    ],
)
def test_missions_go_on_after_an_upgrade_and_repeat_nothing(own_home, older_build, model, tmp_path, cases):
    upgrades = [UpgradeCase(own_home, tmp_path / case.__name__, older_build, model) for case in cases]
    runs = [case(upgrade) for case, upgrade in zip(cases, upgrades, strict=True)]
    missions = [next(run) for run in runs]
    own_home.up()
    for run in runs:
        assert next(run, "done") == "done"
    for mission in missions:
        assert any(line.kind == "mission.restarted" for line in own_home.log(mission))
        own_home.archived(mission)
        audit = own_home.cli("audit", mission, "--json").json
        assert (audit["problems"], 0 < audit["replayed"] < audit["runs"]) == ([], True)
    refused = own_home.cli("list", env={"PYTHONPATH": str(older_build)})
    assert (refused.code, "newer than this one" in refused.stderr) == (2, True)
