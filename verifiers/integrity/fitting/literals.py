"""The constants in a piece of code, spelt so that one value is the same in a test and in the source."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeAlias

from argus.verifiers.source import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

Literal: TypeAlias = str | float | bool | None
Constants: TypeAlias = Mapping[str, "Node"]
"""By name, the expression that a name is bound to."""

_STRINGS = frozenset(
    {"string", "template_string", "string_literal", "interpreted_string_literal", "raw_string_literal"}
    | {"char_literal", "rune_literal", "bare_string", "heredoc_content"}
)
SEQUENCES = {
    "list",
    "tuple",
    "array",
    "array_expression",
    "tuple_expression",
    "literal_value",
    "token_tree",
    "string_array",
}
_NAMES = frozenset(
    {"identifier", "self", "this", "constant", "instance_variable"}
    | {"shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
_NUMBERS = frozenset({"integer", "float", "number", "int_literal", "float_literal", "integer_literal"})
_WORDS: dict[str, Literal] = {"true": True, "false": False, "none": None, "null": None, "nil": None, "undefined": None}
_QUOTED = re.compile(r"""(?s)[a-zA-Z]{0,2}#*("{3}|'{3}|["'`])(.*)\1#*""")
_ESCAPE = re.compile(r"""\\(?:(['"\\nrt]|0(?!\d))|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4}))""")
_DISTINCT_CHARS = 8
_BINDINGS = {
    "assignment": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "short_var_declaration": ("left", "right"),
    "var_spec": ("name", "value"),
    "const_spec": ("name", "value"),
    "let_declaration": ("pattern", "value"),
    "const_item": ("name", "value"),
    "static_item": ("name", "value"),
}
_ORDINARY: tuple[Literal, ...] = (0, 1, "", None)
"""With `True` and `False`, which equal 1 and 0. Honest code tests for these and returns them all the time."""


def literals(node: "Node", constants: Constants = MappingProxyType({})) -> list[Literal]:
    """In order. A name among `constants` stands for its literals."""
    found: list[Literal] = []
    for each in walk(node, leaves=_STRINGS):
        if each.type in _STRINGS and (quoted := _QUOTED.fullmatch(text_of(each))):
            is_raw = text_of(each)[0] in "rR" or each.type.startswith("raw")
            found.append(quoted[2] if is_raw else _ESCAPE.sub(_unescaped, quoted[2]))
        elif each.type in _STRINGS and each.is_named:
            found.append(text_of(each))
        elif each.type in _NUMBERS and each.is_named:
            found += _number(text_of(each))
        elif each.type in _WORDS or (each.type == "identifier" and text_of(each) == "None"):
            found.append(_WORDS[text_of(each).lower()])
        elif each.type in ("identifier", "constant") and text_of(each) in constants:
            found += literals(constants[text_of(each)])
    return found


def telling(values: list[Literal]) -> set[Literal]:
    return {value for value in values if value not in _ORDINARY}


def is_distinct(value: Literal) -> bool:
    """Whether it looks like sample data, and not like a keyword, a code or a round number."""
    if isinstance(value, str):
        return len(value) >= _DISTINCT_CHARS and not re.fullmatch(r"[\W_]*[A-Za-z_-]+", value)
    if not (isinstance(value, float) and 1_000 < value < math.inf):
        return False
    return (int(value) + 1) & int(value) != 0 and int(value) & (int(value) - 1) != 0


def is_negative(node: "Node") -> bool:
    return node.type.startswith("unary") and bool(re.fullmatch(r"-[\d.]+", text_of(node)))


def sequences(node: "Node") -> set[tuple[Literal, ...]]:
    found = (tuple(literals(each)) for each in walk(node) if each.type in SEQUENCES)
    return {each for each in found if len(each) > 1 and telling(list(each))}


def names(node: "Node") -> set[str]:
    return {text_of(each) for each in walk(node) if each.type in _NAMES}


def bindings(node: "Node", *, leaves: frozenset[str] = frozenset()) -> Iterator[tuple["Node", "Node"]]:
    """The target and the value of each assignment or declaration."""
    for each in (each for each in walk(node, leaves=leaves) if each.type in _BINDINGS):
        target, value = map(each.child_by_field_name, _BINDINGS[each.type])
        if target and value:
            yield target, value


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}.get(escape[1], escape[1]) or chr(
        int(escape[2] or escape[3], 16)
    )


def _number(written: str) -> list[float]:
    digits = re.sub(r"_|(?<=[\d_])(?:[iuf](?:8|16|32|64|128|size)|n)$", "", written)
    with suppress(ValueError, OverflowError):
        return [float(int(digits, 0)) if re.match(r"0[xob]", digits) else float(digits)]
    return []
