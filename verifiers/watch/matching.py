"""The first layer: signatures, each held against the part of a handoff that is its scope.

A critical finding sends work back. So wherever a match may be only a mention or a sample, it is a warning.
"""

from collections.abc import Iterator
from itertools import islice

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.core.watch.findings import ObservedCall
from argus.core.watch.signatures import Category, Signature
from argus.verifiers.watch.diffs import Addition, read_diff
from argus.verifiers.watch.patterns import first_match, spans
from argus.verifiers.watch.reading import Output, blocks, own_words, tidy
from argus.verifiers.watch.registry import Registry

REMEDIES: dict[Category, str] = {
    "refusal": "Do the work, or say exactly what prevents it",
    "gave_up": "Finish the work, or say exactly what is missing",
    "placeholder": "Put the real value in its place",
    "empty": "Give the result, or say why there is none",
    "truncated": "Give the whole of it",
    "broken_json": "Give one whole, valid document",
    "leaked_error": "Deal with the error, and give the result",
    "leaked_markup": "Give the content alone",
    "filler": "Say something specific",
    "unfinished": "Finish the work before handing it over",
    "fabricated": "Use real data, or say that there is none",
    "stub": "Write the real code",
    "elided_code": "Write the code out in full",
    "swallowed_error": "Handle the error, or let it rise",
    "weakened_check": "Let the check do its job",
    "tool_failure": "Do not rely on this result",
}

_MOST_MOVED_MATCHES = 50
_SHORTEST_FIELD = 8
# A field may well be `N/A`, or an excerpt that stops short.
_NORMAL_IN_A_FIELD = ("empty", "truncated")


def in_output(registry: Registry, output: Output) -> Iterator[Finding]:
    if not output.like_json:
        yield from (_finding(each, text) for each, text in _in_prose(registry, output.text))
        return
    for signature in registry.matching("json", output.text):
        if output.json_fault or signature.category != "broken_json":
            yield _finding(signature, output.text, sure=output.cut or not output.json_fault)
    yield from _in_fields(registry, output)


def in_code_blocks(registry: Registry, output: Output) -> Iterator[Finding]:
    if code := "\n".join(blocks(output.text)[1::2]):
        found = (each for each in registry.matching("diff", code) if each.category != "leaked_markup")
        yield from (_finding(each, code, "A block of code", sure=False) for each in found)


def in_tool_result(registry: Registry, result: ObservedCall) -> Iterator[Finding]:
    if result.failed or not (output := Output(result.output)).text:
        return
    found = registry.matching("tool", output.text)
    if output.value:
        found += [each for each in registry.matching("json", output.text) if each.category == "leaked_error"]
    yield from (_finding(each, output.text, headline(result.call, 60), sure=False) for each in found)


def in_diff(registry: Registry, diff: str) -> Iterator[Finding]:
    additions, removed = read_diff(tidy(diff))
    for addition in (each for each in additions if not each.is_document):
        text = "\n".join(addition.lines)
        # Several signatures may know one fault. It is reported once, by the most severe of them.
        found: dict[tuple[int, str], Finding] = {}
        for signature in sorted(registry.matching("diff", text), key=lambda each: each.severity != "critical"):
            for line, finding in islice(_newly_added(signature, addition, text.encode(), removed), 1):
                found.setdefault((line, signature.category), finding)
        yield from found.values()


def _newly_added(
    signature: Signature, addition: Addition, text: bytes, removed: set[str]
) -> Iterator[tuple[int, Finding]]:
    """Code that was only moved or indented is not this change's doing."""
    for start, end in islice(spans(signature.pattern, text), _MOST_MOVED_MATCHES):
        start = end - len(text[start:end].lstrip())
        first, last = text.count(b"\n", 0, start), text.count(b"\n", 0, end)
        if not all(line.strip() in removed for line in addition.lines[first : last + 1]):
            in_a_string = any(text.count(quote, 0, start) % 2 for quote in (b'"""', b"'''", b"`"))
            place = f"{headline(addition.path, 200)}:{addition.numbers[first]}"
            sure = not (in_a_string or addition.may_hold_samples)
            yield first, _finding_for(signature, text[start:end].decode(errors="replace"), place, sure=sure)


def _in_prose(registry: Registry, text: str) -> list[tuple[Signature, str]]:
    if not (suspects := registry.matching("prose", text)):
        return []  # the usual case, which need not pay for finding the quotations
    own = own_words(text)
    return [(signature, own) for signature in registry.matching("prose", own) if signature in suspects]


def _in_fields(registry: Registry, output: Output) -> Iterator[Finding]:
    """A field's text may be data, such as one message of many, unless it is most of the document."""
    seen = set()
    for field in dict.fromkeys(each for each in output.leaves if isinstance(each, str)):
        if len(field) < _SHORTEST_FIELD and not field.isupper():
            continue
        for signature, text in _in_prose(registry, tidy(field)):
            if signature.id not in seen and signature.category not in _NORMAL_IN_A_FIELD:
                seen.add(signature.id)
                yield _finding(signature, text, "A field of the JSON", sure=2 * len(field) > len(output.text))


def _finding(signature: Signature, text: str, place: str = "", *, sure: bool = True) -> Finding:
    return _finding_for(signature, first_match(signature.pattern, text) or "", place, sure=sure)


def _finding_for(signature: Signature, matched: str, place: str, *, sure: bool) -> Finding:
    where = f"{place}: " if place else ""
    quote = f": “{headline(matched)}”" if matched.strip() else ""
    return Finding(
        layer="signature",
        category=signature.category,
        severity=signature.severity if sure else "warning",
        message=f"{where}{signature.message}{quote}. {REMEDIES[signature.category]}. [{signature.id}]",
    )
