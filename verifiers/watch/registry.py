"""The three tiers of signatures, merged once, without duplicates, and compiled."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from argus.core.watch.signatures import Scope, Signature, Tier
from argus.verifiers.watch.files import bundled
from argus.verifiers.watch.patterns import PatternSet


class RegisteredSignature(NamedTuple):
    tier: Tier
    signature: Signature


class Registry:
    def __init__(self, tiers: Mapping[Tier, Sequence[Signature]] = {}, ignore: Collection[str] = ()) -> None:
        """Of two with the same id or pattern, the nearer tier's is kept: the community cannot redefine one of ours."""
        self.entries: list[RegisteredSignature] = []
        self._pattern_sets: dict[Scope, PatternSet] = {}
        seen: set[object] = set()
        every: dict[Tier, Sequence[Signature]] = {"bundled": bundled(), "private": (), "community": (), **tiers}
        for tier, signatures in every.items():
            for signature in signatures:
                names = {signature.id, (signature.scope, signature.pattern)}
                if seen.isdisjoint(names) and signature.id not in ignore and signature.category not in ignore:
                    self.entries.append(RegisteredSignature(tier, signature))
                seen |= names

    def of_scope(self, scope: Scope) -> list[Signature]:
        return [signature for _, signature in self.entries if signature.scope == scope]

    def matching(self, scope: Scope, text: str) -> list[Signature]:
        if scope not in self._pattern_sets:
            self._pattern_sets[scope] = PatternSet(self.of_scope(scope))
        return self._pattern_sets[scope](text)
