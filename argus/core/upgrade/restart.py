"""What a mission's run is given, besides its state, when it takes the place of a run of an older version."""

from pydantic import JsonValue

from argus.core.session.proposals import Job
from argus.core.session.state import Session
from argus.core.values import Tree, Value
from argus.core.workspace import Workspace


class OpenCommand(Value):
    """A playbook's command or a runner that was started. Under the same key, the supervisor does not start it again."""

    key: str
    workspace: Workspace


class OperatorSignal(Value):
    name: str
    inputs: tuple[JsonValue, ...] = ()


class Restart(Value):
    sessions: dict[str, Session] = {}
    """By `session_slot`, the sessions whose outcome no event records yet, each as it stood at its last turn."""
    commands: dict[str, OpenCommand] = {}
    """By the workspace's name."""
    signals: tuple[OperatorSignal, ...] = ()
    """The signals that reached the old run, and that its events do not reflect."""


def session_slot(job: Job, workspace: str = "", tree: Tree = "") -> str:
    """A key that is unique among open sessions, made from what a stage knows before it starts the session."""
    return f"{job} {workspace if job == 'work' else tree if job == 'advise' else ''}"
