"""The part of the client that acts on live missions. Each call returns once the journal shows its effect."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from argus.client.reading import Reader
from argus.client.views import LeaseView, MissionView
from argus.core.authority.waits import LONGEST_GUIDANCE, Answer, Approve, Reply, Resolve, Say
from argus.core.budget import Amount
from argus.core.errors import ArgusError, InputError
from argus.core.mission.state import Mission
from argus.core.text import headline, sendable
from argus.core.units import parse_seconds
from argus.store.credentials import Credentials

if TYPE_CHECKING:
    from argus.config.settings import Bounds, Overrides, Settings

T = TypeVar("T")

_QUICKEST_POLL_SECONDS = 0.04
_SLOWEST_POLL_SECONDS = 0.5
_QUIET_SECONDS = 10
ANSWER_SECONDS = 120


class Steerer(Reader):
    def pause(self, mission: str) -> MissionView:
        """A model call or a command that is under way runs to its end."""
        return self._signal(self._alive(mission), "pause", done=lambda now: now.paused)

    def resume(
        self,
        mission: str,
        *,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
        model: str | None = None,
        base_url: str | None = None,
    ) -> MissionView:
        """Answer a pause, a spent budget or a provider's trouble. Keys are read afresh."""
        from argus.client.launch.resume import renewal
        from argus.config.routing import unpriced_notice
        from argus.config.settings import Settings

        state = self._alive(mission)
        flags = overrides(max_tokens=max_tokens, max_cost=max_cost, max_time=max_time, model=model, base_url=base_url)
        settings = Settings.of_repository(self._home, Path(state.spec.sandbox_spec.repo), self._tell, flags)
        resume, keys = renewal(state, settings, flags, os.environ, fleet=bool(self._home.bucket))
        self._keep(keys)
        if model and (notice := unpriced_notice((resume.routes or {}).values())):
            self._tell(notice)
        answered = {name for name, wait in state.waits.items() if "resume" in wait.replies}

        def done(now: Mission) -> bool:
            routed = resume.routes in (None, now.spec.routes)
            return (
                routed
                and not now.paused
                and answered.isdisjoint(now.waits)
                and resume.applied_to(now.budget.limits) == now.budget.limits
            )

        view = self._signal(state, "resume", resume, done=done)
        if (limits := resume.applied_to(state.budget.limits)) != state.budget.limits:
            self._tell_of_an_overrun(state, limits)
        return view

    def _tell_of_an_overrun(self, mission: Mission, limits: Amount) -> None:
        """The operator may give a campaign's mission more than the campaign has, but not without hearing of it."""
        from argus.store.campaigns import CampaignRecords

        campaign = CampaignRecords(self._home.store).get(mission.spec.campaign) if mission.spec.campaign else None
        if campaign and mission.id in campaign.campaign_budget.holds:
            day = campaign.day(datetime.now(UTC))
            if overrun := campaign.campaign_budget.charge(mission.id, mission.budget.spent, day, limits).overrun(day):
                self._tell(f"Mission {mission.id} goes on, and belongs to the campaign {campaign.name}. {overrun}")

    def steer(self, mission: str, text: str) -> MissionView:
        """The role at work hears it at its next turn, and every later one in its brief."""
        state, text = self._alive(mission), sendable(text.strip())
        if not 0 < len(text) <= LONGEST_GUIDANCE:
            raise InputError(f"Guidance must be 1 to {LONGEST_GUIDANCE:,} characters, and this has {len(text):,}.")
        return self._signal(state, "steer", text, done=lambda now: text in now.guidance[len(state.guidance) :])

    def cancel(self, mission: str) -> MissionView:
        """An effect that has begun is seen to its end first."""
        return self._signal(self._alive(mission), "cancel", done=lambda now: False, seconds=None)

    def approve(self, wait: str, *, uses: int = 1, expires: float | str | None = None) -> MissionView:
        if uses < 1:
            raise InputError(f"--uses must be at least 1, not {uses}.")
        seconds = _seconds(expires)
        return self._answer(
            wait, "approve", "approve", lambda name: Approve(wait=name, uses=uses, expires_in_seconds=seconds)
        )

    def deny(self, wait: str) -> MissionView:
        return self._answer(wait, "deny", "deny", lambda name: name)

    def answer(self, wait: str, text: str) -> MissionView:
        """Answer a playbook's question."""
        asked, text = self._wait(wait)[1], sendable(text.strip())
        if asked.choices is not None and (
            len(text) > LONGEST_GUIDANCE or not asked.takes(Answer(reply="answer", text=text))
        ):
            wanted = f"one of: {', '.join(asked.choices)}" if asked.choices else f"1 to {LONGEST_GUIDANCE:,} characters"
            raise InputError(f"The answer to {asked.id} must be {wanted}.")
        return self._answer(wait, "answer", "answer", lambda name: Say(wait=name, text=text))

    def resolve(self, wait: str, *, happened: bool) -> MissionView:
        reply: Reply = "happened" if happened else "did_not_happen"
        return self._answer(wait, reply, "resolve", lambda name: Resolve(wait=name, happened=happened))

    def grant(
        self,
        mission: str,
        effect: str,
        args: Mapping[str, str] | None = None,
        *,
        uses: int = 1,
        expires: float | str | None = None,
    ) -> LeaseView:
        """Approve one exact action in advance."""
        from argus.client.launch.spec import grant_for

        state = self._alive(mission)
        grant = grant_for(state.spec, effect, args or {}, uses, _seconds(expires))

        def issued(now: Mission) -> list[str]:
            return [
                name for name, lease in now.leases.items() if name not in state.leases and lease.action == grant.action
            ]

        view = self._signal(state, "grant", grant, done=issued)
        if names := issued(self._records.entry(state.id).mission):
            return next(lease for lease in view.leases if lease.id == names[0])
        raise InputError(f"Mission {state.id} ended before the lease could be granted.")

    def revoke(self, lease: str) -> MissionView:
        state = self._alive(lease.partition("-")[0])
        if lease not in state.leases:
            raise InputError(f"There is no lease {headline(lease)!r}. See `argus leases list`.")
        return self._signal(state, "revoke", lease, done=lambda now: now.leases[lease].revoked)

    def up(self) -> None:
        """Start the embedded server and a background worker, and replace a worker that runs other code."""
        self._up()

    def down(self) -> None:
        """Stop them. Missions lose nothing, and go on after `up`."""
        self._records.local.down()

    def _up(self) -> None:
        log_level = None
        with suppress(InputError):  # a typo in the configuration must not stand in the way of `cancel`
            log_level = self._settings().log_level
        self._records.local.up(log_level=log_level or "info", on_progress=self._tell)

    def _settings(self, *layers: "Bounds") -> "Settings":
        from argus.config.settings import Settings

        return Settings.load(self._home, os.environ, *layers)

    def _keep(self, secrets: Mapping[str, str]) -> None:
        for name, value in secrets.items():
            Credentials(self._home.credentials).put(name, value)

    def _alive(self, mission: str) -> Mission:
        state = self._records.entry(mission).mission
        if state.ending:
            raise InputError(f"Mission {state.id} has already ended: {state.status}. See `argus report {state.id}`.")
        return state

    def _answer(self, name: str, reply: Reply, signal: str, argument: Callable[[str], object]) -> MissionView:
        state, wait = self._wait(name)
        if reply not in wait.replies:
            raise InputError(f"{wait.id} is a {wait.kind} wait. Answer it with: {' or '.join(wait.commands)}")
        view = self._signal(state, signal, argument(wait.id), done=lambda now: wait.id not in now.waits)
        if (recorded := self._reply_to(wait.id)) != reply:
            raise InputError(f"{wait.id} was closed before this answer came: {recorded}.")
        return view

    def _signal(
        self,
        state: Mission,
        name: str,
        *arguments: object,
        done: Callable[[Mission], object],
        seconds: float | None = ANSWER_SECONDS,
    ) -> MissionView:
        from argus.client.temporal_calls import NotRunning

        self._up()
        if self._records.has_no_room:
            raise ArgusError(
                f"The disk that holds {self._home.path} is full, so nothing can be recorded. Free some space."
            )
        try:
            self._records.remote.signal(state.id, name, *arguments)
        except NotRunning:
            self._records.catch_up(state.id)
            self._alive(state.id)
            raise
        return self._until(state.id, done, seconds)

    def _until(self, mission: str, done: Callable[[Mission], object], seconds: float | None) -> MissionView:
        def look() -> MissionView | None:
            entry = self._records.entry(mission)
            return MissionView.of(entry) if entry.mission.ending or done(entry.mission) else None

        return self._poll(mission, look, seconds)

    def _poll(self, mission: str, look: Callable[[], T | None], seconds: float | None) -> T:
        started = checked = time.monotonic()
        while (found := look()) is None:
            time.sleep(min(_QUICKEST_POLL_SECONDS + (time.monotonic() - started) / 100, _SLOWEST_POLL_SECONDS))
            if time.monotonic() - checked > _QUIET_SECONDS:
                self._records.check_on(mission)
                checked = time.monotonic()
            if seconds and checked - started > seconds:
                raise ArgusError(
                    f"Mission {mission} has the message, but no worker has acted on it yet. See `argus status`."
                )
        return found


def overrides(**values: object) -> "Overrides":
    from argus.config.documents import from_flags
    from argus.config.settings import Overrides

    return from_flags(Overrides, **values)


def _seconds(duration: float | str | None) -> float | None:
    try:
        return None if duration is None else parse_seconds(duration)
    except ValueError as error:
        raise InputError(f"--expires {error}.") from None
