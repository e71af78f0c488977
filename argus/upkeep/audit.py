"""Checking a mission's record: its histories against today's code, and the store and journal against those."""

import asyncio
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from temporalio import worker as temporal
from temporalio.client import WorkflowHistory

from argus.client.records import Records
from argus.core.errors import InputError
from argus.core.mission.events import Batch, Envelope, MissionEnded, TurnTaken
from argus.core.session.transcript import Node
from argus.core.text import count, headline
from argus.core.values import Ref, Value, refs_in
from argus.core.version import WORKFLOW_VERSION
from argus.store import histories, pull_requests
from argus.store.content import REF, Store, StoreError
from argus.store.histories import Archive
from argus.store.journal import Journal, MissionEntry
from argus.store.payloads import converter
from argus.worker import WORKFLOWS, workflow_runner


class Audit(Value):
    mission: str
    ok: bool
    runs: int
    replayed: int
    """Runs of another workflow version are checked by hashes and events alone."""
    events: int
    objects: int
    problems: tuple[str, ...]


class _Manifest(Value):
    format: Literal[1] = 1
    archive: Archive
    events: tuple[Envelope, ...]


def audit(records: Records, name: str, *, export: Path | None = None) -> Audit:
    # The journal is read first: it never runs ahead of the histories, so they will hold all that it does.
    mission, store = records.entry(name).mission.id, records.store
    entry = records.journal.entry(mission)
    journaled = [envelope for _, envelope in records.journal.events(mission)]
    try:
        archive = store.recall(histories.archive_name(mission), Archive)
    except StoreError as error:
        return _unreadable(mission, error)
    if archive is None or pull_requests.workflows(store, mission):
        runs = tuple(histories.keep(store, history) for history in records.histories(mission))
        archive = Archive(mission=mission, runs=runs)
    result, reachable = _check(store, archive, journaled, entry)
    if export and result.ok:
        _export(store, _Manifest(archive=archive, events=tuple(journaled)), reachable, export)
    return result


def audit_bundle(file: Path) -> Audit:
    """Needs no server and no home."""
    with tempfile.TemporaryDirectory() as folder:
        store, altered = Store(Path(folder)), []
        try:
            with zipfile.ZipFile(file) as bundle:
                manifest = _Manifest.model_validate_json(bundle.read("manifest.json"))
                for name in filter(REF.fullmatch, bundle.namelist()):
                    altered += [f"The bundled content {name} has been altered."] * (
                        store.put(bundle.read(name)) != name
                    )
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{file} is not an audit bundle: {headline(str(error), 200)}") from None
        result, _ = _check(store, manifest.archive, manifest.events, None)
    return result.but(ok=result.ok and not altered, problems=(*altered, *result.problems))


async def replay(store: Store, runs: Sequence[WorkflowHistory], recorded: Sequence[Envelope]) -> list[str]:
    """Temporal's replayer does not look at activity inputs, so the events that the code emits are compared as well."""
    emitted: dict[tuple[str, int], Envelope] = {}
    replayer = temporal.Replayer(
        workflows=WORKFLOWS,
        workflow_runner=workflow_runner(),
        data_converter=converter(store),
        interceptors=[_event_recorder(emitted)],
    )
    problems = []
    for run in runs:
        if failure := (await replayer.replay_workflow(run, raise_on_replay_failure=False)).replay_failure:
            problems.append(f"{run.workflow_id} does not replay: {headline(str(failure), 300)}")
    for each in () if problems else recorded:
        from_outside = isinstance(each.event, MissionEnded) and each.event.reason == histories.TERMINATED
        if emitted.get((each.workflow, each.seq)) != each and not from_outside:
            problems.append(f"On replay, {_named(each)} comes out differently.")
    return problems


