"""Reading a shell command with bash's grammar, as far as its text alone says what it runs."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from argus.core.authority.allow_rules import CallPart

_BASH = Language(tree_sitter_bash.language())
_LONGEST_SCRIPT = 20_000
_GROUPS = ("program", "list", "pipeline", "redirected_statement")
_WORDS = ("command_name", "word", "number", "string", "raw_string", "concatenation")
_JOINTS = ("&&", "||", "|", ";")
_HARMLESS_REDIRECT = re.compile(r"[12]?>(&[12]| ?/dev/null)")
_QUOTED = r"""\\[^\n]|'[^']*'|"(?:[^"`$\\]|\\[^$`\n])*\$?\""""
_LITERAL = re.compile(rf"""(?:[^\s;&|<>()`$'"\\#{{}}!]|{_QUOTED})+""")


class Word(NamedTuple):
    text: str
    is_pattern: bool
    """The shell replaces it with the names of files."""


class _NotPlain(Exception):
    pass


def simple_commands(script: str) -> list[list[Word]]:
    """Empty unless it is made only of commands with literal words, in pipes and lists, that redirect to no file."""
    if len(script) > _LONGEST_SCRIPT:
        return []
    source = script.encode(errors="replace")
    root = Parser(_BASH).parse(source).root_node
    try:
        parts = list(_parts(root))
        # The grammar skips some characters that bash reads, such as a carriage return or an escaped space.
        edges = [0, *(edge for part in parts for edge in part.byte_range), len(source)]
        if root.has_error or any(source[start:end].strip(b" \t\n") for start, end in list(pairwise(edges))[::2]):
            return []
        return [_words(part, source) for part in parts if part.type == "command"]
    except _NotPlain:
        return []


def command_parts(command: str) -> tuple[CallPart, ...]:
    """What allow rules must cover."""
    parts = (CallPart("bash", tuple(word.text for word in words)) for words in simple_commands(command.strip()))
    return tuple(dict.fromkeys(parts)) or (CallPart("bash", whole=command.strip() or " "),)


def _parts(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _GROUPS:
            pending += reversed(node.children)
        elif node.type in ("command", *_JOINTS) or _HARMLESS_REDIRECT.fullmatch(_text(node)):
            yield node
        else:
            raise _NotPlain


def _words(command: Node, source: bytes) -> list[Word]:
    if any(each.type not in _WORDS for each in command.children):
        raise _NotPlain
    texts = [_text(each) for each in command.children]
    gaps = (source[left.end_byte : right.start_byte] for left, right in pairwise(command.children))
    if (
        "=" in texts[0]
        or not all(map(_LITERAL.fullmatch, texts))
        or not all(gap and not gap.strip(b" \t") for gap in gaps)
    ):
        raise _NotPlain
    return [Word(shlex.split(text)[0], bool(re.search(r"[*?[]", re.sub(_QUOTED, "", text)))) for text in texts]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
