"""A mission's waits: opening one, taking its answer, and going on with those that an earlier run left open."""

import math
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Protocol

from temporalio import workflow

from argus.core.activities import Notice
from argus.core.authority.waits import Answer, ApprovalEvidence, Wait, WaitKind
from argus.core.mission import events as e
from argus.core.mission.narration import notice
from argus.core.mission.state import Mission
from argus.workflows import notify
from argus.workflows.calls import ActivityCaller, Interrupted


class WaitHost(Protocol):
    mission: Mission
    calls: ActivityCaller

    def emit(self, event: e.MissionEvent) -> None: ...

    async def announce(self, key: str, status: str, text: str) -> Notice | None: ...

    async def idle_until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool: ...


class Waits:
    def __init__(self, host: WaitHost) -> None:
        self._host = host
        self._answers: dict[str, Answer] = {}
        self._inherited = list(host.mission.waits.values())
        """Whoever would open the same wait again takes over the one in here, with its id and any answer."""

    async def ask(
        self,
        kind: WaitKind,
        question: str,
        *,
        hint: str = "",
        approval_evidence: ApprovalEvidence | None = None,
        choices: tuple[str, ...] | None = None,
        paths: tuple[str, ...] = (),
        seconds: float | None = None,
    ) -> Answer:
        host = self._host
        if host.calls.stopping()():
            raise Interrupted
        if earlier := self.inherited(lambda each: (each.kind, each.question) == (kind, question)):
            return await self.answer_to(earlier)
        mission, now = host.mission, workflow.now()
        wait = Wait(
            id=f"{mission.id}-w{mission.waits_opened + 1}",
            mission=mission.id,
            kind=kind,
            question=question,
            hint=hint,
            approval_evidence=approval_evidence,
            choices=choices,
            paths=paths,
            opened_at=now,
        )
        if "expired" in wait.replies:
            wait = wait.but(expires_at=now + timedelta(seconds=seconds or mission.spec.policy.wait_expiry_seconds))
        host.emit(e.WaitOpened(wait=wait))
        return await self.answer_to(wait, await host.announce(wait.id, "waiting", notice(host.mission, wait)))

    def inherited(self, wanted: Callable[[Wait], object]) -> Wait | None:
        if wait := next(filter(wanted, self._inherited), None):
            self._inherited.remove(wait)
        return wait

    async def answer_to(self, wait: Wait, unsent: Notice | None = None) -> Answer:
        try:
            await notify.retry(self._host.calls, unsent, partial(self._is_closed_within, wait))
            await self._is_closed_within(wait, math.inf)
        except Interrupted:
            self._host.emit(e.WaitClosed(wait=wait.id, answer=Answer(reply="withdrawn")))
            raise
        return self._answers.pop(wait.id)

    async def _is_closed_within(self, wait: Wait, seconds: float) -> bool:
        left = (wait.expires_at - workflow.now()).total_seconds() if wait.expires_at else math.inf
        patience = None if min(seconds, left) == math.inf else min(seconds, left)
        if not await self._host.idle_until(lambda: wait.id in self._answers, patience) and left <= seconds:
            self.answer(wait.id, Answer(reply="expired"))
        return wait.id in self._answers

    async def await_inherited(self) -> None:
        """What these ask for is settled in the mission's state, so no stage opens them again."""
        while wait := self.inherited(lambda each: each.kind == "amendment" or "resume" in each.replies):
            await self.answer_to(wait)

    def answer(self, wait_id: str, answer: Answer) -> None:
        """The first answer that fits an open wait closes it. Any other changes nothing."""
        wait = self._host.mission.waits.get(wait_id)
        if not (wait and wait.takes(answer)):
            return
        self._answers[wait_id] = answer
        self._host.emit(e.WaitClosed(wait=wait_id, answer=answer))
        if wait.kind == "amendment" and answer.reply == "approve":
            self._host.emit(e.ContractAmended(released=wait.paths, reason=wait.question.partition("\n")[2]))
        elif wait.kind == "amendment":
            self._host.emit(e.AmendmentRefused(globs=wait.paths))
