"""The code that goes into a compact brief. A small model does not search, and works on whatever it is shown."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from argus.activities.mission.repository_map import Relevance, best_files
from argus.activities.turn.models.quoted_edits import OMITTED
from argus.system.secret_patterns import holds_samples
from argus.verifiers.integrity.fitting.functions import FUNCTIONS, name_of, qualified_name
from argus.verifiers.source import is_prose, parse_file, text_of, walk

_MOST = 3
_MOST_CHARS = 6_000
_SHORT_FILE_CHARS = 2_000
_DOCUMENT_SUFFIXES = ("", ".md", ".rst", ".txt")


class Excerpt(NamedTuple):
    path: str
    text: str
    function: str = ""
    """Empty for a whole file."""
    qualified_name: str = ""


def choose(files: Mapping[str, bytes], terms: Sequence[str], task: str) -> list[Excerpt]:
    """The files that the task names, or else the functions that it names, or else the code that is most like it."""
    sources = {path: text for path, text in files.items() if not holds_samples(path)}
    words = set(re.findall(r"[\w.-]*\w", task))
    named = sorted((path for path in sources if PurePosixPath(path).name in words), key=lambda path: path not in task)
    if whole := _fitting(_whole(path, sources[path]) for path in named):
        return whole
    code = {path: text for path, text in sources.items() if PurePosixPath(path).suffix not in _DOCUMENT_SUFFIXES}
    paths = named[:_MOST] or best_files(code, terms, _MOST)
    parts = [part for path in paths for part in _parts(_whole(path, sources[path]))]
    return _fitting(_called(parts, task)) or _fitting(_likeliest(parts, terms))


def _whole(path: str, content: bytes) -> Excerpt:
    return Excerpt(path, content.decode(errors="backslashreplace"))


def _parts(file: Excerpt) -> Iterator[Excerpt]:
    """The outermost functions of a long file. A short one is one part, as is one that cannot be parsed."""
    if len(file.text) <= _SHORT_FILE_CHARS or not (root := parse_file(file.path, file.text)):
        yield file
        return
    lines = file.text.split("\n")
    for node in walk(root, leaves=FUNCTIONS):
        if node.type in FUNCTIONS and (name := name_of(node)):
            text = "\n".join(lines[node.start_point.row : node.end_point.row + 1])
            first = (body := node.child_by_field_name("body")) and body.named_children[:1]
            if first and first[0].type == "expression_statement" and is_prose(first[0]):
                text = text.replace(text_of(first[0]), OMITTED, 1)  # it is often longer than the code
            yield Excerpt(file.path, text, name, qualified_name(node))


def _called(parts: Sequence[Excerpt], task: str) -> list[Excerpt]:
    """A function for each `name(` in the task. Of several, the one in a class that the task names."""
    words = set(re.findall(r"\w+", task))
    by_class = sorted(parts, key=lambda each: -len(words.intersection(each.qualified_name.split())))
    called = dict.fromkeys(re.findall(r"\b(\w+)\(", task))
    return [found for name in called if (found := next((each for each in by_class if each.function == name), None))]


def _likeliest(parts: Sequence[Excerpt], terms: Sequence[str]) -> list[Excerpt]:
    """Best first, as far as half of the best one's score."""
    by_name = {f"{each.path} {each.qualified_name}": each for each in parts}
    relevance = Relevance({name: each.text.lower().encode() for name, each in by_name.items()}, terms)
    scores = {name: relevance.of(name) for name in by_name}
    least = max(scores.values(), default=0) / 2
    return [by_name[name] for name in sorted(scores, key=lambda name: -scores[name]) if scores[name] > least]


def _fitting(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    kept, room = list[Excerpt](), _MOST_CHARS
    for each in excerpts:
        if len(kept) < _MOST and 0 < len(each.text) <= room:
            kept.append(each)
            room -= len(each.text)
    return kept
