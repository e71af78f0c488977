"""An effect is cut off, or everything around it is. It is never run again on a guess."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from support import processes
from support.effects import granted
from support.holds import next_wait
from support.home import eventually
from support.model import FIX, SUBMIT, effect

slow = pytest.mark.slow
PUBLISH = effect("publish", version="1")


@pytest.fixture
def hold_effect(argus, repo, model, publisher):
    """A mission whose effect stands just `before` or `after` the moment at which it publishes."""

    def start(point, **options):
        publisher.stop_at(point)
        scripted = model([FIX, PUBLISH], SUBMIT)
        mission = argus.launch(repo, scripted, terms=publisher.terms([granted("1")], **options))
        publisher.reached(point)
        return mission, scripted

    return start


def cut_off(home, mission, publisher):
    """The next run must not stop at the same point, and this one must not get past it."""
    family = processes.with_descendants(processes.runners(home, mission))
    assert family
    processes.freeze(family)
    publisher.go_on()
    processes.kill(family)


@slow
def test_an_effect_outlives_the_worker_and_the_server(argus, publisher, hold_effect):
    mission, scripted = hold_effect("after")
    argus.kill("workers", "server")
    publisher.go_on()
    argus.up()

    assert argus.settled(mission).status == "verified"
    assert publisher.lines("starts") == ["1"]
    assert "It succeeded. Its output:\nPublished 1." in scripted.result_of(0)


@pytest.mark.parametrize(("point", "starts"), [("after", 1), pytest.param("before", 2, marks=slow)])
def test_the_probe_decides_whether_a_killed_effect_runs_again(argus, publisher, hold_effect, point, starts):
    mission, _ = hold_effect(point, probe=publisher.probe)
    cut_off(argus, mission, publisher)
    view = argus.settled(mission)

    assert view.status == "verified"
    assert (len(publisher.lines("starts")), publisher.published) == (starts, ["1"])
    assert [lease.outcomes for lease in view.leases] == [("success",)]
    assert not list(argus.path.glob("missions/*/effects/**/checkout-*"))


@pytest.mark.parametrize(
    ("point", "probe", "answer", "starts"),
    [("after", [], "--happened", 1), ("before", ["sh", "-c", "exit 7"], "--did-not-happen", 2)],
    ids=["no probe", "a probe that cannot tell"],
)
@slow
def test_the_operator_decides_if_nothing_else_can(argus, publisher, hold_effect, point, probe, answer, starts):
    mission, _ = hold_effect(point, probe=probe)
    cut_off(argus, mission, publisher)
    wait = next_wait(argus, mission, "unknown_outcome")

    assert "./scripts/publish 1" in wait.question
    assert publisher.lines("starts") == ["1"]
    assert argus.cli("resolve", wait.id, answer).code == 0
    assert argus.settled(mission).status == "verified"
    assert (len(publisher.lines("starts")), publisher.published) == (starts, ["1"])


@slow
def test_an_effect_that_runs_past_its_deadline_is_ended_and_its_outcome_is_unknown(argus, publisher, hold_effect):
    mission, _ = hold_effect("after", timeout="3s")

    assert "ran past its 3" in next_wait(argus, mission, "unknown_outcome").question
    assert not [line for line in processes.strays(argus, mission) if "publish" in line]
    assert [lease.outcomes for lease in argus.cancel(mission).leases] == [("unknown",)]


@slow
def test_the_probe_waits_for_an_action_that_outlives_its_runner(argus, publisher, hold_effect):
    """As ssh and sudo do, this one closes every descriptor that it inherited."""
    closing = "import os; os.closerange(3, 256); os.execl('scripts/publish', 'publish', '1')"
    mission, _ = hold_effect("before", run=[sys.executable, "-c", closing], probe=publisher.probe)
    processes.kill(processes.runners(argus, mission))
    time.sleep(2)  # room for the mistake: a probe that says no, and a second run
    publisher.go_on()

    assert argus.settled(mission).status == "verified"
    assert publisher.lines("starts") == ["1"]


@slow
def test_a_cancelled_mission_sees_its_effect_to_the_end_and_records_it(argus, publisher, hold_effect):
    mission, _ = hold_effect("before")
    with ThreadPoolExecutor(1) as pool:
        cancelling = pool.submit(argus.cancel, mission)
        eventually(lambda: not argus._records.entry(mission).mission.sessions)
        assert not argus.mission(mission).ended_at
        publisher.go_on()
    view = cancelling.result()

    assert (view.status, publisher.published) == ("cancelled", ["1"])
    assert [lease.outcomes for lease in view.leases] == [("success",)]


@slow
def test_the_operators_word_runs_it_again_however_often_and_however_late(argus, repo, model, publisher):
    publisher.stop_at("before")
    mission = argus.launch(
        repo, model(FIX, effect("publish", version="1"), SUBMIT), terms=publisher.terms(timeout="2s")
    )
    argus.approve(next_wait(argus, mission, "approval").id, expires="8s")
    argus.resolve(next_wait(argus, mission, "unknown_outcome").id, happened=False)
    wait = next_wait(argus, mission, "unknown_outcome")
    eventually(lambda: argus.mission(mission).leases[0].expires_at < datetime.now(UTC))
    publisher.go_on()
    argus.resolve(wait.id, happened=False)
    assert (argus.settled(mission).status, len(publisher.lines("starts")), publisher.published) == (
        "verified",
        3,
        ["1"],
    )


def test_a_result_says_which_effects_did_not_run(argus, repo, model, publisher):
    effects = {name: {"run": ["./scripts/publish", name], "when": "accepted"} for name in ("broken", "later")}
    done = argus.run(repo, model(FIX, SUBMIT), terms={"effects": effects, "leases": list(effects)})
    assert done.reason.endswith("The effect broken failed. The effect later did not run.")
