"""Tool schemas in the form that providers take: one plain object at the root."""

import json
from typing import Any

from argus.core.session.conversation import ToolSpec
from argus.core.text import clip

_ALTERNATIVES = ("anyOf", "oneOf")
_REFUSED_AT_THE_ROOT = frozenset({*_ALTERNATIVES, "allOf", "$ref", "not", "enum", "const"})
_MOST_DEPTH = 8
_MOST_RULE_CHARS = 1_000


def with_plain_root(tool: ToolSpec) -> ToolSpec:
    """The result admits more than the original, so the model is told the rest. The tool still checks its arguments."""
    schema = tool.parameters
    rules = {key: value for key, value in schema.items() if key in _REFUSED_AT_THE_ROOT}
    if not rules:
        return tool
    properties, required = _merged(schema, schema, _MOST_DEPTH)
    kept = {key: value for key, value in schema.items() if key not in {*rules, "additionalProperties"}}
    return tool.but(
        description=f"{tool.description}\nThe arguments must also match: {clip(json.dumps(rules), _MOST_RULE_CHARS)}",
        parameters=kept | {"type": "object", "properties": properties, "required": [*sorted(required)]},
    )


def _merged(schema: Any, root: Any, depth: int) -> tuple[dict[str, Any], set[str]]:
    """The properties of every branch, and those that are required whichever is taken."""
    if not isinstance(schema, dict) or not depth:
        return {}, set()
    properties = dict(schema["properties"]) if isinstance(schema.get("properties"), dict) else {}
    required = {name for name in _listed(schema, "required") if isinstance(name, str)}
    for part in (*_listed(schema, "allOf"), _referred(schema, root)):
        more, needed = _merged(part, root, depth - 1)
        properties, required = more | properties, required | needed
    for keyword in _ALTERNATIVES:
        branches = [_merged(branch, root, depth - 1) for branch in _listed(schema, keyword)]
        for name in dict.fromkeys(name for offered, _ in branches for name in offered):
            forms = list({json.dumps(each[name]): each[name] for each, _ in branches if name in each}.values())
            properties.setdefault(name, forms[0] if len(forms) == 1 else {"anyOf": forms})
        if branches:
            required |= set.intersection(*(needed for _, needed in branches))
    return properties, required


def _listed(schema: dict[str, Any], keyword: str) -> list[Any]:
    return found if isinstance(found := schema.get(keyword), list) else []


def _referred(schema: dict[str, Any], root: Any) -> Any:
    pointer = schema.get("$ref")
    if not isinstance(pointer, str) or not pointer.startswith("#/"):
        return None
    for step in pointer.split("/")[1:]:
        root = root.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(root, dict) else None
    return root
