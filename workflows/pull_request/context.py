"""What the steps of a pull request share."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypedDict

from argus.core.activities import ActivitySpec, In, Out
from argus.core.authority.waits import WaitKind
from argus.core.mission.state import Mission, MissionInput
from argus.core.pull_request.destination import Destination
from argus.core.pull_request.forge import PullRequest
from argus.core.pull_request.state import PullRequestState
from argus.core.workspace import SandboxSpec
from argus.workflows.mission.state import MissionState
from argus.workflows.mission.waits import Waits


class _OnForge(TypedDict):
    sandbox_spec: SandboxSpec
    destination: Destination


class PullRequestContext:
    def __init__(self, given: MissionInput) -> None:
        self._state = MissionState(given)
        self.waits, self.emit, self.calls = Waits(self._state), self._state.emit, self._state.calls
        self._background: list[asyncio.Task[object]] = []

    @property
    def mission(self) -> Mission:
        return self._state.mission

    @property
    def state(self) -> PullRequestState:
        assert self.mission.pull_request
        return self.mission.pull_request

    @property
    def request(self) -> PullRequest:
        assert self.state.request
        return self.state.request

    @property
    def destination(self) -> Destination:
        assert self.mission.spec.destination
        return self.mission.spec.destination

    @property
    def branch(self) -> str:
        assert self.mission.delivery
        return self.mission.delivery.branch

    @property
    def on_forge(self) -> _OnForge:
        return {"sandbox_spec": self.mission.spec.sandbox_spec, "destination": self.destination}

    async def call(self, activity: ActivitySpec[In, Out], request: In, summary: str) -> Out:
        return (await self.calls.call(activity, request, summary)).result

    def ask(self, kind: WaitKind, question: str, **details: Any) -> None:
        """It does not block, since the request may be merged or closed meanwhile. The fold acts on the answer."""
        self.in_background(self.waits.announced(self.waits.open(kind, question, **details)))

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        self._background.append(asyncio.create_task(work))
