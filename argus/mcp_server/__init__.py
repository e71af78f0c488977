"""`argus mcp`: missions for an editor or a chat agent. The caller is a model, so it can loosen and approve nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from argus.client import Client
from argus.client.views import MissionView
from argus.core.errors import ArgusError, InputError
from argus.core.text import clip, first_paragraph, printable
from argus.core.values import Value
from argus.store.credentials import Redactor
from argus.system.release import RELEASE

_LONGEST_TEXT = 60_000
_READS = ToolAnnotations(read_only_hint=True)
_ACTS = ToolAnnotations(read_only_hint=False, destructive_hint=False)
_INSTRUCTIONS = (
    "Argus works on a git repository unattended, for hours, in a sandboxed copy, and leaves a branch or an account of "
    "why not. Only the user can answer a mission that waits: give them its commands, and do not run those yourself."
)

MissionId = Annotated[str, Field(description="Its id, or `last`.")]


class Line(Value):
    id: str
    status: str
    intent: str
    repo: str


class Started(Value):
    mission: MissionView
    notices: tuple[str, ...]
    """What Argus chose on the user's behalf, such as the test command."""


def server(cwd: str = ".") -> MCPServer:
    served = MCPServer("argus", instructions=_INSTRUCTIONS, version=RELEASE, log_level="WARNING")

    @contextmanager
    def client(notices: list[str] | None = None) -> Iterator[Client]:
        try:
            yield Client(cwd=cwd, on_notice=None if notices is None else notices.append)
        except ArgusError as error:
            raise ToolError(str(error)) from None

    @served.tool(annotations=_ACTS)
    def start(
        intent: Annotated[
            str, Field(description="The whole goal. The mission hears nothing else of your conversation.")
        ],
        repo: Annotated[str | None, Field(description="The repository's absolute path, if not this one.")] = None,
        follows: Annotated[str | None, Field(description="A mission whose result or draft it goes on from.")] = None,
    ) -> Started:
        """Start a mission on the working tree as it is now, with the user's configured model and budget."""
        notices: list[str] = []
        with client(notices) as argus:
            view = argus.start(intent, repo=repo or (None if follows else cwd), follows=follows)
            if view.refused:
                raise InputError(view.reason)
            return Started(mission=view, notices=tuple(notices))

    @served.tool(name="list", annotations=_READS)
    def list_missions(limit: Annotated[int, Field(ge=1, le=200)] = 20) -> list[Line]:
        """List missions, the newest first."""
        with client() as argus:
            views = argus.missions(limit=limit)
        return [
            Line(id=each.id, status=each.status, intent=first_paragraph(each.intent, 200), repo=each.repo)
            for each in views
        ]

    @served.tool(annotations=_READS)
    def show(mission: MissionId = "last") -> MissionView:
        """Where a mission stands, and what it waits for."""
        with client() as argus:
            return argus.mission(mission)

    @served.tool(annotations=_READS, structured_output=False)
    def report(mission: MissionId = "last", full: bool = False) -> str:
        """A mission's account, in Markdown. `full` adds the contract, the diff, dead ends and spend."""
        with client() as argus:
            return clip(argus.report(mission, full=full), _LONGEST_TEXT)

    @served.tool(annotations=_READS, structured_output=False)
    def diff(mission: MissionId = "last") -> str:
        """The patch of a mission's result, or of its draft."""
        with client() as argus:
            patch = printable(Redactor({}).widened()(argus.diff(mission, masked=True)))
        return clip(patch, _LONGEST_TEXT) or "There is no change to show."

    @served.tool(annotations=_ACTS)
    def steer(mission: MissionId, text: str) -> MissionView:
        """Pass the user's guidance to a mission that is under way. It changes no check and no budget."""
        with client() as argus:
            return argus.steer(mission, text)

    return served
