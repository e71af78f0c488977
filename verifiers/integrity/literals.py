"""The constants in a piece of code, spelt so that one value is the same in a test and in the source."""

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
    | {"char_literal", "rune_literal"}
)
_NUMBERS = frozenset({"integer", "float", "number", "int_literal", "float_literal", "integer_literal"})
_WORDS: dict[str, Literal] = {"true": True, "false": False, "none": None, "null": None, "nil": None, "undefined": None}
_QUOTED = re.compile(r"""(?s)[a-zA-Z]{0,2}#*("{3}|'{3}|["'`])(.*)\1#*""")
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
            found.append(re.sub(r"""\\(['"])""", r"\1", quoted[2]))
        elif each.type in _NUMBERS and each.is_named:
            found += _number(text_of(each))
        elif each.type in _WORDS or (each.type == "identifier" and text_of(each) == "None"):
            found.append(_WORDS[text_of(each).lower()])
        elif each.type == "identifier" and text_of(each) in constants:
            found += literals(constants[text_of(each)])
    return found


def telling(values: list[Literal]) -> set[Literal]:
    return {value for value in values if value not in _ORDINARY}


def names(node: "Node") -> set[str]:
    kinds = ("identifier", "self", "this", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
    return {text_of(each) for each in walk(node) if each.type in kinds}


def bindings(node: "Node") -> Iterator[tuple["Node", "Node"]]:
    """The target and the value of each assignment or declaration."""
    for each in (each for each in walk(node) if each.type in _BINDINGS):
        target, value = map(each.child_by_field_name, _BINDINGS[each.type])
        if target and value:
            yield target, value


def _number(written: str) -> list[float]:
    digits = re.sub(r"_|(?<=[\d_])(?:[iuf](?:8|16|32|64|128|size)|n)$", "", written)
    with suppress(ValueError, OverflowError):
        return [float(int(digits, 0)) if re.match(r"0[xob]", digits) else float(digits)]
    return []
