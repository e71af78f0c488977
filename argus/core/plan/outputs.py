"""The typed values that one task hands to another."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from pydantic import JsonValue

from argus.core.text import headline

Values: TypeAlias = dict[str, JsonValue]
Type: TypeAlias = str
"""`text`, `integer`, `number`, `boolean`, `json`, or `list[TYPE]`."""

MOST_BYTES = 1_000_000
"""The limit on one task's outputs, as JSON. The items of a fan-out share it."""

_SCALARS: dict[Type, tuple[type, ...]] = {
    "text": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}
_SYNONYMS = {"string": "text", "str": "text", "int": "integer", "float": "number", "bool": "boolean"}
_DEEPEST_LIST = 4


def parse_type(written: str) -> Type:
    name = re.sub(r"\s", "", written.lower())
    if name == "list":
        return list_of("json")
    if (inner := element_of(name)) and name.count("[") <= _DEEPEST_LIST:
        return list_of(parse_type(inner))
    if (name := _SYNONYMS.get(name, name)) in (*_SCALARS, "json"):
        return name
    raise ValueError(f"{headline(written)!r} is not a type. Use text, integer, number, boolean, json or list[TYPE]")


def list_of(element: Type) -> Type:
    return f"list[{element}]"


def element_of(kind: Type) -> Type | None:
    return kind[5:-1] if kind.startswith("list[") and kind.endswith("]") else None


def is_scalar(kind: Type) -> bool:
    return kind in _SCALARS


def fits(given: Type, wanted: Type) -> bool:
    """Whether every value of one type is also of the other."""
    inner, wanted_inner = element_of(given), element_of(wanted)
    if inner and wanted_inner:
        return fits(inner, wanted_inner)
    return wanted in (given, "json") or (given, wanted) == ("integer", "number")


def is_of(value: JsonValue, kind: Type) -> bool:
    if inner := element_of(kind):
        return isinstance(value, list) and all(is_of(each, inner) for each in value)
    return kind == "json" or type(value) in _SCALARS[kind]


def as_text(value: JsonValue) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def faults(values: Values, declared: Mapping[str, Type], most_bytes: int) -> Iterator[str]:
    for name, kind in declared.items():
        if name not in values:
            yield f"The output `{name}` ({kind}) is missing."
        elif not is_of(values[name], kind):
            yield f"The output `{name}` must be {kind}, and is {headline(json.dumps(values[name]))}."
    yield from (f"The task has no output {headline(name)!r}." for name in values if name not in declared)
    if values and (size := len(json.dumps(values))) > most_bytes:
        yield f"The outputs take {size:,} bytes, and the limit is {most_bytes:,}."


def read(written: str, declared: Mapping[str, Type]) -> Values:
    """What a command left in its output file: a JSON object, or `name=value` lines. Raises `ValueError`.

    A list may also be given as one line for each element.
    """
    if written.lstrip().startswith("{"):
        whole: Values = _loads(written)  # type: ignore[assignment]
        return whole
    lines: dict[str, list[str]] = {}
    for line in filter(str.strip, written.replace("\r\n", "\n").split("\n")):
        name, equals, value = line.partition("=")
        if not equals:
            raise ValueError(f"{headline(line)!r} is not NAME=VALUE")
        lines.setdefault(name.strip().lower(), []).append(value)
    empty: Values = {name: [] for name, kind in declared.items() if element_of(kind)}
    return empty | {name: _from_lines(values, declared.get(name, "text")) for name, values in lines.items()}


def _from_lines(lines: list[str], kind: Type) -> JsonValue:
    inner = element_of(kind)
    if inner is None:
        return _from_text(lines[-1], kind)
    if len(lines) == 1 and is_of(whole := _from_text(lines[0], kind), kind):
        return whole
    return [_from_text(line, inner) for line in lines]


def _from_text(text: str, kind: Type) -> JsonValue:
    try:
        return text if kind == "text" else _loads(text.lower() if kind == "boolean" else text)
    except ValueError:
        return text


def _loads(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
        # history can hold neither NaN nor a lone surrogate
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if _depth(value) > 32:
        raise ValueError("it is nested too deeply")
    return value


def _depth(value: JsonValue) -> int:
    depth, level = 0, [value]
    while level:
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        depth, level = depth + 1, [each for values in inner for each in values]
    return depth
