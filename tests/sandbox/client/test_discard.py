"""Discarding deletes a mission's own branch, and never anything of the user's."""

import pytest

from argus.client.discard import discard
from argus.client.records import DISCARDED, Records
from argus.core.errors import InputError
from argus.core.mission.round import Round
from argus.core.workspace import Delivery
from argus.system.home import Home
from support.missions import BASE, accepted, ended, planned, submitted

BRANCH = "argus/m1"


@pytest.fixture
def records(tmp_path):
    return Records(Home(tmp_path / "home"))


@pytest.fixture
def mission(repo):
    repo.git("switch", "-qc", BRANCH)
    repo.commit({"new.py": ""})
    delivery = Delivery(branch=BRANCH, commit=repo.git("rev-parse", "HEAD").decode().strip(), tree="t1")
    repo.git("switch", "-q", "main")
    mission = ended(accepted(submitted(planned())), "verified")
    spec = mission.spec.but(sandbox_spec=mission.spec.sandbox_spec.but(repo=str(repo.path)))
    return mission.but(spec=spec, delivery=delivery)


def test_the_branch_goes_and_the_notice_brings_it_back(records, mission, repo):
    before, told = repo.git("for-each-ref"), []
    for _ in range(2):
        discard(records, mission, told.append)
    assert (repo.git("branch", "--list", BRANCH), records.store.listed(DISCARDED)) == (b"", [f"{DISCARDED}/m1"])
    (notice,) = told
    repo.git(*notice.split("`")[1].split()[1:])
    assert repo.git("for-each-ref") == before


def test_a_branch_that_holds_uncommitted_work_is_kept(records, mission, repo):
    before, told = repo.git("for-each-ref"), []
    discard(records, mission.but(base=BASE.but(dirty=True)), told.append)
    assert (repo.git("for-each-ref"), "is kept" in told[0], len(records.store.listed(DISCARDED))) == (before, True, 1)


@pytest.mark.parametrize(
    ("commands", "changes", "cause"),
    [
        ([f"switch -q {BRANCH}"], {}, "is checked out"),
        ([f"worktree add -q ../other {BRANCH}"], {}, "is checked out"),
        ([f"switch -q {BRANCH}", "commit -qm Mine --allow-empty", "switch -q main"], {}, "it is yours"),
        ([f"merge -q {BRANCH}"], {}, "You have merged"),
        ([], {"ending": None}, "has not ended"),
        ([], {"accepted": (), "best_attempt": None}, "changed nothing"),
    ],
)
def test_it_is_refused_and_nothing_changes(records, mission, repo, commands, changes, cause):
    for command in commands:
        repo.git(*command.split())
    before = repo.git("for-each-ref")
    with pytest.raises(InputError, match=cause):
        discard(records, mission.but(**changes), print)
    assert (repo.git("for-each-ref"), records.store.listed(DISCARDED)) == (before, [])


def test_a_round_does_not_take_the_earlier_missions_branch_with_it(records, mission, repo):
    on_it = Round(mission="m0", intent="", branch=BRANCH, head="h", base="b")
    with pytest.raises(InputError, match="holds other work too"):
        discard(records, mission.but(spec=mission.spec.but(round=on_it)), print)
    assert repo.git("branch", "--list", BRANCH)
