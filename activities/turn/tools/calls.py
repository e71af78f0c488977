"""Tools as a model sees them: the schema that it is offered, and the reading of its call."""

import inspect
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from argus.activities.turn.tools.remote import RemoteCall
from argus.activities.turn.tools.tool import PROPOSALS, TOOLS, Refusal, Tool
from argus.core.session.conversation import ToolCall, ToolSpec
from argus.core.session.proposals import Proposal
from argus.core.session.transcript import Opening

_REMARKS = frozenset({"description", "explanation", "justification"})
"""Arguments that models add out of habit, and that change nothing."""


def parse(call: ToolCall, opening: Opening) -> Tool | Proposal:
    offered = [tool.name for tool in opening.tools]
    if call.name not in offered:
        raise Refusal(f"There is no tool {call.name[:80]!r}. Yours are: {', '.join(offered)}.")
    if call.name in opening.remote:
        return RemoteCall(alias=call.name, remote=opening.remote[call.name], arguments=call.arguments)
    if call.name not in TOOLS and call.name not in PROPOSALS:
        raise Refusal(f"The tool {call.name} is no longer installed.")
    kind = TOOLS.get(call.name) or PROPOSALS[call.name]
    unneeded = {"tool", *(_REMARKS - kind.model_fields.keys())}
    # Some models write null for an argument that they mean to leave out.
    arguments = {key: value for key, value in call.arguments.items() if value is not None and key not in unneeded}
    try:
        # Left out, an argument such as `cwd` or `append` would make the call do something else than was meant.
        return kind.model_validate(arguments, extra=kind.model_config.get("extra", "forbid"))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {_why(each)}" for each in error.errors()[:10])
        takes = ", ".join(name for name in kind.model_fields if name != "tool") or "none"
        raise Refusal(
            f"The arguments of {call.name} are not valid. {'; '.join(problems)}. It takes: {takes}."
        ) from None


def _why(problem: ErrorDetails) -> str:
    return "No such argument" if problem["type"] == "extra_forbidden" else problem["msg"]


@cache
def tool_spec(name: str) -> ToolSpec:
    kind = TOOLS.get(name) or PROPOSALS[name]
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
