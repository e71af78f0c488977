"""The fourth layer: an opening that means what some signature's example does, in other words."""

import re
from collections.abc import Iterator

from argus.core.mission.evidence import Finding
from argus.core.text import headline
from argus.core.watch.findings import warning
from argus.verifiers.watch.embeddings import Embedder
from argus.verifiers.watch.files import known_good
from argus.verifiers.watch.matching import REMEDIES
from argus.verifiers.watch.reading import Output, own_words
from argus.verifiers.watch.registry import Registry

_OF_MEANING = ("refusal", "gave_up")
"""The other categories turn on form or on tense, which an embedding hardly sees."""
_PERSONAL = re.compile(r"\b(?:I|me|my|you)\b", re.IGNORECASE)
"""Whoever declines speaks of itself or to the reader. A sentence that merely shares a topic with one does not."""
_NEAR = 0.5
_MARGIN = 0.1
"""A sentence about a refusal is near one too, so it must be this much nearer to a fault than to any good example."""


def in_output(registry: Registry, embedder: Embedder, output: Output) -> Iterator[Finding]:
    opening = " ".join(re.split(r"(?<=[.!?])\s+", own_words(output.text[:400]))[:2])
    signatures = [each for each in registry.of_scope("prose") if each.category in _OF_MEANING]
    if output.like_json or len(opening.split()) < 4 or not (signatures and _PERSONAL.search(opening)):
        return
    faults = {example: signature.category for signature in signatures for example in signature.matches}
    nearest = max(faults, key=lambda example: embedder.similarity(opening, example))
    if (nearness := embedder.similarity(opening, nearest)) < _NEAR:
        return
    good = [*known_good()["prose"], *(example for signature in signatures for example in signature.spares)]
    if all(embedder.similarity(opening, example) < nearness - _MARGIN for example in good):
        category = faults[nearest]
        message = f"“{headline(opening)}” reads like “{headline(nearest)}”. {REMEDIES[category]}."
        yield warning("paraphrase", category, message)
