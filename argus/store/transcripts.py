"""Transcripts in the store, with the latest of each live session kept in memory."""

from collections import OrderedDict
from threading import Lock

from argus.core.session.transcript import Node, Transcript
from argus.core.values import Ref
from argus.store.content import Store

_SESSIONS_IN_MEMORY = 128


class Transcripts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: OrderedDict[Ref, Transcript] = OrderedDict()
        self._lock = Lock()

    def begin(self, transcript: Transcript) -> Ref:
        return self._store.save(Node(parent=None, checkpoint=transcript))

    def extend(self, node: Node) -> Ref:
        assert node.parent
        ref = self._store.save(node)
        self._keep(ref, self.load(node.parent).then(node, ref), instead_of=node.parent)
        return ref

    def load(self, head: Ref) -> Transcript:
        if kept := self._latest.get(head):
            return kept
        chain = [(head, self._store.load(head, Node))]
        while (transcript := chain[-1][1].checkpoint or self._latest.get(chain[-1][1].parent or "")) is None:
            parent = chain[-1][1].parent
            assert parent, "a chain begins with a checkpoint"
            chain.append((parent, self._store.load(parent, Node)))
        for ref, node in reversed(chain):
            transcript = transcript.then(node, ref)
        self._keep(head, transcript)
        return transcript

    def _keep(self, head: Ref, transcript: Transcript, instead_of: Ref = "") -> None:
        with self._lock:
            self._latest.pop(instead_of, None)
            self._latest[head] = transcript
            while len(self._latest) > _SESSIONS_IN_MEMORY:
                self._latest.popitem(last=False)
