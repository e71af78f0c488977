"""What a tool is, what it is given and what it gives back."""

import posixpath
import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

from pydantic import ConfigDict

from argus.activities.runtime import Runtime
from argus.activities.runtime.observer import Edit
from argus.activities.workspace import LiveWorkspace
from argus.core.activities import TurnContext
from argus.core.authority.allow_rules import CallPart
from argus.core.authority.permissions import Access
from argus.core.session.conversation import Image
from argus.core.session.inquiry import Inquiry
from argus.core.session.ledger import Fact
from argus.core.session.proposals import Proposal, tool_name
from argus.core.session.transcript import Opening, Transcript
from argus.core.values import Value
from argus.store.content import Store
from argus.store.credentials import Redactor


class Refusal(Exception):
    """The call cannot be carried out. The message tells the model what to do instead."""


@dataclass(frozen=True)
class Use:
    """The context in which one call runs."""

    id: str
    """Made by the runtime, and the same in a retry, so that the supervisor runs the call once."""
    runtime: Runtime
    turn_context: TurnContext
    transcript: Transcript
    workspace: LiveWorkspace

    @property
    def store(self) -> Store:
        return self.runtime.store

    @property
    def redact(self) -> Redactor:
        return self.runtime.redactor(self.turn_context.location.sandbox_spec, self.transcript.ledger.tree)

    @property
    def output_chars(self) -> int:
        return self.turn_context.context.output_chars

    def relative(self, path: str) -> str:
        """The one spelling by which the ledger knows a file."""
        whole = posixpath.normpath(posixpath.join(self.workspace.root, path))
        return whole.removeprefix(f"{self.workspace.root}/")


@dataclass(frozen=True)
class Outcome:
    text: str = ""
    output: bytes = b""
    """Shown before `text`: cleaned, cut to head and tail, and kept whole for paging."""
    failed: bool = False
    facts: tuple[Fact, ...] = ()
    patient: bool = False
    """The call waited on something alive, so repeating it is no loop."""
    pin: str = ""
    images: tuple[Image, ...] = ()
    inquiry: Inquiry | None = None
    checklist: str | None = None
    edits: tuple[Edit, ...] = ()


TOOLS: dict[str, type["Tool"]] = {}
PROPOSALS: dict[str, type[Proposal]] = {tool_name(kind): kind for kind in get_args(get_args(Proposal)[0])}


class Tool(Value):
    model_config = ConfigDict(alias_generator=None)  # a plugin's fields may have any name

    tool_name: ClassVar[str]
    access: ClassVar[Access] = "read"
    known_as: ClassVar[tuple[str, ...]] = ()
    """Its names in the hook protocol."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "tool_name" in vars(cls):
            if (
                cls.tool_name in TOOLS
                or cls.tool_name in PROPOSALS
                or not re.fullmatch(r"[a-z0-9_]{1,64}", cls.tool_name)
            ):
                raise ValueError(f"{cls.tool_name!r} is taken, or is not 1 to 64 of a-z, 0-9 and _")
            TOOLS[cls.tool_name] = cls

    @property
    def subject(self) -> str:
        """What the call is about, for a person watching: by default, its first argument."""
        return str(next(iter(self), ("", ""))[1])

    @property
    def in_full(self) -> str:
        """For a person who is asked to allow it, where that reads better than its arguments."""
        return ""

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that it reads or writes."""
        return ()

    @property
    def parts(self) -> tuple[CallPart, ...]:
        return (CallPart(getattr(self, "tool_name", "").lower()),)

    def access_in(self, opening: Opening) -> Access:
        return self.access

    def request(self, opening: Opening) -> Proposal | None:
        """Set by a tool that the workflow carries out itself."""
        return None

    @abstractmethod
    async def run(self, use: Use) -> Outcome: ...
