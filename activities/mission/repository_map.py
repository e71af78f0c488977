"""A guide to a repository: its folders, and the files and definitions that have most to do with the work.

Files are ranked by BM25 over their text, with more weight for a word in the path or in the name of a definition.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from argus.core.mission.state import Mission
from argus.core.text import count, headline, printable

_MOST_TERMS = 40
_MOST_TESTS = 3
_STOP_WORDS = frozenset(
    """the and for with that this from into not are was has have its can should when all any but use make add fix new
    now only also more than then them they there what which will would please""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_IDENTIFIER = re.compile(r"[A-Za-z]\w*(?:_|[a-z][A-Z])\w+")
_DEFINITION = re.compile(
    rb"^[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|static|abstract|final|unsafe)[ \t]+)*"
    rb"(?:def|class|function|func(?: \([^)\n]*\))?|fn|interface|type|struct|enum|trait|module)[ \t]+(\w+)",
    re.MULTILINE,
)
_NOT_WRITTEN_BY_HAND = re.compile(r"[.-]lock(\.json|\.yaml)?$|\.min\.\w+$|\.(svg|map|po)$|(^|/)(vendor|node_modules)/")
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5
_IN_THE_PATH, _IN_A_DEFINITION, _DEFINES_SOMETHING = 1.5, 1, 2
_DEFINITIONS_SHOWN = 6


def layout(paths: tuple[str, ...], most: int) -> list[str]:
    """Every file of a small repository. Of a larger one, as many levels as fit, with the size of each folder."""
    for depth in (None, 3, 2, 1):
        sizes: dict[str, int] = {}
        for path in paths:
            parts = path.split("/")
            name = path if depth is None or len(parts) <= depth else "/".join(parts[:depth]) + "/"
            sizes[name] = sizes.get(name, 0) + 1
        if len(sizes) <= most:
            break
    lines = [f"{name} ({count(size, 'file')})" if name.endswith("/") else name for name, size in sizes.items()]
    return [headline(line, 200) for line in lines[:most]] + [f"... and {len(lines) - most:,} more"] * (
        len(lines) > most
    )


def terms_for(mission: Mission, *, with_goal: bool = True) -> list[str]:
    """From the task, the intent, and the tests that must come to pass: an intent may say no more than to fix those."""
    contract, goal = mission.contract, mission.attempt.task.goal if mission.attempt and with_goal else ""
    visible = (each for each in mission.baseline.evidence if not contract.holds_out(each.check))
    failing = [test for each in visible for test in each.failing.first if test != each.check]
    tests = contract.required_tests if contract.tolerates_failures else failing
    return terms_of("\n".join([goal[:4_000], contract.intent[:8_000], *tests[:_MOST_TESTS]]))


def terms_of(text: str) -> list[str]:
    """Whole identifiers, and the stems of words."""
    words = (word.lower() for word in _WORD.findall(text) if len(word) > 2)
    stems = (re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", word) for word in words if word not in _STOP_WORDS)
    return list(dict.fromkeys([*map(str.lower, _IDENTIFIER.findall(text)), *stems]))[:_MOST_TERMS]


def named_first(terms: Sequence[str]) -> Callable[[str], int]:
    """The order in which to read a repository that is too large to read whole."""
    return lambda path: -sum(term in path.lower() for term in terms)


class Relevance:
    """How much each of some texts has to do with the terms."""

    def __init__(self, texts: Mapping[str, bytes], terms: Sequence[str]) -> None:
        """The texts are in lower case, and a term counts for more in a text's name."""
        self._texts = texts
        self._found = {name: {term: text.count(term.encode()) for term in terms} for name, text in texts.items()}
        holders = {term: sum(bool(self._found[name][term]) or term in name.lower() for name in texts) for term in terms}
        self._rarity = {term: math.log(1 + (len(texts) - held + 0.5) / (held + 0.5)) for term, held in holders.items()}
        self._usual_length = sum(map(len, texts.values())) / len(texts) if any(texts.values()) else 1

    def of_name(self, name: str) -> float:
        return sum(rarity for term, rarity in self._rarity.items() if term in name.lower())

    def of(self, name: str) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(self._texts[name]) / self._usual_length)
        in_text = sum(self._rarity[term] * times / (times + damping) for term, times in self._found[name].items())
        return in_text + _IN_THE_PATH * self.of_name(name)


def best_files(files: Mapping[str, bytes], terms: Sequence[str], most: int) -> dict[str, dict[str, int]]:
    """Best first, each with the lines of those of its definitions that have a term in their names."""
    texts = {path: text.lower() for path, text in files.items() if not _NOT_WRITTEN_BY_HAND.search(path)}
    relevance = Relevance(texts, terms)
    scores = {path: score for path in texts if (score := relevance.of(path))}
    definitions = {path: _definitions(files[path]) for path in sorted(scores, key=lambda it: -scores[it])[: 20 * most]}

    def with_definitions(path: str) -> float:
        names = " ".join(definitions[path])
        return (scores[path] + _IN_A_DEFINITION * relevance.of_name(names)) * (_DEFINES_SOMETHING if names else 1)

    def relevant(lines: Mapping[str, int]) -> dict[str, int]:
        names = sorted(filter(relevance.of_name, lines), key=lambda name: -relevance.of_name(name))
        return {name: lines[name] for name in names[:_DEFINITIONS_SHOWN]}

    best = sorted(definitions, key=lambda it: -with_definitions(it))[:most]
    return {path: relevant(definitions[path]) for path in best}


def ranked(files: Mapping[str, bytes], terms: Sequence[str], most: int) -> list[str]:
    """A line for each of the best files."""

    def line(path: str, definitions: Mapping[str, int]) -> str:
        shown = ", ".join(f"{name} (line {number})" for name, number in definitions.items())
        return headline(f"{path}: {shown}" if shown else path, 400)

    return [line(*each) for each in best_files(files, terms, most).items()]


def _definitions(text: bytes) -> dict[str, int]:
    """The line on which each name is first defined."""
    lines, line, counted = dict[str, int](), 1, 0
    for found in _DEFINITION.finditer(text):
        line, counted = line + text.count(b"\n", counted, found.start()), found.start()
        lines.setdefault(printable(found[1]), line)
    return lines
