"""The steps of the watch: look at what a step hands over, and enter what the investigator proposes."""

from asyncio import to_thread
from collections.abc import Iterator
from functools import lru_cache

import structlog

from argus.activities.briefing import render
from argus.activities.runtime import Runtime, implements
from argus.activities.tools import spec
from argus.config.watch import WatchEntry
from argus.core import steps
from argus.core.conversation import UserMessage
from argus.core.errors import InputError
from argus.core.evidence import Finding
from argus.core.ledger import Ledger
from argus.core.proposals import Explain, tool_name
from argus.core.text import clip
from argus.core.transcript import Opening, Transcript
from argus.core.watch import Facts, HandoffKind, Sighting, WatchPolicy
from argus.core.watch_handoffs import Handover, Piece, pieces, weighed
from argus.core.watch_signatures import Book
from argus.core.work import Thread
from argus.store.signatures import Shelf
from argus.verifiers.watch import Unlearnable, Watch, candidate_from, entering
from argus.verifiers.watch.layers import MOST_FINDINGS

log = structlog.get_logger(__name__)

_MOST_DIFF_BYTES = 10_000_000
_MOST_EMBEDDED = 20
"""Of one handover's texts. The embedding model is a hundred times slower than the other layers."""
_SHOWN_CHARS = 4_000


@implements(steps.LOOK)
async def look(runtime: Runtime, request: steps.Look) -> steps.Seen:
    return await to_thread(_look, runtime, request)


@implements(steps.LEARN)
async def learn(runtime: Runtime, request: steps.Learn) -> steps.Learned:
    return await to_thread(_learn, runtime, request)


def _look(runtime: Runtime, request: steps.Look) -> steps.Seen:
    redact = runtime.credentials.redactor(request.site.mission)
    found = sorted(_findings(runtime, request), key=lambda each: each[1].severity != "critical")[:MOST_FINDINGS]
    found = [(piece, finding.but(message=redact(finding.message))) for piece, finding in found]
    by_kind: dict[HandoffKind, tuple[Finding, ...]] = {
        kind: tuple(finding for piece, finding in found if piece.handoff.kind == kind)
        for kind in request.handover.kinds
    }
    if not (request.may_ask and Sighting(findings=tuple(finding for _, finding in found)).unsure):
        return steps.Seen(findings=by_kind)
    piece = next(piece for piece, finding in found if Sighting(findings=(finding,)).unsure)
    text, kind = clip(redact(piece.text), _SHOWN_CHARS), piece.handoff.kind
    brief = render("investigate", purpose=redact(request.handover.purpose), text=text, findings=by_kind[kind])
    transcript = Transcript(
        opening=Opening(site=request.site, system=render("investigator"), tools=(spec(tool_name(Explain)),)),
        messages=(UserMessage(text=brief, pinned=True),),
        ledger=Ledger(tree=""),
    )
    thread = Thread(head=runtime.transcripts.begin(transcript))
    return steps.Seen(findings=by_kind, doubt=steps.Doubt(handoff=kind, text=text, thread=thread))


def _findings(runtime: Runtime, request: steps.Look) -> Iterator[tuple[Piece, Finding]]:
    handover, watch = request.handover, _watch_for(runtime, request)
    patch = runtime.store.get(handover.patch.readable) if handover.patch else b""
    diff = patch[:_MOST_DIFF_BYTES].decode(errors="replace")
    for number, piece in enumerate(pieces(handover, diff, _facts(runtime, handover))):
        for finding in watch.check(piece.handoff, embed=number < _MOST_EMBEDDED).findings:
            if kept := weighed(finding, piece, handover):
                yield piece, kept


def _facts(runtime: Runtime, handover: Handover) -> Facts | None:
    """A patch too large to list its files gets an independent review in any case."""
    patch = handover.patch
    if not (handover.transcript and patch and len(patch.files) == patch.file_count):
        return None
    ledger = runtime.transcripts.load(handover.transcript).ledger
    return Facts.of(ledger, (file.path for file in patch.files), verified=handover.verified)


def _learn(runtime: Runtime, request: steps.Learn) -> steps.Learned:
    project, mission = request.look.project, request.look.site.mission
    embedder = _watch_for(runtime, request.look).embedder
    try:
        new = candidate_from(request.proposal, request.output, project=project, source=mission, good=request.good)
        book = Shelf(runtime.store).revise(lambda book: entering(book, new, embedder))
    except Unlearnable as error:
        log.info("signature not learned", mission=mission, reason=str(error))
        return steps.Learned()
    own = (each for each in book.candidates if (each.project, each.state) == (project, "pending"))
    return steps.Learned(candidate=next((each.id for each in own if new.evidence[0] in each.evidence), ""))


def _watch_for(runtime: Runtime, request: steps.Look) -> Watch:
    return _watch(Shelf(runtime.store).book().approved(), request.project, request.policy)


@lru_cache(maxsize=16)
def _watch(book: Book, project: str, policy: WatchPolicy) -> Watch:
    settings = WatchEntry(**dict(policy))
    try:
        return Watch.of(book, project, settings)
    except InputError as error:
        log.warning("the watch goes without embeddings", reason=str(error))
        return Watch.of(book, project, settings.model_copy(update={"embeddings": False}))
