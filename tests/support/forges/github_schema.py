"""Holds an exchange to GitHub's OpenAPI description, by way of the methods and models that githubkit generates from it.

The loopback server sends only the fields that matter, so a field that is missing is no fault here.
"""

import inspect
from functools import cache
from types import SimpleNamespace
from typing import Annotated, get_args, get_origin, get_type_hints

import githubkit
from pydantic import BaseModel, TypeAdapter

GROUPS = ("actions", "apps", "checks", "git", "issues", "pulls", "repos", "users")


class Spy(githubkit.GitHub):
    def request(self, method, url, **sent):
        return SimpleNamespace(json=sent.get("json"), model=sent.get("response_model"))


SPY = Spy()


@cache
def operations():
    found = {}
    for group in GROUPS:
        for name, method in inspect.getmembers(getattr(SPY.rest, group), inspect.ismethod):
            if not name.startswith(("_", "async_")):
                found[tuple(method.__doc__.splitlines()[2].split())] = method
    return found


def check(route, parameters, request, answer):
    operation = operations()[route]
    for name, value in request.query.items():
        hint = SimpleNamespace(__annotations__={name: operation.__annotations__[name]})
        TypeAdapter(get_type_hints(hint, operation.__globals__)[name]).validate_python(value)
    described = operation(**parameters, **request.query, **({"data": request.body} if request.body else {}))
    assert (described.json or None) == request.body, "the request has fields that are not described"
    if answer.status < 300:
        assert not (faults := list(_faults(described.model, answer.body, "reply"))), faults


def _faults(hint, value, where):
    if not isinstance(value, dict | list):
        try:
            _adapter(hint).validate_python(value)
        except ValueError:
            yield f"{where} cannot be {value!r}"
        return
    readings = [list(_faults_as(choice, value, where)) for choice in _choices(hint)]
    yield from min(readings, key=len)


def _faults_as(choice, value, where):
    if isinstance(value, list) and get_origin(choice) is list:
        for item in value:
            yield from _faults(get_args(choice)[0], item, f"{where}[]")
    elif isinstance(value, dict) and isinstance(choice, type) and issubclass(choice, BaseModel):
        choice.model_rebuild()
        fields = {field.alias or name: field.annotation for name, field in choice.model_fields.items()}
        for key, item in value.items():
            yield from _faults(fields[key], item, f"{where}.{key}") if key in fields else [f"{where} has no {key}"]
    else:
        yield from [f"{where} is not a {choice}"] * 100


def _choices(hint):
    if get_origin(hint) is Annotated:
        return _choices(get_args(hint)[0])
    if get_origin(hint) in (None, list, dict) or not get_args(hint):
        return [hint]
    return [choice for member in get_args(hint) for choice in _choices(member)]


_adapter = cache(TypeAdapter)
