"""The signature set, version by version. As with knowledge, the loser of a race makes its change again on top."""

from collections.abc import Callable

from argus.core.watch.signatures import SignatureSet
from argus.store.content import Store

_PREFIX = "signatures"


class SignatureStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def signature_set(self) -> SignatureSet:
        return self._latest()[1]

    def revise(self, change: Callable[[SignatureSet], SignatureSet]) -> SignatureSet:
        """`change` may be called more than once, and so must do nothing but return the new set."""
        while True:
            version, signature_set = self._latest()
            revised = change(signature_set)
            if revised == signature_set or self._store.remember(f"{_PREFIX}/{version + 1}", revised) == revised:
                return revised

    def _latest(self) -> tuple[int, SignatureSet]:
        version = max((int(name.rpartition("/")[2]) for name in self._store.names(_PREFIX)), default=0)
        return version, self._store.recall(f"{_PREFIX}/{version}", SignatureSet) or SignatureSet()
