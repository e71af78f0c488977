"""The client, as an evaluation uses it: nobody is there to answer, and a mission outlives a killed run."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from argus.client import Client, repository
from argus.client.apply import exact_patch
from argus.client.control import Control
from argus.client.launch.spec import SpecBuilder
from argus.client.records import Records
from argus.config.contract_file import ContractFile
from argus.config.fleet import located
from argus.core.errors import ArgusError, InputError
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.values import Value
from argus.evaluation import outcomes
from argus.evaluation.arms import Arm
from argus.evaluation.outcomes import CaseOutcome
from argus.evaluation.runs import read_record
from argus.evaluation.settings import EvaluationSettings
from argus.store.content import STARTED
from argus.system.files import write_whole


class StartedMission(Value):
    """Written before its mission starts, so that a later process attaches to that one and starts no other."""

    mission: str
    wave: int
    waited: str = ""
    """The wait at which it was cancelled, where that was the agent's own doing."""


class MissionDriver:
    def __init__(self, choices: EvaluationSettings, tell: Callable[[str], None]) -> None:
        told: set[str] = set()

        def tell_once(notice: str) -> None:
            if notice not in told:
                told.add(notice)
                tell(notice)

        self._client, self._tell = Client(choices.home.path, on_notice=tell_once), tell_once
        self._records = Records(located(choices.home.path))
        self._choices = choices
        self._records.deployment.require("evaluation")

    def build_spec(self, repo: Path, terms: ContractFile, file: Path | None) -> tuple[MissionSpec, dict[str, str]]:
        """A spec, and the secrets that go with it."""
        builder = SpecBuilder(
            self._choices.settings(terms), repository.find(repo, {}), self._records.home, os.environ, self._tell
        )
        return builder.spec(terms, file, as_written=True), builder.secrets

    def in_flight(self, file: Path) -> StartedMission | None:
        """The mission that this file records, unless it never reached the server."""
        started = read_record(file, StartedMission)
        if not (started and self._records.store.has_name(f"{STARTED}/{started.mission}")):
            return None
        self._records.catch_up(started.mission)
        return started if self._records.journal.entry(started.mission) else None

    def send(self, spec: MissionSpec, secrets: dict[str, str], wave: int, file: Path) -> StartedMission:
        _write(file, started := StartedMission(mission=spec.id, wave=wave))
        Control(self._records, self._tell).launch(spec, secrets)
        return started

    def wait_for_outcome(self, task: str, arm: Arm, started: StartedMission, file: Path) -> tuple[CaseOutcome, bytes]:
        """Follow the mission to its end, and return what it hands in. Trouble that is not the agent's is raised."""
        trouble = ""
        while not (mission := self._settled(started.mission)).ending:
            for wait in mission.questions:
                if "deny" in wait.replies:
                    with suppress(InputError):  # it has closed in the meantime
                        self._client.deny(wait.id)
                    break
                # With no session open, no call has failed: it is a Reviewer that would not come to a verdict.
                if wait.kind == "budget" or (wait.kind == "provider" and not mission.sessions):
                    _write(file, started := started.but(waited=wait.id))
                else:
                    trouble = f"It was cancelled at a {wait.kind} wait. {wait.question}"
                self._end(mission.id)
                break
        if trouble or mission.ending.broken or (mission.ending.status == "cancelled" and not started.waited):
            file.unlink()
            raise ArgusError(f"Mission {mission.id}: {trouble or mission.ending.reason}")
        envelopes = sorted((each for _, each in self._records.journal.events(mission.id)), key=lambda each: each.order)
        events, entry = [each.event for each in envelopes], self._records.entry(mission.id)
        outcome, work = outcomes.read(task, arm, started.wave, entry, events, started.waited)
        return outcome, exact_patch(self._records, entry.mission, work) if work else b""

    def abandon(self, file: Path) -> None:
        with suppress(InputError):  # a damaged file names no mission
            if started := self.in_flight(file):
                self._end(started.mission)

    def _settled(self, mission: str) -> Mission:
        """Until it ends or waits. A pause is the operator's doing, so this waits through it."""
        self._client.follow(mission, until=lambda view: bool(view.waits))
        return self._records.entry(mission).mission

    def _end(self, mission: str) -> None:
        with suppress(InputError):  # it has ended already
            self._client.cancel(mission)


def _write(file: Path, started: StartedMission) -> None:
    write_whole(file, started.model_dump_json().encode())
