"""A case as a prompt. BFCL writes types in each language's own words, and names that no provider takes."""

import json
import re
from typing import Any

from argus.core.session.conversation import AssistantMessage, Prompt, ToolSpec, UserMessage
from argus.evaluation.bfcl.cases import BfclCase, Function, Language

_JSON_TYPES = {
    "array": "array",
    "boolean": "boolean",
    "dict": "object",
    "float": "number",
    "integer": "integer",
    "number": "number",
    "object": "object",
    "tuple": "array",
}
"""Any other, such as `any`, is asked for as a string."""


def offered_name(name: str) -> str:
    """Of a function or of a parameter."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def prompt(case: BfclCase, max_output_tokens: int) -> Prompt:
    """Argus adds no instructions: the only system prompt is the case's own."""
    return Prompt(
        system="\n\n".join(said.content for said in case.messages if said.role == "system"),
        messages=tuple(
            UserMessage(text=said.content) if said.role == "user" else AssistantMessage(text=said.content)
            for said in case.messages
            if said.role != "system"
        ),
        tools=tuple(_tool(function, case.language) for function in case.functions),
        max_output_tokens=max_output_tokens,
    )


def _tool(function: Function, language: Language) -> ToolSpec:
    properties = {
        offered_name(name): _as_json(declared) if language == "Python" else _as_source(declared, language)
        for name, declared in function.parameters.properties.items()
    }
    required = [offered_name(name) for name in function.parameters.required]
    return ToolSpec(
        name=offered_name(function.name),
        description=f"{function.description} This is a {language} function.".strip(),
        parameters={"type": "object", "properties": {**properties}, "required": [*required]},
    )


def _as_json(declared: dict[str, Any]) -> dict[str, Any]:
    schema = declared | {"type": _JSON_TYPES.get(str(declared.get("type")), "string")}
    if declared.get("type") == "float":
        # In a list the checker takes 1.0 and not 1, so the model must be told.
        schema["description"] = f"{declared.get('description', '')} A float.".strip()
    if isinstance(items := declared.get("items"), dict):
        schema["items"] = _as_json(items)
    if isinstance(fields := declared.get("properties"), dict):
        schema["properties"] = {name: _as_json(each) for name, each in fields.items() if isinstance(each, dict)}
    return schema


def _as_source(declared: dict[str, Any], language: Language) -> dict[str, Any]:
    kind = "value of any type" if declared.get("type") == "any" else declared.get("type")
    words = [declared.get("description"), f"Give a {language} {kind}, written as source code in a string."]
    if isinstance(items := declared.get("items"), dict):
        words.append(f"Its elements have the type {items.get('type')}.")
    if fields := declared.get("properties"):
        words.append(f"Its entries are: {json.dumps(fields)}")
    kept = {key: value for key, value in declared.items() if key not in ("items", "properties")}
    return kept | {"type": "string", "description": " ".join(str(each) for each in words if each)}
