"""One case, from the question to the result. What the model says is scored; what its provider does is not."""

import asyncio
import os
import time
from dataclasses import dataclass
from itertools import count
from typing import Self

from argus.activities.turn.models import Access, Completion, complete
from argus.config.routing import Router
from argus.config.settings import RetryEntry
from argus.core.errors import InputError
from argus.core.mission.spec import ContextPolicy, RetrySettings
from argus.core.models import UNUSABLE_REPLY, ModelError, ModelFault, ModelSettings, Usage
from argus.core.session.context import ContextLimits
from argus.core.session.conversation import AssistantMessage, Prompt, ToolCall
from argus.core.text import clip
from argus.core.values import Value
from argus.evaluation.bfcl.cases import BfclCase
from argus.evaluation.bfcl.checker import mistake
from argus.evaluation.bfcl.prompts import prompt
from argus.evaluation.settings import EvaluationSettings

_DEFAULT_RETRIES = RetrySettings(retries=4)
"""Fewer than a mission's, since a resumed run asks a failed case again."""
_MOST_TEXT_CHARACTERS = 2_000


class CaseResult(Value):
    id: str
    category: str
    correct: bool
    mistake: str | None
    calls: tuple[ToolCall, ...]
    text: str
    usage: Usage
    seconds: float


@dataclass(frozen=True)
class ModelUnderTest:
    model: ModelSettings
    retry_settings: RetrySettings
    access: Access

    @classmethod
    def configured(cls, choices: EvaluationSettings) -> Self:
        """One model and none of its fallbacks, since the score must be that model's."""
        settings = choices.settings()
        router = Router(settings, os.environ, "bfcl")
        chosen = router.routes()["engineer"][0]
        retry_settings = _DEFAULT_RETRIES if settings.retry == RetryEntry() else settings.policy.retry_settings
        return cls(chosen, retry_settings, Access.of(chosen, router.keys.__getitem__))

    async def attempt(self, case: BfclCase) -> CaseResult:
        """Raises `ModelError` if the provider gave no reply to score."""
        began, model = time.monotonic(), self.model
        reply = await self._ask(prompt(case, ContextLimits.of(model, ContextPolicy()).reply))
        if isinstance(reply, Completion):
            message, problem = reply.message, mistake(case, reply.message.calls)
        else:
            message, problem = AssistantMessage(), _unreadable(case, reply)
        return CaseResult(
            id=case.id,
            category=case.category,
            correct=problem is None,
            mistake=problem,
            calls=message.calls,
            text=clip(message.text, _MOST_TEXT_CHARACTERS),
            usage=reply.usage,
            seconds=round(time.monotonic() - began, 3),
        )

    async def _ask(self, asked: Prompt) -> Completion | ModelFault:
        """A malformed reply is the model's answer, so it gets no second try. The usage is that of all the tries."""
        spent = Usage()
        for failures in count(1):
            try:
                completion = await complete(self.model, self.access, asked)
                return completion.but(usage=spent + completion.usage)
            except ModelError as error:
                fault, spent = error.fault, spent + error.fault.usage
            if fault.kind in UNUSABLE_REPLY:
                return fault.but(usage=spent)
            if fault.kind == "quota":
                raise InputError(f"{self.model.label}: {fault.message}")
            delay = self.retry_settings.delay_seconds(failures, fault.retry_after_seconds)
            if fault.kind != "transient" or delay is None or delay > self.retry_settings.longest_delay_seconds:
                break
            await asyncio.sleep(delay)
        raise ModelError(fault)


def _unreadable(case: BfclCase, fault: ModelFault) -> str | None:
    """On the leaderboard a reply that cannot be decoded makes no call, but a call by an impossible name is one."""
    misnamed = (ToolCall(id="", name="", arguments={}),) if "is not the name of a tool" in fault.message else ()
    return mistake(case, misnamed) and f"The reply was malformed: {fault.message}"
