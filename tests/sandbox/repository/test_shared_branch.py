"""A fleet campaign's branch between a client and workers that share only a store."""

import os
import shutil
from datetime import UTC, datetime
from itertools import count

import pytest

from argus.activities.campaign.fleet import FleetCampaigns
from argus.client.deployment.campaign_branch import CampaignBranch
from argus.core.budget import DEFAULT_LIMITS
from argus.core.campaign.activities import Advance, CampaignMission, MergeBranch
from argus.core.campaign.state import Campaign, CampaignSchedule
from argus.core.errors import InputError
from argus.core.mission.contract import Contract
from argus.core.mission.spec import MissionSpec
from argus.core.workspace import SandboxSpec
from argus.repository.origin import Origin
from argus.repository.transfer import SnapshotTransfer
from argus.store.content import Store
from argus.system.git import Git
from argus.system.home import Home
from support.repo import Repo

NOW, BRANCH = datetime(2030, 1, 1, tzinfo=UTC), "argus/campaign-c"


def head(repo, name="HEAD"):
    return repo.git("rev-parse", name).decode().strip()


def commit_on(repo, branch, files):
    repo.git("switch", "-q", branch)
    repo.commit(files)
    repo.git("switch", "-q", "main")


class Fleet:
    def __init__(self, repo, folder, **sandbox):
        self._folder, self._numbers, self.store = folder, count(), Store(folder / "store")
        self.spec = SandboxSpec(
            mission="c", repo=str(repo.path), path=os.environ["PATH"], user_home=str(folder), **sandbox
        )
        pattern = MissionSpec(
            id="c",
            project="p",
            contract=Contract(intent="Tidy."),
            sandbox_spec=self.spec,
            routes={},
            limits=DEFAULT_LIMITS,
        )
        campaign = Campaign(
            name="c", created_at=NOW, pattern=pattern, timetable=CampaignSchedule(), tip=head(repo), upstream="main"
        )
        self.client = CampaignBranch(self._new_home(), self.store, campaign, self.spec)
        self.client.create()
        self.client.fetch()

    def new_worker(self):
        return FleetCampaigns(self.store, self._new_home())

    def merge(self):
        request = MergeBranch(sandbox_spec=self.spec, branch=BRANCH, last_tip="", theirs="main", message="M", when=NOW)
        return self.new_worker().merge(request)

    def advance(self, merged):
        self.new_worker().advance(Advance(sandbox_spec=self.spec, branch=BRANCH, old=merged.tip, new=merged.commit))

    def _new_home(self):
        (home := Home(self._folder / f"home-{next(self._numbers)}")).create()
        return home


@pytest.mark.parametrize("shallow", [False, True])
def test_any_worker_makes_the_same_merge_and_a_repeated_advance_moves_nothing(repo, tmp_path, shallow):
    if shallow:
        repo.commit({"second": ""})
        repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
        repo = Repo(tmp_path / "shallow")
    fleet = Fleet(repo, tmp_path)
    commit_on(repo, BRANCH, {"ours": ""})
    repo.commit({"theirs": ""})
    fleet.client.send()

    merged = fleet.merge()
    assert fleet.merge() == merged
    fleet.advance(merged)
    fleet.client.fetch()
    assert (head(repo, BRANCH), head(repo, f"{BRANCH}^2")) == (merged.commit, head(repo))

    commit_on(repo, BRANCH, {"later": ""})
    fleet.client.send()
    fleet.advance(merged)
    assert fleet.merge().tip == head(repo, BRANCH)
    repo.git("fsck", "--strict")


def test_neither_a_worker_nor_a_client_overwrites_the_others_commits(repo, tmp_path):
    fleet = Fleet(repo, tmp_path)
    repo.commit({"theirs": ""})
    fleet.client.send()
    stale = fleet.merge()
    commit_on(repo, BRANCH, {"first": ""})
    fleet.client.send()
    with pytest.raises(InputError, match="a client has sent commits"):
        fleet.advance(stale)

    fleet.advance(merged := fleet.merge())
    commit_on(repo, BRANCH, {"second": ""})
    mine = head(repo, BRANCH)
    fleet.client.send()
    with pytest.raises(InputError, match=f"git merge {merged.commit[:12]}"):
        fleet.client.fetch()
    assert (head(repo, BRANCH), fleet.merge().tip) == (mine, merged.commit)


def test_a_clone_whose_upstream_is_behind_takes_nothing_back(repo, tmp_path):
    fleet = Fleet(repo, tmp_path)
    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    repo.commit({"newer": ""})
    fleet.client.send()
    fleet.client.use(tmp_path / "clone")
    fleet.client.send()
    assert fleet.merge().commit == head(repo)


def test_a_worker_makes_the_base_that_the_checkout_would_have_given(repo, tmp_path):
    (library := Repo(tmp_path / "library")).commit({"lib.py": "shared\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor")
    repo.commit({".gitattributes": "*.bat eol=crlf\n", ".gitignore": "scratch/\n.env\nnode_modules/\n"})
    repo.git("tag", "-am", "One", "v1")
    for name in ("scratch/tool", ".env", "node_modules/left/index.js"):
        repo.put(name, "ignored\n")
    fleet = Fleet(repo, tmp_path, carry=(".env", "node_modules"))
    commit_on(repo, BRANCH, {"run.bat": "one\n", ".gitattributes": "*.bat eol=lf\n"})
    fleet.client.send()
    spec = fleet.spec.but(mission="m", start=head(repo, BRANCH))
    shutil.rmtree(repo.path)

    worker = fleet.new_worker()
    worker.enlist(CampaignMission(campaign="c", id="m"))
    worker.send_base(spec)

    SnapshotTransfer(fleet.store, tmp_path / "elsewhere", spec).receive()
    origin = Origin(tmp_path / "elsewhere/origin")
    base, pieces = origin.base(), {piece.path: bool(piece.frozen) for piece in origin.pieces()}
    assert (base.head, base.dirty, base.branch) == (spec.start, False, "main")
    assert pieces == {"scratch": False, ".env": False, "vendor": True}
    assert (origin.store / "vendor/lib.py").read_text() == "shared\n"
    assert Git.private(spec, origin.snapshots).run("show", f"{base.tree}:run.bat").stdout == b"one\r\n"
    assert Git.private(spec, origin.history).text("describe", base.head).startswith("v1-1-")
