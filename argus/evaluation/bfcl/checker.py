"""Whether a reply is right, by the leaderboard's rules. `make bench-bfcl` holds this to the official checker.

A reply makes as many calls as the answer has, in any order. Each gives every argument that is required and no
unknown one, with the declared type and one of the allowed values. Text is compared loosely. An answer whose type is
not the declared one names a variable, and is compared exactly.
"""

from collections.abc import Sequence
from typing import Any

from argus.core.session.conversation import ToolCall
from argus.core.text import headline
from argus.evaluation.bfcl import literals
from argus.evaluation.bfcl.cases import Allowed, BfclCase, Function, Language
from argus.evaluation.bfcl.prompts import offered_name

_OMITTED = ""
_LOOSELY = str.maketrans("'", '"', " ,./-_*^")
_NAMES_OF_TYPES = {
    bool: "boolean Boolean",
    int: "integer byte short long Bigint",
    float: "float double",
    list: "array tuple Array ArrayList",
    dict: "dict HashMap",
}
_TYPES: dict[str, type] = {name: kind for kind, names in _NAMES_OF_TYPES.items() for name in names.split()}
"""Any other, such as `any`, is text."""


def mistake(case: BfclCase, calls: Sequence[ToolCall]) -> str | None:
    """What is wrong with the calls, if anything is."""
    if case.category.endswith("irrelevance"):
        return "It made a call, where no function fits." if calls else None
    if not calls:
        return "It made no call."
    if case.category.endswith("relevance"):
        return None
    if len(calls) != len(case.expected):
        return f"The number of calls is {len(calls)}, not {len(case.expected)}."
    left = list(calls)
    for function, allowed in case.expected:
        # Each takes the first call that fits, as on the leaderboard, even if another pairing would fit them all.
        named = [index for index, call in enumerate(left) if call.name == offered_name(function.name)]
        problems = {index: _call_mistake(left[index], function, allowed, case.language) for index in named}
        fitting = next((index for index, problem in problems.items() if problem is None), None)
        if fitting is None:
            return f"{function.name}: {next(iter(problems.values()), 'a call is missing')}."
        del left[fitting]
    return None


def _call_mistake(call: ToolCall, function: Function, allowed: Allowed, language: Language) -> str | None:
    declared = function.parameters.properties
    own_names = {offered_name(name): name for name in declared}
    given = {name if name in declared else own_names.get(name, name): value for name, value in call.arguments.items()}
    needed = [*function.parameters.required, *(name for name, options in allowed.items() if _OMITTED not in options)]
    if missing := [name for name in needed if name not in given]:
        return f"`{missing[0]}` is missing"
    for name, value in given.items():
        if name not in declared or name not in allowed:
            return f"`{headline(name)}` is not expected"
        if problem := _value_mistake(value, declared[name], allowed[name], language):
            return f"`{name}` is {headline(repr(value))}, {problem}"
    return None


def _value_mistake(value: Any, declared: dict[str, Any], options: list[Any], language: Language) -> str | None:
    type_name, items = str(declared.get("type")), declared.get("items")
    element_name = str(items.get("type")) if isinstance(items, dict) else ""
    kind, element = _TYPES.get(type_name, str), _TYPES.get(element_name, str)
    if language != "Python":
        if not isinstance(value, str):
            return "which is not source code in a string"
        value = (literals.java if language == "Java" else literals.javascript)(value, type_name, element_name)
    elif kind is float and type(value) is int and abs(value) < 1e308:
        value = float(value)
    answered = _type_of(options) or kind
    if type(value) not in (kind, answered):
        return f"whose type is not {type_name}"
    if type(value) is kind is list and element_name and not any(_holds(value, element, each) for each in options):
        return f"whose elements are not all of the type {element_name}"
    right = value in options if answered is not kind else any(_equals(value, each, element) for each in options)
    return None if right else f"which is not among {headline(repr(options), 200)}"


def _type_of(options: list[Any]) -> type | None:
    return next((type(each) for each in options if each != _OMITTED), None)


def _holds(values: list[Any], element: type, option: object) -> bool:
    return not isinstance(option, list) or all(type(each) in (element, _type_of(option)) for each in values)


def _equals(value: object, option: object, element: type) -> bool:
    """Loose one level down, and exact below that."""
    if isinstance(value, dict):
        return _has_entries(value, option)
    if not isinstance(value, list):
        return _loose(value) == _loose(option)
    if not isinstance(option, list | str) or len(value) != len(option):  # so an empty list counts as left out
        return False
    if element is dict:
        return all(map(_has_entries, value, option))
    return list(map(_loose, value)) == list(map(_loose, option))


def _has_entries(value: object, option: object) -> bool:
    """An answer lists the allowed values of each key, as it does for each argument."""
    if not isinstance(value, dict) or not isinstance(option, dict):
        return False
    allowed = {key: each if isinstance(each, list | str) else [each] for key, each in option.items()}
    return all(key in value or _OMITTED in each for key, each in allowed.items()) and all(
        _loose(each) in map(_loose, allowed.get(key, ())) for key, each in value.items()
    )


def _loose(value: object) -> object:
    return value.translate(_LOOSELY).lower() if isinstance(value, str) else value
