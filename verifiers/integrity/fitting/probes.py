"""The places where code tests a value against constants: comparisons, cases, searches, replacements and look-ups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from argus.verifiers.integrity.fitting.functions import (
    CALLS,
    CASES,
    INDEXING,
    TABLES,
    constants_of,
    function_around,
    is_plain_data,
)
from argus.verifiers.integrity.fitting.literals import Constants, Literal, bindings, literals, names
from argus.verifiers.source import text_of, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_COMPARISONS = {"comparison_operator", "binary_expression", "binary"}
_OPERATORS = {"==", "===", "!=", "!==", "=~", "!~", "in", "not in"}
_LOOKS_UP = {"get", "fetch", "key?", "has", "has_key?"}
_SEARCHES = re.compile(
    r"(?i)(?:starts?|ends?)_?with\??|has(?:prefix|suffix)|includes?\??|contains|r?(?:index|find)(?:of)?|count"
    r"|(?:full)?match(?:es|string|\?)?|search|test|exec|(?:must)?compile|(?:deep|is)?equals?(?:fold)?|eql?\??"
)
_REPLACES = re.compile(r"(?i)replace(?:all)?|g?sub!?|(?:remove|delete_|trim|strip_)(?:prefix|suffix)")
_REGEX_LIBRARIES = re.compile(r"re|regexp?|Regexp?|RegExp")
_REGEX_SYNTAX = re.compile(r"\\[AzZb]|\(\?(?:[:=!]|<[=!]|P?<\w+>|[a-z]+\))|[()|^$]")
_WILDCARD = re.compile(r"\[(?:\\.|[^\]\\])*\][*+?]*|\\[a-zA-Z0-9][*+?]*|\{[\d,]+\}|[.*+?]")


@dataclass(frozen=True)
class Probe:
    node: "Node"
    subject: str
    """The code of what is tested, by which the arms of one chain are known."""
    values: tuple[Literal, ...]
    is_lookup: bool = False
    has_wildcards: bool = False
    """Whether the values are only the fixed parts of a pattern."""


def probes(root: "Node") -> Iterator[Probe]:
    outer = constants_of(root)
    scopes: dict[Node | None, Constants] = {None: outer}
    for node in walk(root):
        if node.is_named and node.type in _COMPARISONS | CASES | CALLS | INDEXING:
            if (function := function_around(node)) not in scopes and function:
                scopes[function] = outer | _bound_once(function)
            yield from (probe for probe in _at(node, scopes[function]) if probe.values)


def _at(node: "Node", constants: Constants) -> Iterator[Probe]:
    parts = node.named_children
    if node.type in CASES:
        patterns = node.children_by_field_name("pattern") or parts[:1]
        whole = [each for each in patterns if each.type != "statement_block"]
        yield _probe(node, whole, constants, subject=f"case at {node.parent.start_byte if node.parent else 0}")
    elif node.type in _COMPARISONS:
        if any(not each.is_named and each.type in _OPERATORS for each in node.children):
            yield _probe(node, parts, constants)
    elif node.type in INDEXING:
        yield from _lookup(node, parts[0], constants)
    else:
        yield from _call(node, constants)


def _call(node: "Node", constants: Constants) -> Iterator[Probe]:
    callee, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if callee and len(callee.named_children) > 1:
        receiver, name = callee.named_children[0], text_of(callee.named_children[-1])
    elif found := node.child_by_field_name("receiver"):
        receiver, name = found, text_of(node.child_by_field_name("method"))
    else:
        return
    arguments, is_regex = listed.named_children if listed else [], bool(_REGEX_LIBRARIES.fullmatch(text_of(receiver)))
    if name in _LOOKS_UP:
        yield from _lookup(node, receiver, constants)
    elif _SEARCHES.fullmatch(name) or (is_regex and name in ("new", "sub")):
        yield _probe(node, arguments[:1] if is_regex else [receiver, *arguments[:2]], constants, is_regex=is_regex)
    elif _REPLACES.fullmatch(name):
        yield _probe(node, [receiver, *arguments[: 2 if text_of(receiver) == "strings" else 1]], constants)


def _lookup(node: "Node", table: "Node", constants: Constants) -> Iterator[Probe]:
    table = constants.get(text_of(table), table)
    if table.type != "identifier" and any(each.type in TABLES for each in walk(table)):
        yield Probe(node, text_of(node), tuple(_keys(table)), is_lookup=True)


def _probe(
    node: "Node", operands: list["Node"], constants: Constants, *, subject: str = "", is_regex: bool = False
) -> Probe:
    values: list[Literal] = []
    variables, has_wildcards = [], False
    for operand in operands:
        value = constants.get(text_of(operand).removeprefix("self."), operand)
        if patterns := _patterns(value, is_regex=is_regex):
            values += (part for pattern in patterns for part in _fixed_parts(pattern))
            has_wildcards |= any(_WILDCARD.search(_without_escapes(pattern)) for pattern in patterns)
        elif is_plain_data(value) or _is_construction(value):
            values += _keys(value) or literals(value)
        else:
            variables.append(" ".join(tokens(operand)))
    is_lookup = any(_keys(constants.get(text_of(each), each)) for each in operands)
    return Probe(node, subject or " ".join(variables), tuple(values), is_lookup, has_wildcards)


def _is_construction(value: "Node") -> bool:
    """Such as `Decimal("1.5")`."""
    return value.type in (*CALLS, "new_expression") and all(name[0].isupper() or name == "new" for name in names(value))


def _keys(table: "Node") -> list[Literal]:
    found = next((each for each in walk(table) if each.type in TABLES and each.is_named), None)
    pairs = [each for each in found.named_children if each.type in ("pair", "keyed_element")] if found else []
    return [key for pair in pairs for key in literals(pair.named_children[0]) or [text_of(pair.named_children[0])]]


def _patterns(value: "Node", *, is_regex: bool) -> list[str]:
    while value.type == "pattern" and value.named_children:
        value = value.named_children[0]
    if value.type == "regex":
        return [text_of(each) for each in value.named_children if each.type == "regex_pattern"] or [
            "".join(map(text_of, value.named_children))
        ]
    return [each for each in literals(value) if isinstance(each, str)] if is_regex and is_plain_data(value) else []


def _without_escapes(pattern: str) -> str:
    """An escaped mark becomes a character of a private plane, so that it is not taken for syntax."""
    return _REGEX_SYNTAX.sub("\0", re.sub(r"\\([!-/:-@\[-`{-~ ])", lambda mark: chr(0xF0000 + ord(mark[1])), pattern))


def _fixed_parts(pattern: str) -> list[str]:
    parts = filter(None, _WILDCARD.sub("\0", _without_escapes(pattern)).split("\0"))
    return ["".join(chr(ord(each) % 0xF0000) for each in part) for part in parts]


def _bound_once(function: "Node") -> dict[str, "Node"]:
    found = [(text_of(target), value) for target, value in bindings(function)]
    targets = [name for name, _ in found]
    is_fixed = {"list", "tuple", "set", "array", "string_array", "regex", "string", *TABLES}
    return {name: value for name, value in found if targets.count(name) == 1 and value.type in is_fixed}
