"""A session as it stood at its last turn.

Each activity of a session has a numbered key, under which the store keeps a model's reply and the supervisor a
command's result. So a session that goes on from its last finished activity, with the same numbers, repeats neither.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from argus.core import activities
from argus.core.budget import Amount
from argus.core.mission.attempts import Thread
from argus.core.mission.events import Envelope, Outbox, TurnTaken
from argus.core.models import Usage
from argus.core.session.proposals import RequestCall, RequestEffect, RunChecks
from argus.core.session.state import Ask, Directive, Exchange, OpenTurn, Permission, Response, Session, SubAgent
from argus.core.upgrade.run import Activity, RecordedRun, Signal

_IN_THE_WORKSPACE = {
    spec.name for spec in (activities.RUN_TOOLS, activities.RUN_HOOKS, activities.SCREEN_CALL, activities.ASK_USER)
}
_OF_A_CALL = (Permission, RequestEffect, RequestCall, RunChecks)
"""Requests that must not be made twice. The others can safely be made again."""


def at_last_turn(run: RecordedRun, mission_run: RecordedRun | None = None) -> Session:
    """`mission_run` has the mission's responses, which may not all have reached the session, and its last events."""
    began = Session.model_validate_json(run.input)
    events = run.events_of(began.id) | (mission_run.events_of(began.id) if mission_run else {})
    turns = [each for seq, each in events.items() if seq > began.outbox.emitted]
    responses = map(Response.model_validate_json, mission_run.signals("respond", to=began.id) if mission_run else ())
    position = _Position(began, {each.head for each in _turns(turns)}, {each.number: each for each in responses})
    for entry in run.entries:
        if isinstance(entry, Activity):
            position.after_activity(entry)
        elif isinstance(entry, Signal):
            position.after_signal(entry)
    session = position.session.spending(spent_in(turns))
    return session.but(
        usage=sum((each.usage for each in _turns(turns)), began.usage),
        turns=began.turns + sum(not (each.fault or each.aside) for each in _turns(turns)),
        unreported_seconds=0,
        outbox=began.outbox if not events else Outbox(emitted=max(began.outbox.emitted, *events)),
    )


def spent_in(events: Iterable[Envelope]) -> Amount:
    turns = _turns(events)
    return Amount.of(sum((each.usage for each in turns), Usage()), sum(each.seconds for each in turns))


def _turns(events: Iterable[Envelope]) -> list[TurnTaken]:
    return [each.event for each in events if isinstance(each.event, TurnTaken)]


@dataclass
class _Agent:
    """The session's own agent, or a sub-agent, after its last finished activity."""

    thread: Thread
    next_key: int
    turn: OpenTurn = field(default_factory=OpenTurn)


class _Position:
    def __init__(self, session: Session, reported: set[str], responses: dict[int, Response]) -> None:
        """`reported` are the transcript heads of the model calls whose cost is on record."""
        self._session, self._reported, self._responses = session, reported, responses
        self._main = _Agent(session.thread, session.calls, session.open_turn or OpenTurn())
        self._sub_agents = [_Agent(each.thread, each.next_key, each.turn) for each in self._main.turn.sub_agents]
        self._exchanges = list(self._main.turn.exchanges)

    @property
    def session(self) -> Session:
        sub_agents = tuple(
            SubAgent(thread=each.thread, next_key=each.next_key, turn=each.turn) for each in self._sub_agents
        )
        turn = self._main.turn.but(sub_agents=sub_agents, exchanges=tuple(self._exchanges))
        return self._session.but(thread=self._main.thread, calls=self._main.next_key, open_turn=turn)

    def after_signal(self, signal: Signal) -> None:
        if signal.name == "ask":
            ask = Ask.model_validate_json(signal.inputs[0])
            self._update(asks=ask.number)
            if isinstance(ask.request, _OF_A_CALL) and (response := self._responses.get(ask.number)):
                self._exchanges.append(Exchange(request=ask.request, response=response))
        elif signal.name == "direct" and (text := Directive.model_validate_json(signal.inputs[0]).guidance):
            self._update(guidance=(*self._session.guidance, text))

    def after_activity(self, activity: Activity) -> None:
        if activity.failed and activity.name in _IN_THE_WORKSPACE:
            self._acting.next_key += 1  # the activity is tried again under the next key
        elif activity.name == activities.CALL_MODEL.name:
            self._model_result(*activity.read(activities.CALL_MODEL))
        elif activity.name == activities.RUN_TOOLS.name:
            self._tools_result(*activity.read(activities.RUN_TOOLS))
        elif activity.name == activities.OPEN_WORKSPACE.name:
            location, opened = activity.read(activities.OPEN_WORKSPACE)
            self._update(workspace=opened or location.workspace, tree=location.tree, opened=bool(opened))
        elif activity.name == activities.INSTALL.name and (installed := activity.read(activities.INSTALL)[1]):
            self._update(tree=installed.tree, workspace=self._session.workspace.next_epoch(), opened=False)
        elif activity.name == activities.CLOSE_WORKSPACE.name:
            self._update(workspace=self._session.workspace.next_epoch(), opened=False, restored=True)
        elif activity.name == activities.BRIEF_SUB_AGENT.name and (
            thread := activity.read(activities.BRIEF_SUB_AGENT)[1]
        ):
            self._sub_agents.append(_Agent(thread, self._main.next_key))

    @property
    def _acting(self) -> _Agent:
        return next((each for each in self._sub_agents[-1:] if each.turn.calls), self._main)

    def _model_result(self, request: activities.ModelRequest, model_result: activities.ModelResult | None) -> None:
        agent, key = self._sub_agents[-1] if request.job == "assist" else self._main, _number(request.key)
        if agent is self._main:
            delivered = {message.text for message in request.thread.pending if message.role == "user"}
            undelivered = (text for text in self._session.guidance if not any(text in each for each in delivered))
            self._update(source="", prompt="", guidance=tuple(undelivered))
        if model_result and (model_result.need or model_result.head in self._reported):
            self._advance(
                agent,
                Thread(head=model_result.head),
                key + 1,
                OpenTurn(calls=model_result.calls, said=model_result.said),
            )
        else:
            self._advance(agent, request.thread, key, OpenTurn(called=True))

    def _tools_result(self, request: activities.RunTools, tools_result: activities.ToolsResult | None) -> None:
        agent = self._acting
        asked = [call.id for call in agent.turn.calls]
        # A local activity can be on record before the cost of the reply that asked for it. Both are then found again.
        if not tools_result or request.calls[-1] not in asked:
            return
        last = asked.index(request.calls[-1])
        self._update(tree=tools_result.tree, restored=False)
        rest = OpenTurn(calls=agent.turn.calls[last + 1 :])
        self._advance(agent, Thread(head=tools_result.head), _number(request.turn_context.key) + 1, rest)

    def _advance(self, agent: _Agent, thread: Thread, next_key: int, turn: OpenTurn) -> None:
        agent.thread, agent.next_key, agent.turn = thread, next_key, turn
        if agent is self._main:
            self._sub_agents.clear()
            self._exchanges.clear()

    def _update(self, **changes: Any) -> None:
        self._session = self._session.but(**changes)


def _number(key: str) -> int:
    return int(key.rpartition("/")[2])
