"""What the model call and the tool calls of a turn share: the session's state, its activities and its host."""

from collections.abc import Callable
from typing import Any, Protocol

from argus.core import activities
from argus.core.activities import ActivityResult, ActivitySpec, In, Out
from argus.core.budget import Amount
from argus.core.extensions import HookEvent
from argus.core.mission.events import ModelRetry, SessionNoted
from argus.core.models import ModelFault
from argus.core.plan.outputs import Values
from argus.core.session.gated_call import GatedCall
from argus.core.session.hooks import HookResult
from argus.core.session.state import MOST_RESTORES, Attention, Request, Response, Session
from argus.core.text import headline
from argus.core.workspace import Workspace
from argus.workflows.calls import ActivityCaller, ActivityFailed

RESTORED = (
    "The sandbox was lost or closed, and the workspace was restored from its last snapshot. "
    "Background jobs are gone, and git-ignored files and /tmp may differ."
)


class Halted(Exception):
    """The session ends here, for the reason given."""


class SessionHost(Protocol):
    """All that differs between a mission's session and a chat's."""

    restores_workspace: bool
    """Whether a lost workspace goes back to its last snapshot, so that calls which were cut off can run again."""

    def accept_prompt(self, prompt: str) -> None:
        """The hooks have let the user's prompt through."""

    async def ask(self, request: Request, otherwise: str = "") -> Response:
        """Request what a session cannot grant itself. If nobody can, the session ends with the reason `otherwise`."""

    async def permit(self, call: GatedCall, updated: dict[str, Values]) -> Response:
        """Ask a person about a call. `updated` has the arguments that hooks have replaced, by call id."""

    async def sleep(self, limit: ModelFault, seconds: float) -> None:
        """Until a usage limit resets."""

    async def finish(self) -> tuple[str, ...]:
        """The session is over. Returns the notes of its last snapshot."""


class SessionContext:
    def __init__(self, session: Session, host: Callable[["SessionContext"], SessionHost]) -> None:
        self.state: Session = session
        # A person who presses Ctrl-C must be heard at once, and would not notice the time that is saved.
        self.calls = ActivityCaller(
            session.mission, session.outbox, lambda: self.stopped, tries_locally=not session.attended
        )
        self.stopped = False
        self.responses: dict[int, Response] = {}
        self.host = host(self)

    def update(self, **changes: Any) -> None:
        self.state = self.state.but(**changes)

    def tell(self, text: str, *, pinned: bool = False) -> None:
        self.update(thread=self.state.thread.told(text, pinned=pinned))

    def answer(self, call: GatedCall, text: str, *, failed: bool = False) -> None:
        self.update(thread=self.state.thread.answered(call.id, text, failed=failed))

    def note(self, text: str, retry: ModelRetry | None = None) -> None:
        self.calls.emit(SessionNoted(role=self.state.role, text=text, retry=retry))

    def key(self) -> str:
        """A new key, which identifies one activity call across retries and upgrades."""
        self.update(calls=self.state.calls + 1)
        return f"{self.state.id}/{self.state.calls - 1}"

    @property
    def location(self) -> activities.WorkspaceLocation:
        return activities.WorkspaceLocation(
            sandbox_spec=self.state.sandbox_spec, workspace=self.state.workspace, tree=self.state.tree
        )

    async def call(
        self, activity: ActivitySpec[In, Out], request: In, summary: str, *, near: Workspace | None = None
    ) -> Out:
        while True:
            try:
                done: ActivityResult[Out] = await self.calls.call(activity, request, summary, near=near)
            except ActivityFailed as failure:
                if failure.kind != "disk_full":
                    raise
                await self.host.ask(Attention(problem=str(failure)), str(failure))
            else:
                waited = activity is activities.ASK_USER
                self.state = self.state.spending(Amount(seconds=0 if waited else done.seconds))
                return done.result

    async def in_workspace(
        self,
        activity: ActivitySpec[In, Out],
        request: Callable[[activities.TurnContext], In],
        summary: str,
        *,
        repeatable: bool = True,
    ) -> Out | None:
        """Run an activity in the workspace, which is reopened if it is lost.

        None if it is lost every time, or if it is lost during an activity that is not `repeatable`.
        """
        for _ in range(MOST_RESTORES):
            try:
                if not self.state.opened:
                    self.update(
                        workspace=await self.call(activities.OPEN_WORKSPACE, self.location, "Open the workspace"),
                        opened=True,
                    )
                result = await self.call(activity, request(self._turn_context()), summary)
            except ActivityFailed as failure:
                if failure.kind != "lost":
                    raise
                began = self.state.opened
                self.release_workspace()
                if began and not repeatable:
                    return None
                if self.host.restores_workspace:
                    self.note(
                        f"lost its sandbox, which is restored from the last snapshot: {headline(str(failure), 200)}"
                    )
            else:
                return result
        return None

    def release_workspace(self) -> None:
        """The next activity in the workspace opens a new one, from the last snapshot."""
        state = self.state
        self.update(workspace=state.workspace.next_epoch(), opened=False, restored=self.host.restores_workspace)

    async def close(self) -> None:
        try:
            await self.call(activities.CLOSE_WORKSPACE, self.location, "Throw the copy away")
        except ActivityFailed as failure:
            if failure.kind != "lost":
                raise

    async def hook(self, event: HookEvent, details: Values) -> HookResult:
        if event not in self.state.hooked:
            return HookResult()
        hook_result = await self.in_workspace(
            activities.RUN_HOOKS,
            lambda turn_context: activities.RunHooks(turn_context=turn_context, event=event, details=details),
            f"Hooks: {event}",
        )
        return self.apply_hook_result(hook_result or HookResult(halt=f"The {event} hooks could not be run."))

    def apply_hook_result(self, hook_result: HookResult) -> HookResult:
        for warning in hook_result.warnings:
            self.note(warning)
        if hook_result.halt is not None:
            raise Halted(f"A hook ended the session: {hook_result.halt}")
        for text in hook_result.context:
            self.tell(f"From the user's hook:\n{text}")
        return hook_result

    async def wait(self, condition: Callable[[], bool], *, park: bool = True) -> None:
        """Wait for a condition. A person may take days, so with `park` the workspace is closed after a while."""
        if park and self.state.opened and not await self.calls.until(condition, self.state.sandbox_spec.park_seconds):
            await self.close()
            self.release_workspace()
        await self.calls.until(condition)

    def _turn_context(self) -> activities.TurnContext:
        key, state = self.key(), self.state
        return activities.TurnContext(
            key=key,
            session=state.id,
            location=self.location,
            thread=state.thread,
            context=state.policy.context,
            mode=state.policy.permission_mode,
            seconds_left=state.spendable.amount.seconds,
        )