def _event_recorder(emitted: dict[tuple[str, int], Envelope]) -> temporal.Interceptor:
    class Outbound(temporal.WorkflowOutboundInterceptor):
        def start_activity(self, input: temporal.StartActivityInput) -> Any:  # noqa: A002
            batch: Batch = input.args[1]
            emitted.update({(each.workflow, each.seq): each for each in batch.envelopes})
            return super().start_activity(input)

    class Inbound(temporal.WorkflowInboundInterceptor):
        def init(self, outbound: temporal.WorkflowOutboundInterceptor) -> None:
            super().init(Outbound(outbound))

    class Recording(temporal.Interceptor):
        def workflow_interceptor_class(self, input: temporal.WorkflowInterceptorClassInput) -> type[Inbound]:  # noqa: A002
            return Inbound

    return Recording()


def _check(
    store: Store, archive: Archive, journaled: Sequence[Envelope], entry: MissionEntry | None
) -> tuple[Audit, set[Ref]]:
    try:
        runs = [histories.load(store, run) for run in archive.runs]
        recorded = histories.envelopes(store, archive.mission, runs)
    except StoreError as error:
        return _unreadable(archive.mission, error), set()
    reachable = store.reachable([archive.model_dump_json().encode()])
    replayed = [run for run in runs if histories.version(run) == WORKFLOW_VERSION]
    problems = [
        *_damage(store, reachable, recorded),
        *_disagreements(journaled, recorded, entry),
        *asyncio.run(
            replay(store, replayed, histories.envelopes(store, archive.mission, replayed) if replayed else [])
        ),
    ]
    result = Audit(
        mission=archive.mission,
        ok=not problems,
        runs=len(runs),
        replayed=len(replayed),
        events=len(recorded),
        objects=len(reachable),
        problems=tuple(dict.fromkeys(problems))[:50],
    )
    return result, reachable


def _damage(store: Store, reachable: set[Ref], recorded: Sequence[Envelope]) -> Iterator[str]:
    """Content that is there must match its hash, and content that an event or a transcript names must be there."""
    needed = reachable | {ref for each in recorded for ref in refs_in(each)}
    heads, seen = [each.event.head for each in recorded if isinstance(each.event, TurnTaken)], set()
    while heads:
        if (head := heads.pop()) not in seen:
            seen.add(head)
            with suppress(StoreError):  # reported below
                node = store.load(head, Node)
                needed.update(refs_in(node))
                heads += filter(None, [node.parent])
    for ref in sorted(needed):
        try:
            store.get(ref)
        except StoreError as error:
            yield str(error)


def _disagreements(
    journaled: Sequence[Envelope], recorded: Sequence[Envelope], entry: MissionEntry | None
) -> Iterator[str]:
    truth = {(each.workflow, each.seq): each for each in recorded}
    for each in journaled:
        if truth.get((each.workflow, each.seq)) != each:
            yield f"The journal's {_named(each)} is not what history records."
    if not any(isinstance(each.event, MissionEnded) for each in journaled) or (entry and entry.mission.is_followed):
        return
    if missing := len(recorded) - len(journaled):
        yield f"The journal lacks {count(missing, 'event')}. Delete it, and it is rebuilt."
    if entry and entry.mission.ending:
        with tempfile.TemporaryDirectory() as folder:
            fresh = Journal(Path(folder, "journal"))
            fresh.append(recorded)
            rebuilt = fresh.entry(entry.mission.id)
        if not rebuilt or (rebuilt.mission, rebuilt.tally.usage.tokens) != (entry.mission, entry.tally.usage.tokens):
            yield "What the journal shows of the mission does not follow from its events. Delete it, and it is rebuilt."


def _export(store: Store, manifest: _Manifest, refs: set[Ref], file: Path) -> None:
    try:
        with zipfile.ZipFile(file, "x", zipfile.ZIP_DEFLATED) as bundle:
            bundle.writestr("manifest.json", manifest.model_dump_json())
            for ref in sorted(refs):
                bundle.writestr(ref, store.get(ref))
    except OSError as error:
        raise InputError(f"The bundle {file} cannot be written: {error.strerror}.") from None


def _named(envelope: Envelope) -> str:
    return f"event {envelope.seq} of {envelope.workflow} ({envelope.event.kind})"


def _unreadable(mission: str, error: StoreError) -> Audit:
    return Audit(mission=mission, ok=False, runs=0, replayed=0, events=0, objects=0, problems=(str(error),))
