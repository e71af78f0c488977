"""The second layer: eight measures of an output's shape. None knows what is wrong, so each gives only a warning."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from statistics import median

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.core.watch.findings import Handoff, ObservedCall, warning
from argus.verifiers.watch.endings import stops_short
from argus.verifiers.watch.reading import Output, blocks

_WINDOW = 1_500
"""A model that loses its way does so to the end, so most measures read only this many of the last characters."""

_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?")
_EMPTY_WORDS = frozenset(
    """a all an and are as at be been but by can complete completed did do done everything finished for from has have
    here i i'm i've if in is it it's may more not now of ok okay on or really so some success successfully sure task
    that the there this to very was we well what which will with you your""".split()  # noqa: SIM905
)
_GENERIC_WORDS = frozenset(
    """approach appropriate aspects benefits best certain cons consider considerations crucial depends different
    effective effectively ensure essential expected factors generally holistic important improve improvements
    leverage leveraging many matters needs numerous often optimal overall potential practices pros range relevant
    robust seamless several significant situation solutions specific stuff synergy things topics typically ultimately
    unlock valuable varies variety various ways wide""".split()  # noqa: SIM905
)
_SPECIFIC = re.compile(r"[\d_/(⟦]|\w\.\w|[a-z,] [A-Z][a-z]")
_SECOND_THOUGHT = re.compile(
    r"\b(?:hmm+|wait(?=[,.!])|actually,|hold on|on second thought|maybe i|let me (?:re|think))"
)
_NO_VALUE = frozenset(("", "n/a", "na", "none", "null", "unknown", "undefined", "-", "not found", "not available"))
_CONTROL_BYTES = bytes([*range(8), *range(14, 27), *range(28, 32)])


class _Subject:
    def __init__(self, output: Output, handoff: Handoff) -> None:
        self.output, self.handoff = output, handoff

    @cached_property
    def ending(self) -> str:
        """Code and JSON repeat themselves by nature, and are left out."""
        return "" if self.output.like_json else "".join(blocks(self.output.text)[::2])[-_WINDOW:].strip()

    @cached_property
    def words(self) -> list[str]:
        return _WORD.findall(self.ending.lower())


def _length_collapse(subject: _Subject) -> str | None:
    lengths, length = [len(each) for each in subject.handoff.earlier], len(subject.output.text)
    if len(lengths) >= 2 and (usual := median(lengths)) >= 200 and length < min(usual / 5, min(lengths) / 2):
        return f"The output has {length:,} characters, and this step usually writes {usual:,.0f}."
    return None


def _repetition(subject: _Subject) -> str | None:
    if isinstance(items := subject.output.value, list) and len(items) >= 5 and isinstance(items[0], str | dict):
        # A list of labels may well agree throughout, so only what is longer than a label counts.
        same = all(item == items[0] for item in items) and " " in json.dumps(items[0])
        return f"All {len(items):,} items of the list are the same." if same else None
    tokens = [token for token in subject.ending.lower().split() if token[0].isalnum()]
    for last in (tokens, tokens[-24:]):
        phrases = Counter(zip(last, last[1:], last[2:], strict=False))
        if len(last) >= 12 and len(phrases) < 0.3 * (len(last) - 2):
            return f"The output goes round in a loop: “{headline(' '.join(phrases.most_common(1)[0][0]))}”."
    return None


def _low_information(subject: _Subject) -> str | None:
    text = subject.ending
    if len(text) >= 40 and len(set(text)) <= 4 and not re.search(r"\d", text):
        return "The output is a few characters, over and over."
    if subject.words and text == subject.output.text and _EMPTY_WORDS.issuperset(subject.words):
        return None if re.search(r"\d", text) else f"The output says nothing: “{headline(text)}”."
    return None


def _generic_text(subject: _Subject) -> str | None:
    content = [word for word in subject.words if word not in _EMPTY_WORDS]
    generic = [word for word in content if word in _GENERIC_WORDS]
    if len(set(generic)) >= 3 and len(generic) >= 0.3 * len(content) and not _SPECIFIC.search(subject.ending):
        return f"The output could be about anything: {len(generic)} of {len(content)} words are stock, and none a name."
    return None


def _wrong_structure(subject: _Subject) -> str | None:
    output = subject.output
    if output.json_fault:
        return f"The output begins as JSON and does not parse: {headline(output.json_fault)}."
    earlier = [Output(each).value for each in subject.handoff.earlier[-3:]]
    settled = len(earlier) >= 2 and None not in earlier
    if output.value is None and (subject.handoff.expects_json or settled):
        return "The output should be a JSON object or array, and is not."
    if settled and all(isinstance(each, dict) for each in earlier):
        usual = set.intersection(*map(_keys, earlier))
        if missing := sorted(usual - _keys(output.value)):
            return f"The output lacks {headline(', '.join(missing))}, which this step has always given."
    if not output.like_json and len(blocks(output.text)) % 2 == 0:
        return "A block of code is opened and never closed."
    return None


def _keys(value: object) -> set[str]:
    return set(value) if isinstance(value, dict) else set()


def _empty_fields(subject: _Subject) -> str | None:
    leaves = subject.output.leaves
    empty = sum(
        leaf.strip().lower() in _NO_VALUE if isinstance(leaf, str) else not isinstance(leaf, int | float)
        for leaf in leaves
    )
    if len(leaves) >= 2 and empty > 0.7 * len(leaves):
        return f"{empty:,} of the {len(leaves):,} fields have no value."
    return None


def _unfinished_reasoning(subject: _Subject) -> str | None:
    ending = subject.ending[-300:]
    if len(_SECOND_THOUGHT.findall(ending.lower())) >= 2:
        return "The output ends among second thoughts, with no conclusion."
    last_line = ending.rpartition("\n")[2]
    if subject.output.text.endswith(last_line) and stops_short(subject.ending):
        return f"The output stops short: “{headline(last_line[-60:])}”."
    return None


_MEASURES: dict[str, Callable[[_Subject], str | None]] = {
    "length_collapse": _length_collapse,
    "repetition": _repetition,
    "low_information": _low_information,
    "generic_text": _generic_text,
    "wrong_structure": _wrong_structure,
    "empty_fields": _empty_fields,
    "unfinished_reasoning": _unfinished_reasoning,
}


def in_output(output: Output, handoff: Handoff) -> Iterator[Finding]:
    subject = _Subject(output, handoff)
    for category, measure in _MEASURES.items():
        if message := measure(subject):
            yield warning("anomaly", category, message)


def in_tool_results(results: Sequence[ObservedCall]) -> Iterator[Finding]:
    """The eighth measure. Many commands print nothing when all is well, so an empty result is normal."""
    callers: dict[str, set[str]] = {}
    for result in (each for each in results if not each.failed):
        raw = result.output.encode(errors="replace")
        if len(raw) >= 16 and len(raw.translate(None, _CONTROL_BYTES)) < 0.8 * len(raw):
            yield _abnormal(f"{headline(result.call, 60) or 'A tool'} gave binary data where text was expected.")
        if len(raw) >= 80:
            callers.setdefault(result.output, set()).add(result.call)
    for output, calls in callers.items():
        if len(calls) >= 3:
            yield _abnormal(f"{len(calls)} different calls gave the very same result: “{headline(output)}”.")


def _abnormal(message: str) -> Finding:
    return warning("anomaly", "abnormal_tool_result", message)
