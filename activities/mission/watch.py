"""The watch's activities: inspect what a step hands over, and store the signature that the investigator proposes."""

from asyncio import to_thread
from collections.abc import Iterator
from functools import lru_cache

import structlog

from argus.activities.mission.briefs import render
from argus.activities.runtime import Runtime, implements
from argus.activities.turn.tools import tool_spec
from argus.config.watch import WatchEntry
from argus.core import activities
from argus.core.errors import InputError
from argus.core.mission.attempts import Thread
from argus.core.mission.evidence import Finding
from argus.core.session.conversation import UserMessage
from argus.core.session.ledger import Ledger
from argus.core.session.proposals import Explain, tool_name
from argus.core.session.transcript import Opening, Transcript
from argus.core.text import clip
from argus.core.watch.findings import Facts, HandoffKind, WatchPolicy, WatchResult
from argus.core.watch.handoffs import HandoffPart, StepOutput, pieces, weighed
from argus.core.watch.signatures import SignatureSet
from argus.store.signatures import SignatureStore
from argus.verifiers.watch import Unlearnable, Watch, candidate_from, with_candidate
from argus.verifiers.watch.layers import MOST_FINDINGS

log = structlog.get_logger(__name__)

_MOST_DIFF_BYTES = 10_000_000
_MOST_EMBEDDED = 20
"""How many of one handoff's texts are embedded. The embedding model is a hundred times slower than the other layers."""
_SHOWN_CHARS = 4_000


@implements(activities.WATCH_HANDOFF)
async def watch_handoff(runtime: Runtime, request: activities.WatchHandoff) -> activities.HandoffFindings:
    return await to_thread(_look, runtime, request)


@implements(activities.LEARN_SIGNATURE)
async def learn_signature(runtime: Runtime, request: activities.LearnSignature) -> activities.LearnedSignature:
    return await to_thread(_learn, runtime, request)


def _look(runtime: Runtime, request: activities.WatchHandoff) -> activities.HandoffFindings:
    redact = runtime.credentials.redactor(request.sandbox_spec.mission)
    found = sorted(_findings(runtime, request), key=lambda each: each[1].severity != "critical")[:MOST_FINDINGS]
    found = [(piece, finding.but(message=redact(finding.message))) for piece, finding in found]
    by_kind: dict[HandoffKind, tuple[Finding, ...]] = {
        kind: tuple(finding for piece, finding in found if piece.handoff.kind == kind)
        for kind in request.step_output.kinds
    }
    if not (request.may_ask and WatchResult(findings=tuple(finding for _, finding in found)).unsure):
        return activities.HandoffFindings(findings=by_kind)
    piece = next(piece for piece, finding in found if WatchResult(findings=(finding,)).unsure)
    text, kind = clip(redact(piece.text), _SHOWN_CHARS), piece.handoff.kind
    brief = render("investigate", purpose=redact(request.step_output.purpose), text=text, findings=by_kind[kind])
    transcript = Transcript(
        opening=Opening(
            sandbox_spec=request.sandbox_spec, system=render("investigator"), tools=(tool_spec(tool_name(Explain)),)
        ),
        messages=(UserMessage(text=brief, pinned=True),),
        ledger=Ledger(tree=""),
    )
    thread = Thread(head=runtime.transcripts.begin(transcript))
    return activities.HandoffFindings(
        findings=by_kind, doubt=activities.UnsureFinding(handoff=kind, text=text, thread=thread)
    )


def _findings(runtime: Runtime, request: activities.WatchHandoff) -> Iterator[tuple[HandoffPart, Finding]]:
    step_output, watch = request.step_output, _watch_for(runtime, request)
    patch = runtime.store.get(step_output.patch.readable) if step_output.patch else b""
    diff = patch[:_MOST_DIFF_BYTES].decode(errors="replace")
    for number, piece in enumerate(pieces(step_output, diff, _facts(runtime, step_output))):
        for finding in watch.check(piece.handoff, embed=number < _MOST_EMBEDDED).findings:
            if kept := weighed(finding, piece, step_output):
                yield piece, kept


def _facts(runtime: Runtime, step_output: StepOutput) -> Facts | None:
    """A patch too large to list its files gets an independent review in any case."""
    patch = step_output.patch
    if not (step_output.transcript and patch and len(patch.files) == patch.file_count):
        return None
    ledger = runtime.transcripts.load(step_output.transcript).ledger
    return Facts.of(ledger, (file.path for file in patch.files), verified=step_output.verified)


def _learn(runtime: Runtime, request: activities.LearnSignature) -> activities.LearnedSignature:
    project, mission = request.look.project, request.look.sandbox_spec.mission
    embedder = _watch_for(runtime, request.look).embedder
    try:
        new = candidate_from(request.proposal, request.output, project=project, source=mission, good=request.good)
        signature_set = SignatureStore(runtime.store).revise(
            lambda signature_set: with_candidate(signature_set, new, embedder)
        )
    except Unlearnable as error:
        log.info("signature not learned", mission=mission, reason=str(error))
        return activities.LearnedSignature()
    pending = (each for each in signature_set.candidates if (each.project, each.state) == (project, "pending"))
    return activities.LearnedSignature(
        candidate=next((each.id for each in pending if new.evidence[0] in each.evidence), "")
    )


def _watch_for(runtime: Runtime, request: activities.WatchHandoff) -> Watch:
    return _watch(SignatureStore(runtime.store).signature_set().approved(), request.project, request.policy)


@lru_cache(maxsize=16)
def _watch(signature_set: SignatureSet, project: str, policy: WatchPolicy) -> Watch:
    settings = WatchEntry(**dict(policy))
    try:
        return Watch.of(signature_set, project, settings)
    except InputError as error:
        log.warning("the watch goes without embeddings", reason=str(error))
        return Watch.of(signature_set, project, settings.model_copy(update={"embeddings": False}))
