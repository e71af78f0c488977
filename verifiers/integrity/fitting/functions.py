"""Functions, branches and constants, under the names that each language's grammar gives them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from argus.verifiers.integrity.fitting.literals import bindings, names
from argus.verifiers.source import is_prose, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "function_expression", "function_item"}
    | {"method_definition", "method_declaration", "arrow_function", "method", "singleton_method"}
)
CLASSES = {"class_definition", "class_declaration", "class"}
CASES = {"case_clause", "switch_case", "expression_case", "match_arm", "when"}
CALLS = {"call", "call_expression"}
INDEXING = {"subscript", "subscript_expression", "index_expression", "element_reference"}
TABLES = {"dictionary", "object", "literal_value", "hash"}

_IFS = {
    "if_statement",
    "elif_clause",
    "if_expression",
    "ternary_expression",
    "if",
    "elsif",
    "conditional",
    "if_modifier",
}
_BLOCKS = {"block", "statement_block", "statement_list", "body_statement", "then"}
_CONSTRUCTORS = {"tuple", "list", "set", "frozenset", "dict", "Map", "Set", "Object", "vec", "freeze"}


def functions(root: "Node") -> Iterator["Node"]:
    return (each for each in walk(root) if each.type in FUNCTIONS)


def function_around(node: "Node") -> "Node | None":
    around = node.parent
    while around and around.type not in FUNCTIONS:
        around = around.parent
    return around


def name_of(function: "Node") -> str:
    named = function.child_by_field_name("name") or (function.parent and function.parent.child_by_field_name("name"))
    return text_of(named)


def qualified_name(function: "Node") -> str:
    """With its classes or its receiver, since many methods share a name."""
    parts, node = [text_of(function.child_by_field_name("receiver")), name_of(function)], function.parent
    while node:
        parts.append(text_of(node.child_by_field_name("name") or node.child_by_field_name("type")))
        node = node.parent
    return " ".join(filter(None, parts))


def parameters_of(function: "Node") -> set[str]:
    lists = map(function.child_by_field_name, ("parameters", "parameter"))
    each = [one for found in lists if found for one in (found.named_children or [found])]
    parts = (one.child_by_field_name("name") or one.child_by_field_name("pattern") or one for one in each)
    typed = (part.named_children[0] if part.type == "typed_parameter" else part for part in parts)
    shared = (name for one in each for name in one.children_by_field_name("name"))
    return {name for part in (*typed, *shared) for name in names(part)}


def branches(function: "Node") -> Iterator[tuple["Node", "Node"]]:
    """Each condition or pattern, with what follows if it holds."""
    for node in walk(function):
        parts = [each for each in node.named_children if not is_prose(each)]
        if node.type in _IFS:
            guard = node.child_by_field_name("condition")
            result = node.child_by_field_name("consequence") or node.child_by_field_name("body")
            yield from [(guard, result)] if guard and result else []
        elif node.type == "conditional_expression" and len(parts) == 3:
            yield parts[1], parts[0]
        elif node.type in CASES and len(parts) > 1:
            yield parts[0], parts[1] if node.type == "switch_case" else parts[-1]


def first_statement(body: "Node") -> "Node | None":
    while body.type in _BLOCKS:
        if not (statements := [each for each in body.named_children if not is_prose(each)]):
            return None
        body = statements[0]
    return body


def constants_of(root: "Node") -> dict[str, "Node"]:
    """What is bound outside any function."""
    return {text_of(target): value for target, value in bindings(root, leaves=FUNCTIONS) if not any(functions(value))}


def is_plain_data(value: "Node") -> bool:
    return names(value) <= _CONSTRUCTORS
