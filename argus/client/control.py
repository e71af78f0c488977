"""Starting missions and signalling them. Each call returns once the journal shows its effect."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from argus.client.records import Records
from argus.client.views import MissionView
from argus.core.authority.waits import Reply
from argus.core.errors import ArgusError, InputError
from argus.core.mission.replay_seed import ReplaySeed
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.store.content import STARTED
from argus.store.credentials import Credentials

if TYPE_CHECKING:
    from argus.config.settings import Bounds, Settings

T = TypeVar("T")

_QUICKEST_POLL_SECONDS = 0.04
_SLOWEST_POLL_SECONDS = 0.5
_QUIET_SECONDS = 10
_ANSWER_SECONDS = 120


class Control:
    def __init__(self, records: Records, tell: Callable[[str], None]) -> None:
        self._records, self._home, self._tell = records, records.home, tell

    def up(self) -> None:
        log_level = None
        with suppress(InputError):  # a typo in the configuration must not stand in the way of `cancel`
            log_level = self.settings().log_level
        self._records.local.up(log_level=log_level or "info", on_progress=self._tell)

    def settings(self, *layers: "Bounds") -> "Settings":
        from argus.config.settings import Settings

        return Settings.load(self._home, os.environ, *layers)

    def keep(self, secrets: Mapping[str, str]) -> None:
        for name, value in secrets.items():
            Credentials(self._home.credentials).put(name, value)

    def answer(self, name: str, reply: Reply, signal: str, argument: Callable[[str], object]) -> MissionView:
        state, wait = self._records.wait(name)
        if reply not in wait.replies:
            raise InputError(f"{wait.id} is a {wait.kind} wait. Answer it with: {' or '.join(wait.commands)}")
        view = self.signal(state, signal, argument(wait.id), done=lambda now: wait.id not in now.waits)
        if (recorded := self._records.reply_to(wait.id)) != reply:
            raise InputError(f"{wait.id} was closed before this answer came: {recorded}.")
        if view.paused:
            self._tell(f"Mission {view.id} has the answer, but it is paused. Nothing runs until you resume it.")
        return view

    def signal(
        self,
        state: Mission,
        name: str,
        *arguments: object,
        done: Callable[[Mission], object],
        seconds: float | None = _ANSWER_SECONDS,
    ) -> MissionView:
        from argus.client.temporal_calls import NotRunning

        self.up()
        if self._records.has_no_room:
            raise ArgusError(
                f"The disk that holds {self._home.path} is full, so nothing can be recorded. Free some space."
            )
        try:
            self._records.remote.signal(state.workflow, name, *arguments)
        except NotRunning:
            self._records.catch_up(state.id)
            self._records.unended(state.id, or_followed=True)
            raise
        return self.until(state.id, done, seconds)

    def until(self, mission: str, done: Callable[[Mission], object], seconds: float | None) -> MissionView:
        def look() -> MissionView | None:
            entry = self._records.entry(mission)
            return MissionView.of(entry) if entry.mission.is_over or done(entry.mission) else None

        return self.poll(mission, look, seconds)

    def poll(self, mission: str, look: Callable[[], T | None], seconds: float | None) -> T:
        started = checked = time.monotonic()
        while (found := look()) is None:
            time.sleep(min(_QUICKEST_POLL_SECONDS + (time.monotonic() - started) / 500, _SLOWEST_POLL_SECONDS))
            if time.monotonic() - checked > _QUIET_SECONDS:
                self._records.deployment.check_on(self._records, mission)
                checked = time.monotonic()
            if seconds and checked - started > seconds:
                raise ArgusError(
                    f"Mission {mission} has the message, but no worker has acted on it yet. See `argus status`."
                )
        return found

    def launch(
        self, spec: MissionSpec, secrets: Mapping[str, str], replay_seed: ReplaySeed | None = None
    ) -> MissionView:
        from argus.core.activities import MissionId

        self._records.open()
        self._records.deployment.send_base(self._records, spec)
        self.up()
        self.keep(secrets)
        self._records.store.remember(f"{STARTED}/{spec.id}", MissionId(mission=spec.id))
        try:
            self._records.remote.start(spec, replay_seed)
        except ArgusError as error:
            if self._is_unknown(spec.id):
                Credentials(self._home.credentials).forget(spec.id)
                raise
            # A start whose answer was lost may have gone through, and then the mission needs its keys.
            advice = f"Mission {spec.id} may have started: run `argus up` and `argus list` before you retry."
            raise ArgusError(f"{error} {advice}") from error
        try:
            self.poll(spec.id, lambda: self._records.journal.entry(spec.id), _ANSWER_SECONDS)
            return self.until(spec.id, lambda mission: mission.base or mission.waits, None)
        except KeyboardInterrupt:
            self._tell(f"Mission {spec.id} has started, and goes on. `argus cancel {spec.id}` ends it.")
            raise

    def _is_unknown(self, mission: str) -> bool:
        """Whether the server says that it has no such mission."""
        from argus.client.temporal_calls import NotRunning

        try:
            self._records.remote.condition(mission)
        except ArgusError as error:
            return isinstance(error, NotRunning)
        return False
