"""Holds an exchange to GitLab's OpenAPI description, if `GITLAB_OPENAPI` names its `openapi_v2.yaml`.

No package ships that file, so CI does without. The description marks no field as nullable, and
calls many lists by their item. The loopback server sends only the fields that matter.
"""

import os
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

TYPES = {"string": str, "integer": int, "boolean": bool, "object": dict, "array": list}
NOTE, USER = ({"$ref": f"#/definitions/API_Entities_{name}"} for name in ("Note", "UserPublic"))
UNDESCRIBED = {
    "user": USER,
    "users": USER,
    "notes": NOTE,
    "discussions": {"properties": {"id": {"type": "string"}, "notes": NOTE}},
    "resource_label_events": {},
}
"""By their last word, the routes that it leaves out, with what it does say of their replies."""
MISDESCRIBED = (".access_level is not of type string", "trace: reply is not of type object")
"""Where GitLab's own reference pages say otherwise: an access level is a number, and a job's log is text."""


@cache
def description(file):
    return YAML(typ="safe").load(Path(file))


def check(route, request, answer):
    if file := os.environ.get("GITLAB_OPENAPI"):
        faults = (f"{route[1]}: {each}" for each in exchange_faults(description(file), route, request, answer))
        assert not (faults := [each for each in faults if not each.endswith(MISDESCRIBED)]), faults


def exchange_faults(api, route, request, answer):
    method, path = route
    if not (operation := api["paths"].get(f"/api/v4{path}", {}).get(method.lower())):
        reply = UNDESCRIBED[path.rpartition("/")[2]]
    else:
        parameters = {each["name"]: each for each in operation["parameters"]}
        for name, value in request.query.items():
            if name not in parameters or value not in parameters[name].get("enum", [value]):
                yield f"the query cannot have {name}={value}"
        for body in (each["schema"] for each in parameters.values() if each["in"] == "body"):
            yield from _faults(api, body, request.body, "request")
        reply = operation["responses"][str(answer.status)]["schema"] if answer.status < 300 else {}
    if answer.status < 300:
        yield from _faults(api, reply, answer.body, "reply")


def _faults(api, schema, value, where):
    if "$ref" in schema:
        schema = api["definitions"][schema["$ref"].rpartition("/")[2]]
    if isinstance(value, list):
        for item in value:
            yield from _faults(api, schema.get("items", schema), item, f"{where}[]")
    elif isinstance(value, dict) and (fields := schema.get("properties")):
        for key, item in value.items():
            yield from _faults(api, fields[key], item, f"{where}.{key}") if key in fields else [f"{where} has no {key}"]
    elif value is not None and not isinstance(value, TYPES.get(schema.get("type"), object)):
        yield f"{where} is not of type {schema['type']}"
