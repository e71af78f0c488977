"""Keeping a fleet campaign's branch, which is in the store, in step with a repository on this client."""

import os
import tempfile
from pathlib import Path

from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.core.workspace import SandboxSpec
from argus.repository import branches
from argus.repository.origin import Origin
from argus.repository.shared_branch import SharedBranch, checkout_id
from argus.repository.transfer import SnapshotTransfer
from argus.store.content import Store
from argus.system.files import write_whole
from argus.system.git import Git
from argus.system.home import Home

_MOST_RACES = 5


class CampaignBranch:
    def __init__(self, home: Home, store: Store, campaign: Campaign, sandbox_spec: SandboxSpec) -> None:
        """`sandbox_spec` is the campaign's, with this client's `PATH` and home."""
        self._home, self._store, self._campaign, self._sandbox_spec = home, store, campaign, sandbox_spec
        self._shared = SharedBranch(store, campaign.id, home.path)
        self._clone_file = home.run / "clones" / campaign.id

    def create(self) -> tuple[str, ...]:
        """Returns the notes on what stays behind."""
        campaign = self._campaign
        checkout = campaign.pattern.sandbox_spec.but(mission=checkout_id(campaign.id), start=campaign.tip)
        with tempfile.TemporaryDirectory(dir=self._home.path) as folder:
            SnapshotTransfer(self._store, Path(folder), checkout).send_base(hidden=[self._home.path])
            notes = Origin(Path(folder, "origin")).base().notes
        self._shared.create(Git.of_user(checkout), campaign.tip, campaign.upstream)
        write_whole(self._clone_file, os.fsencode(checkout.repo))
        return notes

    def use(self, repo: Path) -> None:
        self._opened(repo)
        write_whole(self._clone_file, os.fsencode(repo))

    def fetch(self) -> None:
        git, branch, tip = self._clone(), self._campaign.branch, self._shared.position("branch").commit
        self._shared.receive(git, tip)
        if not (mine := branches.commit_of(git, f"refs/heads/{branch}")):
            branches.create(git, branch, tip)
        elif not branches.leads_to(git, tip, mine):
            if not branches.leads_to(git, mine, tip):
                raise InputError(
                    f"{branch} has commits of yours, and the campaign has gone on without them. "
                    f"Run `git merge {tip[:12]}` on it, and then `argus campaign sync {self._campaign.name}`."
                )
            branches.advance(git, branch, mine, tip)

    def send(self) -> None:
        """The upstream, and the user's own commits on top of the branch. A clone that is behind moves nothing."""
        git, shared, upstream = self._clone(), self._shared, self._campaign.upstream
        for _ in range(_MOST_RACES):
            tip, sent = shared.position("branch"), shared.position("upstream")
            for known in (tip, sent):
                shared.receive(git, known.commit)
            mine, theirs = (name and branches.commit_of(git, name) for name in (self._ref, upstream))
            if theirs and not branches.leads_to(git, theirs, sent.commit):
                shared.send(git, theirs, since=[tip.commit, sent.commit])
                if not shared.move("upstream", sent, theirs):
                    continue
            if not mine or mine == tip.commit or not branches.leads_to(git, tip.commit, mine):
                return
            shared.send(git, mine, since=[tip.commit, sent.commit])
            if shared.move("branch", tip, mine):
                return
        raise InputError(f"Others keep moving the refs of the campaign {self._campaign.name}. Try again.")

    def forget(self) -> None:
        self._shared.forget()
        self._clone_file.unlink(missing_ok=True)

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self._campaign.branch}"

    def _clone(self) -> Git:
        if not self._clone_file.exists():
            raise InputError(
                f"{self._campaign.branch} is in the store, and in no repository of this client. "
                f"Run `argus campaign sync {self._campaign.name} --repo DIR` with a clone."
            )
        return self._opened(Path(os.fsdecode(self._clone_file.read_bytes())))

    def _opened(self, repo: Path) -> Git:
        self._shared.require_clone(git := branches.author(self._sandbox_spec.but(repo=str(repo))))
        return git
