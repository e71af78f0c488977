"""A mission's waits: opening one, taking its answer, and going on with those that an earlier run left open."""

import math
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from temporalio import workflow

from argus.core.activities import Notice
from argus.core.authority.waits import Answer, ApprovalEvidence, Resume, Wait, WaitKind
from argus.core.mission import events as e
from argus.core.mission.narration import notice
from argus.workflows import notify
from argus.workflows.calls import Interrupted
from argus.workflows.mission.state import MissionState

_MOMENT_SECONDS = 0.001
"""Timers are no finer than this."""


class Waits:
    def __init__(self, state: MissionState) -> None:
        self._state = state
        self._answers: dict[str, Answer] = {}
        self._inherited = list(state.mission.waits.values())
        """Waits that an earlier run left open. Asking the same again reuses one, with its id and any answer."""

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
        state = self._state
        if state.calls.stopping()():
            raise Interrupted
        if earlier := self.inherited(lambda each: (each.kind, each.question) == (kind, question)):
            return await self.answer_to(earlier)
        details = {"hint": hint, "approval_evidence": approval_evidence, "choices": choices, "paths": paths}
        return await self.announced(self.open(kind, question, seconds, **details))

    async def sleep(self, why: str, seconds: float) -> None:
        """A wait that answers itself. Sessions that meet the same limit share one."""
        state = self._state
        if shared := next(
            (each for each in state.mission.waits.values() if each.resumes_at and each.question == why), None
        ):
            await state.calls.until(lambda: shared.id not in state.mission.waits)
        else:
            await self.announced(self.open("provider", why, resumes_at=workflow.now() + timedelta(seconds=seconds)))

    def open(self, kind: WaitKind, question: str, seconds: float | None = None, **details: Any) -> Wait:
        mission, now = self._state.mission, workflow.now()
        name = f"{mission.id}-w{mission.waits_opened + 1}"
        wait = Wait(id=name, mission=mission.id, kind=kind, question=question, opened_at=now, **details)
        if "expired" in wait.replies:
            wait = wait.but(expires_at=now + timedelta(seconds=seconds or mission.spec.policy.wait_expiry_seconds))
        self._state.emit(e.WaitOpened(wait=wait))
        return wait

    async def announced(self, wait: Wait) -> Answer:
        status = "sleeping" if wait.resumes_at else "waiting"
        return await self.answer_to(wait, await self.announce(wait.id, status, notice(self._state.mission, wait)))

    def inherited(self, wanted: Callable[[Wait], object]) -> Wait | None:
        if wait := next(filter(wanted, self._inherited), None):
            self._inherited.remove(wait)
        return wait

    async def answer_to(self, wait: Wait, unsent: Notice | None = None) -> Answer:
        try:
            await notify.retry(self._state.calls, unsent, partial(self._is_closed_within, wait))
            await self._is_closed_within(wait, math.inf)
        except Interrupted:
            self._state.emit(e.WaitClosed(wait=wait.id, answer=Answer(reply="withdrawn")))
            raise
        return self._answers.pop(wait.id)

    async def _is_closed_within(self, wait: Wait, seconds: float) -> bool:
        ends_at = wait.expires_at or wait.resumes_at
        left = (ends_at - workflow.now()).total_seconds() if ends_at else math.inf
        timeout = None if min(seconds, left) == math.inf else min(seconds, left)
        if not await self._idle_until(lambda: wait.id in self._answers, timeout) and left <= seconds:
            self.answer(wait.id, Answer(reply="resume" if wait.resumes_at else "expired"))
        return wait.id in self._answers

    async def await_inherited(self) -> None:
        """Wait on the inherited waits that no stage would open again, because their answers act on the state
        directly.
        """
        while wait := self.inherited(lambda each: each.kind == "amendment" or "resume" in each.replies):
            await self.answer_to(wait)

    def answer(self, wait_id: str, answer: Answer) -> None:
        """The first answer that fits an open wait closes it. Any other changes nothing."""
        wait = self._state.mission.waits.get(wait_id)
        if not (wait and wait.takes(answer)):
            return
        self._answers[wait_id] = answer
        self._state.emit(e.WaitClosed(wait=wait_id, answer=answer))
        if wait.kind == "amendment" and answer.reply == "approve":
            self._state.emit(e.ContractAmended(released=wait.paths, reason=wait.question.partition("\n")[2]))
        elif wait.kind == "amendment":
            self._state.emit(e.AmendmentRefused(globs=wait.paths))

    def resume(self, resume: Resume) -> None:
        """Take a new budget or new models, lift a pause, and close the waits that a resume answers."""
        state = self._state
        if (limits := resume.applied_to(state.mission.budget.limits)) != state.mission.budget.limits:
            state.emit(e.LimitsChanged(limits=limits))
        if resume.routes:
            routes = state.mission.spec.routes | {role: route for role, route in resume.routes.items() if route}
            state.emit(e.RoutesChanged(routes=routes, named_models=resume.named_models))
        if state.mission.paused:
            state.emit(e.PauseChanged(paused=False))
        for wait in list(state.mission.waits):
            self.answer(wait, Answer(reply="resume"))

    async def announce(self, key: str, status: str, text: str) -> Notice | None:
        """Notify the operator. Returns the notification if it still has to be sent to some channel."""
        spec = self._state.mission.spec
        if not (channels := spec.policy.notify):
            return None
        notice = Notice(key=key, sandbox_spec=spec.sandbox_spec, notify=channels, status=status, text=text)
        return await notify.announce(self._state.calls, notice)

    async def unpaused(self) -> None:
        stopped = self._state.calls.stopping()
        await self._idle_until(lambda: not self._state.mission.paused and not stopped())

    async def _idle_until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """A person may take days, so after a while the workspaces that are kept for the next task are closed."""
        sandbox_spec, began = self._state.mission.spec.sandbox_spec, workflow.time()

        def left() -> float | None:
            return None if seconds is None else seconds - (workflow.time() - began)

        while (rest := left()) is None or rest > _MOMENT_SECONDS:
            if (
                not self._state.mission.workspace_pool.open
            ):  # a task that runs meanwhile may return one to the pool at any time
                await self._state.calls.until(lambda: condition() or self._state.mission.workspace_pool.open, rest)
                if condition():
                    return True
                continue
            if rest and rest <= sandbox_spec.park_seconds:
                return await self._state.calls.until(condition, rest)
            if await self._state.calls.until(condition, sandbox_spec.park_seconds):
                return True
            open_now = self._state.mission.workspace_pool.open
            self._state.emit(e.WorkspacesParked())
            for pooled in open_now:
                await self._state.close_workspace(pooled.workspace, self._state.mission.tree)
        return condition()
