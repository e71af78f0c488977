"""A handoff goes through the layers, the cheapest first."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Self

from argus.config.watch import WatchEntry
from argus.core.mission.evidence import Finding
from argus.core.watch.findings import Handoff, HandoffKind, WatchResult
from argus.core.watch.signatures import SignatureSet
from argus.verifiers.watch import anomalies, claims, embeddings, matching, paraphrases
from argus.verifiers.watch.embeddings import Embedder
from argus.verifiers.watch.reading import Output
from argus.verifiers.watch.registry import Registry

MOST_FINDINGS = 20

_TERSE = frozenset({"low_information", "length_collapse"})
_LOOKS_AHEAD = frozenset({"unfinished", "unbacked_claim"})
_NORMAL: dict[HandoffKind, frozenset[str]] = {
    "contract": _TERSE | _LOOKS_AHEAD,
    "plan": _TERSE | _LOOKS_AHEAD,
    "output": frozenset(),
    "submission": frozenset({"low_information"}),
    "review": _TERSE,
}
"""What is no fault in each kind. Only an output's words are the work itself: the others may be brief."""


class Watch:
    def __init__(
        self, registry: Registry | None = None, embedder: Embedder | None = None, ignore: Collection[str] = ()
    ) -> None:
        self.registry, self.embedder = registry or Registry(), embedder
        self._ignore = frozenset(ignore)

    @classmethod
    def of(cls, signature_set: SignatureSet, project: str | None, settings: WatchEntry) -> Self:
        """As the operator has set it up. Keep it: its signatures are compiled on first use."""
        ignore = {name.strip().lower() for name in settings.ignore}
        embedder = None
        with suppress(embeddings.Unavailable):
            embedder = embeddings.find(settings)
        return cls(Registry(signature_set.tiers(project), ignore), embedder, ignore)

    def check(self, handoff: Handoff, *, embed: bool = True) -> WatchResult:
        """The same handoff always gives the same findings."""
        output = None if handoff.prose is None else Output(handoff.prose)
        normal = _NORMAL[handoff.kind] | self._ignore
        findings = [each for each in self._cheap_layers(handoff, output) if each.category not in normal]
        if output and embed and self.embedder and not (findings or handoff.diff):  # who made a change did not refuse
            near = paraphrases.in_output(self.registry, self.embedder, output)
            findings = [each for each in near if each.category not in normal]
        findings.sort(key=lambda finding: finding.severity != "critical")
        return WatchResult(findings=tuple(findings[:MOST_FINDINGS]))

    def _cheap_layers(self, handoff: Handoff, output: Output | None) -> Iterator[Finding]:
        yield from matching.in_diff(self.registry, handoff.diff)
        for result in handoff.tool_results:
            yield from matching.in_tool_result(self.registry, result)
        yield from anomalies.in_tool_results(handoff.tool_results)
        if output is None:
            return
        yield from matching.in_output(self.registry, output)
        if handoff.kind == "output":  # elsewhere a block of code is a quotation
            yield from matching.in_code_blocks(self.registry, output)
        yield from anomalies.in_output(output, handoff)
        if handoff.facts:
            yield from claims.unbacked(output.text, handoff.facts, handoff.diff)
