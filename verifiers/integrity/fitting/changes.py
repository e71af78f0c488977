"""One changed source file, parsed before and after."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from argus.verifiers.integrity import rust_tests
from argus.verifiers.integrity.edits import FileEdit, text_of
from argus.verifiers.integrity.fitting.literals import Literal, literals
from argus.verifiers.source import parse_file, tokens, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_TEXTS = 200


@dataclass
class SourceChange:
    path: str
    before: "Node"
    after: "Node"

    @classmethod
    def of(cls, edit: FileEdit) -> "SourceChange | None":
        """None for a file that cannot be parsed."""
        contents = [each or b"" for each in (edit.old, edit.new)]
        if edit.path.endswith(".rs"):  # Its tests lie in the source file, and are no part of it.
            contents = [rust_tests.with_tests_of(each, b"") for each in contents]
        before, after = (parse_file(edit.path, text_of(each)) for each in contents)
        return cls(edit.path, before, after) if before and after else None

    @cached_property
    def known(self) -> set[Literal]:
        """The literals that the file had before."""
        return set(literals(self.before))

    def gained(self, is_wanted: Callable[["Node"], bool]) -> Iterator["Node"]:
        """The nodes whose code the file has more often than it had."""
        had, has = ([each for each in walk(root) if is_wanted(each)] for root in (self.before, self.after))
        more = Counter(tuple(tokens(each)) for each in has) - Counter(tuple(tokens(each)) for each in had)
        return (each for each in has if tuple(tokens(each)) in more)


def new_texts(edits: Iterable[FileEdit]) -> set[str]:
    """The strings that the source has gained. They lead to the tests and the test data that it quotes."""
    changes = filter(None, map(SourceChange.of, edits))
    gained = {each for change in changes for each in literals(change.after) if each not in change.known}
    texts = (each for each in gained if isinstance(each, str) and len(each) > 1 and each.isprintable())
    return set(sorted(texts)[:_MOST_TEXTS])
