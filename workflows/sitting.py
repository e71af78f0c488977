"""What both halves of a turn work with: the session's state, and its line to the outside."""

from collections.abc import Callable

from temporalio import workflow

from argus.core import steps
from argus.core.budget import Amount, Slice
from argus.core.calls import Call
from argus.core.events import SessionNoted
from argus.core.hooks import Heard
from argus.core.kit import HookEvent
from argus.core.outputs import Values
from argus.core.proposals import RequestCall, RunChecks
from argus.core.session import MOST_RESTORES, Ask, Attention, Request, Response, Session
from argus.core.steps import Done, In, Out, Step
from argus.core.text import headline
from argus.core.workspace import Workspace
from argus.workflows.link import Link, StepFailed

RESTORED = (
    "The sandbox was lost or closed, and the workspace was restored from its last snapshot. "
    "Background jobs are gone, and git-ignored files and /tmp may differ."
)


class Halted(Exception):
    """The session ends here, for the reason given."""


class Sitting:
    def __init__(self, session: Session) -> None:
        self.state = session
        self.link = Link(session.mission, session.outbox)
        self.responses: dict[int, Response] = {}
        self._exchanges = list(session.open_turn.exchanges if session.open_turn else ())

    def update(self, **changes: object) -> None:
        self.state = self.state.but(**changes)

    def tell(self, text: str, *, pinned: bool = False) -> None:
        self.update(thread=self.state.thread.told(text, pinned=pinned))

    def answer(self, call: Call, text: str, *, failed: bool = False) -> None:
        self.update(thread=self.state.thread.answered(call.id, text, failed=failed))

    def note(self, text: str) -> None:
        self.link.emit(SessionNoted(role=self.state.role, text=text))

    def key(self) -> str:
        """Names one step for good."""
        self.update(calls=self.state.calls + 1)
        return f"{self.state.id}/{self.state.calls - 1}"

    @property
    def place(self) -> steps.Place:
        return steps.Place(site=self.state.site, workspace=self.state.workspace, tree=self.state.tree)

    async def call(self, step: Step[In, Out], request: In, summary: str, *, near: Workspace | None = None) -> Out:
        while True:
            try:
                done: Done[Out] = await self.link.call(step, request, summary, near=near)
            except StepFailed as failure:
                if failure.trouble != "disk_full":
                    raise
                await self.ask(Attention(problem=str(failure)), str(failure))
            else:
                waited = step is steps.CONSULT
                self.state = self.state.spending(Amount(seconds=0 if waited else done.seconds))
                return done.result

    async def at_work(
        self, step: Step[In, Out], request: Callable[[steps.Scene], In], summary: str, *, repeatable: bool = True
    ) -> Out | None:
        """Run a step in the workspace. If that is lost it is opened anew; None if that does not help, or may not."""
        for _ in range(MOST_RESTORES):
            try:
                if not self.state.opened:
                    self.update(workspace=await self.call(steps.OPEN, self.place, "Open the workspace"), opened=True)
                result = await self.call(step, request(self._scene()), summary)
            except StepFailed as failure:
                if failure.trouble != "lost":
                    raise
                began = self.state.opened
                self.let_go()
                if began and not repeatable:
                    return None
                if not self.state.attended:
                    self.note(
                        f"lost its sandbox, which is restored from the last snapshot: {headline(str(failure), 200)}"
                    )
            else:
                return result
        return None

    def let_go(self) -> None:
        """The next step in the workspace opens a new one, from the last snapshot."""
        state = self.state
        self.update(workspace=state.workspace.next_epoch(), opened=False, restored=not state.attended)

    async def close(self) -> None:
        try:
            await self.call(steps.CLOSE, self.place, "Throw the copy away")
        except StepFailed as failure:
            if failure.trouble != "lost":
                raise

    async def hook(self, event: HookEvent, details: Values) -> Heard:
        if event not in self.state.hooked:
            return Heard()
        heard = await self.at_work(
            steps.HOOK, lambda scene: steps.Occasion(scene=scene, event=event, details=details), f"Hooks: {event}"
        )
        return self.heed(heard or Heard(halt=f"The {event} hooks could not be run."))

    def heed(self, heard: Heard) -> Heard:
        for warning in heard.warnings:
            self.note(warning)
        if heard.halt is not None:
            raise Halted(f"A hook ended the session: {heard.halt}")
        for text in heard.context:
            self.tell(f"From the user's hook:\n{text}")
        return heard

    async def ask(self, request: Request, otherwise: str = "") -> Response:
        """Of the mission. A chat has none, so its turn ends, and the user hears why."""
        if self.state.attended:
            raise Halted(otherwise or "Only a mission can grant that.")
        if answered := next((each for each in self._exchanges if each.request == request), None):
            self._exchanges.remove(answered)
            return answered.response
        state, number = self.state, self.state.asks + 1
        self.update(asks=number, unsettled=Amount(), room=Slice())
        ask = Ask(
            session=state.id,
            number=number,
            spent=state.unsettled,
            tree=state.tree,
            workspace=state.workspace,
            request=request,
        )
        # Whoever sees the wait that this may open must also see the turns that led to it.
        await self.link.flush()
        await workflow.get_external_workflow_handle(state.mission).signal("ask", ask)
        await self.wait(lambda: number in self.responses, park=not isinstance(request, RequestCall | RunChecks))
        response = self.responses.pop(number)
        self.update(room=response.room)
        return response

    async def wait(self, condition: Callable[[], bool], *, park: bool = True) -> None:
        """A person may take days, and until then the session holds no process."""
        if park and self.state.opened and not await self.link.until(condition, self.state.site.park_seconds):
            await self.close()
            self.let_go()
        await self.link.until(condition)

    def _scene(self) -> steps.Scene:
        key, state = self.key(), self.state
        return steps.Scene(
            key=key,
            session=state.id,
            place=self.place,
            thread=state.thread,
            context=state.policy.context,
            mode=state.policy.permission_mode,
            seconds_left=state.spendable.amount.seconds,
        )
