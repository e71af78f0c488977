"""What a tool is, what it is given and what it gives back."""

import inspect
import posixpath
import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, get_args

from pydantic import ConfigDict, ValidationError

from argus.activities.runtime import Runtime
from argus.activities.runtime.observer import Edit
from argus.activities.workspace import LiveWorkspace
from argus.core.activities import TurnContext
from argus.core.authority.allow_rules import CallPart
from argus.core.authority.permissions import Access
from argus.core.session.conversation import ToolCall, ToolSpec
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
    """One call's surroundings."""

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
    inquiry: Inquiry | None = None
    checklist: str | None = None
    edits: tuple[Edit, ...] = ()


TOOLS: dict[str, type["Tool"]] = {}
_PROPOSALS: dict[str, type[Proposal]] = {tool_name(kind): kind for kind in get_args(get_args(Proposal)[0])}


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
                or cls.tool_name in _PROPOSALS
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


def parse(call: ToolCall, opening: Opening) -> Tool | Proposal:
    offered = [tool.name for tool in opening.tools]
    if call.name not in offered:
        raise Refusal(f"There is no tool {call.name[:80]!r}. Yours are: {', '.join(offered)}.")
    if call.name in opening.remote:
        from argus.activities.turn.tools.remote import RemoteCall

        return RemoteCall(alias=call.name, remote=opening.remote[call.name], arguments=call.arguments)
    if call.name not in TOOLS and call.name not in _PROPOSALS:
        raise Refusal(f"The tool {call.name} is no longer installed.")
    # Some models write null for an argument that they mean to leave out.
    arguments = {key: value for key, value in call.arguments.items() if value is not None and key != "tool"}
    try:
        return (TOOLS.get(call.name) or _PROPOSALS[call.name]).model_validate(arguments)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        raise Refusal(f"The arguments of {call.name} are not valid. {'; '.join(problems)}.") from None


@cache
def tool_spec(name: str) -> ToolSpec:
    kind = TOOLS.get(name) or _PROPOSALS[name]
    schema = kind.model_json_schema()
    schema.pop("description", None)
    description = " ".join(inspect.cleandoc(kind.__doc__ or "").split())
    return ToolSpec(name=name, description=description, parameters=_plain(schema, schema.pop("$defs", {})))


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some servers refuse, or titles and length limits, which only cost tokens."""
    if isinstance(schema, list):
        return [_plain(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    noise = {"title", "minLength", "maxLength"} | (set() if schema.get("default") else {"default"})
    return {
        key: {name: _plain(field, definitions) for name, field in value.items()}
        if key == "properties"
        else _plain(value, definitions)
        for key, value in schema.items()
        if key not in noise
    }
