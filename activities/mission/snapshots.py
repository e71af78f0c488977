"""The activities that make, describe, merge, deliver and clear a mission's copies of the repository."""

from asyncio import to_thread
from tempfile import TemporaryFile

from argus.activities.runtime import Runtime, implements
from argus.activities.runtime.running import activity_key
from argus.activities.turn.models.programs import end_sessions
from argus.activities.workspace import Snapshots
from argus.core import activities
from argus.core.activities import Nothing
from argus.core.errors import InputError
from argus.core.mission.attempts import MOST_FILES_LISTED, Changeset, Patch
from argus.core.text import sendable
from argus.core.values import Ref, Tree
from argus.core.workspace import AdoptedBranch, Base, Delivery, SandboxSpec, Snapshot, Workspace
from argus.repository import branches
from argus.repository.paths import within
from argus.repository.snapshot_pack import inherited
from argus.store.snapshot_packs import SnapshotPacks
from argus.system.git import Git


@implements(activities.CAPTURE_BASE)
async def capture(runtime: Runtime, sandbox_spec: SandboxSpec) -> Base:
    return await runtime.workspaces(sandbox_spec).capture()


@implements(activities.INHERIT_BASE)
async def inherit(runtime: Runtime, request: activities.InheritBase) -> Base:
    packs, sandbox_spec = SnapshotPacks(runtime.home), request.sandbox_spec
    pack = await to_thread(inherited, packs, request.mission, sandbox_spec, request.base, request.trees)
    return await runtime.workspaces(sandbox_spec).capture(pack)


@implements(activities.ADOPT_BRANCH)
async def adopt_branch(runtime: Runtime, request: activities.AdoptBranch) -> AdoptedBranch:
    user, work = Git.of_user(request.sandbox_spec), request.round
    parents = (work.head, work.base) if work.merges else (work.head,)
    tree, conflicts = await to_thread(branches.merged_tree, user, *parents) if work.merges else (work.head, None)
    snapshot = await runtime.workspaces(request.sandbox_spec).adopt(tree)
    return AdoptedBranch(name=work.branch, parents=parents, start=tree, tree=snapshot, conflicts=tuple(conflicts or ()))


@implements(activities.OPEN_WORKSPACE)
async def open_workspace(runtime: Runtime, location: activities.WorkspaceLocation) -> Workspace:
    await runtime.workspaces(location.sandbox_spec).open(location.workspace, location.tree)
    return runtime.holding(location.workspace)


@implements(activities.INSTALL)
async def install(runtime: Runtime, location: activities.WorkspaceLocation) -> activities.Installed:
    installed = await runtime.workspaces(location.sandbox_spec).environments.install(location.tree, activity_key())
    return installed.but(report=runtime.redactor(location.sandbox_spec, location.tree)(installed.report))


@implements(activities.FINAL_SNAPSHOT)
async def final_snapshot(runtime: Runtime, location: activities.WorkspaceLocation) -> Snapshot:
    """Jobs are ended first, so that nothing writes after the snapshot that will be judged."""
    workspace = runtime.attach(location)
    await runtime.servers.close(workspace.folder)
    await workspace.sweep(activity_key())  # keyed, or a delayed retry would end the next session's commands
    return await workspace.snapshot()


@implements(activities.CLOSE_WORKSPACE)
async def close(runtime: Runtime, location: activities.WorkspaceLocation) -> Nothing:
    await runtime.servers.close(runtime.attach(location).folder)
    await runtime.workspaces(location.sandbox_spec).close(location.workspace)
    return Nothing()


@implements(activities.DESCRIBE_WORK)
async def describe(runtime: Runtime, request: activities.DescribeWork) -> Changeset:
    snapshots = runtime.workspaces(request.sandbox_spec).snapshots
    tree = await _with_reviewer_tests(snapshots, request)
    redactor, folder = (
        runtime.redactor(request.sandbox_spec, tree),
        runtime.home.missions / request.sandbox_spec.mission,
    )

    async def stored(since: Tree, *, binary: bool) -> tuple[Ref, bool]:
        with TemporaryFile(dir=folder) as exact, TemporaryFile(dir=folder) as file:
            await snapshots.write_patch(since, tree, exact, binary=binary)
            exact.seek(0)
            masked = await to_thread(redactor.copy_patch, exact, file)
            return await to_thread(runtime.store.put, file), masked

    async def patch(since: Tree, *, to_apply: bool) -> Patch:
        changes = await snapshots.changes(since, tree)
        has_binaries = to_apply and any(not (change.added_lines or change.removed_lines) for change in changes)
        ref, masked = await stored(since, binary=to_apply)
        return Patch(
            ref=ref,
            without_binaries=(await stored(since, binary=False))[0] if has_binaries else None,
            masked=masked,
            files=changes[:MOST_FILES_LISTED],
            file_count=len(changes),
            added_lines=sum(change.added_lines for change in changes),
            removed_lines=sum(change.removed_lines for change in changes),
        )

    whole = await patch(request.base.tree, to_apply=True)
    step = whole if request.previous == request.base.tree else await patch(request.previous, to_apply=False)
    unresolved = await snapshots.unresolved(tree, request.conflicts)
    return Changeset(tree=tree, step=step, whole=whole, notes=request.snapshot.notes, unresolved=unresolved)


async def _with_reviewer_tests(snapshots: Snapshots, request: activities.DescribeWork) -> Tree:
    tree, new = request.snapshot.tree, request.new_test
    if new and any(within(path, {new.path}) or within(new.path, {path}) for path in await snapshots.paths(tree)):
        raise InputError(f"{new.path} exists.")
    write = {test.path: sendable(test.content).encode() for test in (*request.with_tests, *filter(None, [new]))}
    remove = [test.path for test in request.without_tests]
    return await snapshots.graft(tree, paths=remove, write=write) if write or remove else tree


@implements(activities.MERGE)
async def merge(runtime: Runtime, request: activities.Merge) -> activities.Merged:
    snapshots, tree, conflicts = runtime.workspaces(request.sandbox_spec).snapshots, request.into, list[str]()
    for theirs in request.trees:
        tree, more = await snapshots.merge(request.start, tree, theirs, request.label)
        conflicts += more
    return activities.Merged(tree=tree, conflicts=tuple(dict.fromkeys(conflicts)))


@implements(activities.DELIVER)
async def deliver(runtime: Runtime, request: activities.Deliver) -> Delivery:
    return await runtime.workspaces(request.sandbox_spec).deliver(request)


@implements(activities.CLEAR_WORKSPACES)
async def clear(runtime: Runtime, sandbox_spec: SandboxSpec) -> Nothing:
    end_sessions(sandbox_spec.mission)
    await runtime.workspaces(sandbox_spec).close_all()
    return Nothing()
