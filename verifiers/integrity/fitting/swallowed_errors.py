"""A new handler that takes every error and drops it, so that code which failed only looks as if it worked."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from argus.core.text import headline
from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.source import text_of, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_HANDLERS = {"except_clause", "catch_clause", "rescue"}
_BODIES = {"block", "statement_block", "then"}
_EVERY_ERROR = {"Exception", "BaseException", "StandardError"}
_PASSES_IT_ON = re.compile(
    r"(?i)raise|throw|reject|fail|abort|exit|log(?:ger|ging)?$|warn|stderr|exc_info|traceback|console"
)
_ONE_KIND = re.compile(
    r"if \( (\w+) instanceof \w+ \) (?:\{ )?throw \1(?: ;)?(?: \})?|if isinstance \( \w+ , \w+ \) : raise(?: \w+)?"
)


def faults(change: SourceChange) -> Iterator[str]:
    had = len(list(SourceChange(change.path, change.after, change.before).gained(_swallows)))
    # One that was only edited is both lost and gained.
    if len(new := list(change.gained(_swallows))) <= had:
        return
    old = _operations(change.before)
    edited = _callees(old - _operations(change.after))
    for handler in new:
        if not ((guarded := _operations(_guarded(handler))) & old or _callees(guarded) & edited):
            continue
        yield f"`{headline(' '.join(text_of(handler).split()), 80)}` now drops every error of old code unseen"


def _guarded(handler: "Node") -> "Node":
    """The statement that it is a part of."""
    steps = {"rescue_modifier": 0, "with_item": 2}.get(handler.type, 1)
    for _ in range(steps):
        handler = handler.parent or handler
    return handler


def _operations(node: "Node") -> set[tuple[str, ...]]:
    kinds = ("call", "call_expression", "subscript", "element_reference", "binary_operator", "binary")
    return {tuple(tokens(each)) for each in walk(node) if each.type in kinds}


def _callees(operations: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """By these, a call is known after its arguments were edited."""
    return {each[: each.index("(")] for each in operations if "(" in each[1:]}


def _swallows(node: "Node") -> bool:
    if node.type == "rescue_modifier":
        return not any(map(_PASSES_IT_ON.match, tokens(node.named_children[-1])))
    if node.type == "with_item":
        return "suppress" in tokens(node) and not _EVERY_ERROR.isdisjoint(tokens(node))
    if node.type not in _HANDLERS or not node.is_named:
        return False
    head = [word for each in node.children[1:] if each.type not in _BODIES for word in tokens(each)]
    statements = [one for each in node.children if each.type in _BODIES for one in each.children]
    body = [word for each in statements if not _passes_on_one_kind(each) for word in tokens(each)]
    words = [word for word in head if word.isidentifier() and word != "as"]
    bound = words[:1] if node.type == "catch_clause" else words[-1:] if {"as", "=>"} & set(head) else []
    kinds = set() if node.type == "catch_clause" else set(words) - set(bound)
    is_used = any(word in bound or _PASSES_IT_ON.match(word) for word in body)
    return (not kinds or bool(kinds & _EVERY_ERROR)) and not is_used


def _passes_on_one_kind(statement: "Node") -> bool:
    """Every other error is still dropped, unlike where one kind is kept back and the rest are passed on."""
    return bool(_ONE_KIND.fullmatch(" ".join(tokens(statement))))
