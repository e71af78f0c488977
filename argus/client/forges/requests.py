"""`argus pr` and `argus update`, for a mission that has ended."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from argus.client import repository
from argus.client.control import Control
from argus.client.forges.hosting import Hosting
from argus.client.launch.resume import resume
from argus.client.launch.spec import SpecBuilder
from argus.client.records import Records
from argus.client.temporal_calls import NotRunning
from argus.client.views import MissionView
from argus.config.settings import Overrides, Settings
from argus.core.errors import InputError
from argus.core.mission.events import Outbox
from argus.core.mission.round import Round
from argus.core.mission.state import Mission
from argus.core.pull_request import intents
from argus.core.pull_request.rounds import round_spec
from argus.core.pull_request.start import first_input
from argus.core.pull_request.state import OpenRound
from argus.core.text import headline
from argus.repository import branches, remotes
from argus.store import pull_requests
from argus.system.git import Git


class Requests:
    def __init__(self, records: Records, control: Control, tell: Callable[[str], None]) -> None:
        self._records, self._control, self._tell = records, control, tell

    def open(self, name: str) -> MissionView:
        """For a request that is being followed already, this reads the token afresh and lets it go on."""
        mission = self._delivered(name)
        if mission.is_followed and self._is_running(mission):
            resume(self._records, self._control, mission, Overrides(), self._tell)
        elif not (mission.pull_request and (request := mission.pull_request.request) and request.state == "merged"):
            self._start(self._delivered(mission.id))
        return self._control.until(mission.id, lambda now: now.waits or not now.awaits_request, None)

    def update(self, name: str, base: str | None) -> MissionView | None:
        """Returns the mission that merges the base in, or None if the branch has all of it."""
        mission = self._delivered(name)
        if mission.is_followed and not base and self._is_running(mission):
            return self._update_request(mission)
        assert mission.delivery
        git, branch = Git.of_operator(Path(mission.spec.sandbox_spec.repo)), mission.delivery.branch
        base = base or mission.captured.branch or git.optional("symbolic-ref", "-q", "--short", "HEAD") or ""
        head, tip = self._tip(mission), base and base != branch and branches.commit_of(git, base)
        if not tip:
            raise InputError(f"There is no base {headline(base)!r} to merge into {branch}. Name one with --base.")
        if branches.leads_to(git, tip, head):
            return None
        conflicts = branches.conflicts_between(git, head, tip)
        builder, intent = self._builder(mission), mission.contract.short_intent
        spec = builder.renewed(mission, Overrides())
        work = OpenRound(
            id=spec.id,
            round=Round(mission=mission.id, intent=intent, branch=branch, head=head, base=tip, merges=base),
            intent=intents.of_merge(base, conflicts or ()),
            by_others=remotes.changed_by_others(git, head, tip),
        )
        return self._control.launch(round_spec(spec, mission.contract, work, spec.limits), builder.secrets)

    def _update_request(self, mission: Mission) -> MissionView | None:
        """The request's own workflow does it, since the branch has one writer."""
        before = mission.pull_request
        if mission.waits or not (before and before.request) or before.round:
            raise InputError(f"Mission {mission.id} is busy with its pull request. See `argus show {mission.id}`.")
        seen = len(self._records.journal.of_kinds(mission.id, ["pull_request.merge_tried"]))

        def tried(now: Mission) -> bool:
            return bool(now.waits) or len(self._records.journal.of_kinds(now.id, ["pull_request.merge_tried"])) > seen

        view = self._control.signal(mission, "update", done=tried, seconds=None)
        after = self._records.entry(mission.id).mission.pull_request
        if not (after and (new := after.rounds[len(before.rounds) :])):
            return view if view.waits else None
        self._control.poll(mission.id, lambda: self._records.journal.entry(new[0]), None)
        return MissionView.of(self._records.entry(new[0]))

    def _delivered(self, name: str) -> Mission:
        """A round stands for the mission whose branch it built on."""
        mission = self._records.entry(name).mission
        mission = self._records.entry(mission.spec.round.mission).mission if mission.spec.round else mission
        self._records.deployment.require("pull_request")
        if not (mission.ending and mission.delivery):
            more = (
                f"`argus run --from {mission.id}` goes on from it."
                if mission.draft
                else f"See `argus show {mission.id}`."
            )
            raise InputError(f"Mission {mission.id} ({mission.status}) has no finished branch. {more}")
        if not (root := Path(mission.spec.sandbox_spec.repo)).is_dir():
            raise InputError(f"Mission {mission.id} worked on {root}, which is gone. Put it back.")
        return mission

    def _is_running(self, mission: Mission) -> bool:
        """A workflow that was terminated from outside Argus could not say so."""
        self._control.up()
        for workflow in (mission.id, mission.workflow):
            with suppress(NotRunning):
                if self._records.remote.condition(workflow) != "closed":
                    return True
        self._records.catch_up(mission.id)
        return False

    def _start(self, mission: Mission) -> None:
        builder, tip = self._builder(mission, owner=mission.id), self._tip(mission)
        hosting = Hosting(Path(mission.spec.sandbox_spec.repo), builder.settings, self._tell)
        destination = hosting.destination(builder.kept, mission.captured.branch, mission.spec.issue)
        try:
            spec = builder.renewed(mission, Overrides())
        except InputError as error:
            self._tell(f"{error}\nThe request can be opened without that, but a round on it will wait for it.")
            spec = mission.spec.but(campaign=None)
        outbox = Outbox(emitted=self._records.journal.last_seq(mission.id))
        given = first_input(mission, outbox, spec.but(destination=destination), tip, datetime.now(UTC))
        assert isinstance(given.start, Mission)
        self._control.up()
        pull_requests.register(self._records.store, given.start.workflow)
        self._control.keep(builder.secrets)
        self._records.remote.start_pull_request(given.start.workflow, given)
        self._control.poll(mission.id, lambda: self._records.journal.last_seq(mission.id) > outbox.emitted or None, 120)

    def _tip(self, mission: Mission) -> str:
        """Of the branch as it now is. If the user has deleted it, the commit that was delivered."""
        assert mission.delivery
        git, delivery = Git.of_operator(Path(mission.spec.sandbox_spec.repo)), mission.delivery
        if tip := branches.commit_of(git, f"refs/heads/{delivery.branch}") or branches.commit_of(git, delivery.commit):
            return tip
        raise InputError(f"The branch {delivery.branch} is gone. `argus apply {mission.id}` still has its patch.")

    def _builder(self, mission: Mission, owner: str | None = None) -> SpecBuilder:
        home, root = self._records.home, Path(mission.spec.sandbox_spec.repo)
        settings = Settings.of_repository(home, root, self._tell)
        return SpecBuilder(settings, repository.find(root, settings.projects), home, os.environ, self._tell, owner)
