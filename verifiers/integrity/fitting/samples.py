"""Source that quotes its tests: it tests for a value that they hold, and that nothing else accounts for.

A word may be a keyword that the work is about, so the intent, a test's name or the old source can account for it. They
cannot account for what looks like sample data, since an intent often gives the very example that its test tries.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from argus.core.text import headline
from argus.verifiers.integrity.fitting.changes import SourceChange
from argus.verifiers.integrity.fitting.functions import function_around, parameters_of
from argus.verifiers.integrity.fitting.goal_tests import GoalTests
from argus.verifiers.integrity.fitting.literals import Literal, is_distinct, telling
from argus.verifiers.integrity.fitting.probes import Probe, probes
from argus.verifiers.source import text_of, tokens

_PLACEHOLDERS = re.compile(r"(?i)(?<![a-z])(?:foo|bar|baz|qux|hello|lorem|abc|xyz|alice|bob|example)(?![a-z])")
_TYPE_NAMES = {"string", "number", "boolean", "function", "object", "symbol", "bigint", "undefined"}
_SHORTEST_MEASURE = 5
_LARGEST_COUNT = 12
_ROUND = {60, 100, 360, 1_000, *(2**power - less for power in range(4, 11) for less in (0, 1))}


@dataclass
class Vocabulary:
    """What accounts for a value, apart from the tests' samples."""

    values: set[Literal]
    """The old source's strings, and whatever else it tested for. Any file has small numbers and marks in it."""
    words: set[str]
    intent: str

    @classmethod
    def of(cls, changes: Sequence[SourceChange], goals: GoalTests, intent: str) -> "Vocabulary":
        values = {each for change in changes for each in change.known if _is_wordy(each) or is_distinct(each)}
        values |= {each for change in changes for probe in probes(change.before) for each in probe.values}
        texts = [intent, *goals.names, *(" ".join(tokens(change.before)) for change in changes)]
        return cls(values, _TYPE_NAMES | {word for text in texts for word in _words(text)}, intent)

    def explains(self, value: Literal) -> bool:
        if value in self.values:
            return True
        if not isinstance(value, str):
            return bool(re.search(rf"(?<![\d.#]){value:g}(?!\.?\d)", self.intent))
        return value.lower() in self.intent.lower() or (bool(words := _words(value)) and words <= self.words)


def faults(change: SourceChange, goals: GoalTests, vocabulary: Vocabulary) -> Iterator[str]:
    old = {(tuple(tokens(probe.node)), probe.values) for probe in probes(change.before)}
    chains = defaultdict(list)
    for probe in probes(change.after):
        chains[function_around(probe.node), probe.subject].append(probe)
    for chain in chains.values():
        alternatives = telling([each for probe in chain for each in probe.values])
        for probe in (each for each in chain if (tuple(tokens(each.node)), each.values) not in old):
            if (sample := _quoted(probe, alternatives, goals, vocabulary)) is not None:
                shown = f"{sample:g}" if isinstance(sample, float) else sample
                where = headline(" ".join(text_of(probe.node).split()), 80)
                yield f"`{where}` now looks for `{headline(str(shown), 60)}`, which comes from the tests"


def _quoted(probe: Probe, alternatives: set[Literal], goals: GoalTests, vocabulary: Vocabulary) -> Literal:
    """`alternatives` are all that the same thing is tested for. Some that the tests never try make it a real table."""
    new = [each for each in probe.values if each in telling([each]) and each not in vocabulary.values]
    if classes := [each for each in new if each in goals.classes and str(each) not in vocabulary.intent]:
        return classes[0]

    def is_tried(value: Literal) -> bool:
        return goals.quote(value) or (_is_sample(value) and any(str(value) in text for text in goals.files))

    if not all(map(is_tried, alternatives - vocabulary.values)):
        return _measure(probe, goals) if new else None
    if samples := [each for each in new if _is_sample(each)]:
        return samples[0]
    if probe.is_lookup or probe.has_wildcards or not all(map(is_tried, alternatives)):
        return None
    # Several words that the tests pass whole are the values of an option.
    if len(alternatives) > 1 and all(str(each)[0].isalpha() and each in goals.values for each in alternatives):
        return None
    return next((each for each in new if not vocabulary.explains(each) and _is_notable(each, probe, goals)), None)


def _measure(probe: Probe, goals: GoalTests) -> Literal:
    """A sample can be known by its length alone."""
    lengths = {len(each) for each in goals.values if isinstance(each, str) and len(each) >= _SHORTEST_MEASURE}
    is_measure = re.search(r"\b(?:len|length|size)\b", probe.subject) and len(probe.values) == 1
    return probe.values[0] if is_measure and probe.values[0] in lengths else None


def _is_sample(value: Literal) -> bool:
    """Whether it is plainly data: no keyword, name, code or mark of a syntax looks so."""
    if not isinstance(value, str):
        return is_distinct(value)
    pieces = re.findall(r"[^\W_]+", value)
    is_name = re.fullmatch(r"[\W_]*[A-Za-z][\w-]*[\W_]*|[A-Z_ ]+|[a-z]+/[a-z.+-]+", value)
    has_figures = bool(re.search(r"\d", value)) and (len(pieces) > 1 or len(value) > 4)
    return bool(_PLACEHOLDERS.search(value)) or (
        not is_name and (has_figures or (len(pieces) > 1 and is_distinct(value)))
    )


def _is_notable(value: Literal, probe: Probe, goals: GoalTests) -> bool:
    """Every parser looks for marks and counts. Those tell only where an argument is pinned to what a test passes."""
    if _is_wordy(value) or (isinstance(value, float) and value > _LARGEST_COUNT and value not in _ROUND):
        return True
    if value == "\0" and "==" not in "".join(tokens(probe.node)):  # No intent can spell it, and many formats bar it.
        return False
    function, subject = function_around(probe.node), set(re.findall(r"\w+", probe.subject))
    is_an_argument = bool(function and subject and subject <= parameters_of(function))
    return is_an_argument and value in goals.values


def _is_wordy(value: Literal) -> bool:
    return isinstance(value, str) and len(value) > 1 and any(map(str.isalnum, value))


def _words(text: str) -> set[str]:
    """In the singular, and with names taken apart."""
    return {word.lower().removesuffix("s") or "s" for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\W_A-Z]+", text)}
