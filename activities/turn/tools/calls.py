"""Tools as a model sees them: the schema that it is offered, and the reading of its call."""

import inspect
from functools import cache
from typing import Any

from pydantic import ValidationError

from argus.activities.turn.tools.remote import RemoteCall
from argus.activities.turn.tools.tool import PROPOSALS, TOOLS, Refusal, Tool
from argus.core.session.conversation import ToolCall, ToolSpec
from argus.core.session.proposals import Proposal
from argus.core.session.transcript import Opening


def parse(call: ToolCall, opening: Opening) -> Tool | Proposal:
    offered = [tool.name for tool in opening.tools]
    if call.name not in offered:
        raise Refusal(f"There is no tool {call.name[:80]!r}. Yours are: {', '.join(offered)}.")
    if call.name in opening.remote:
        return RemoteCall(alias=call.name, remote=opening.remote[call.name], arguments=call.arguments)
    if call.name not in TOOLS and call.name not in PROPOSALS:
        raise Refusal(f"The tool {call.name} is no longer installed.")
    # Some models write null for an argument that they mean to leave out.
    arguments = {key: value for key, value in call.arguments.items() if value is not None and key != "tool"}
    try:
        return (TOOLS.get(call.name) or PROPOSALS[call.name]).model_validate(arguments)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        raise Refusal(f"The arguments of {call.name} are not valid. {'; '.join(problems)}.") from None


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
