"""Two missions side by side, and the patch that leads from the one's result to the other's."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from argus.client.records import Records
from argus.client.views import CheckPair, ComparisonView, TaskPair
from argus.client.views.current import Viewer
from argus.core.errors import ArgusError, InputError
from argus.core.mission.state import Mission
from argus.core.plan.graph import SUCCESS
from argus.core.text import count, headline
from argus.core.values import Tree
from argus.system.git import Git, GitFailed, common_folder, format_of


def compare(records: Records, first: str, second: str) -> ComparisonView:
    entries = records.entry(first), records.entry(second)
    a, b = map(Viewer(records).view, entries)
    tasks = [dict(_tasks(entry.mission)) for entry in entries]
    checks = [{check.name: check.now for check in view.checks} for view in (a, b)]
    view = ComparisonView(
        a=a,
        b=b,
        tasks=tuple(TaskPair(id=name, a=tasks[0].get(name), b=tasks[1].get(name)) for name in tasks[0] | tasks[1]),
        checks=tuple(
            CheckPair(name=name, a=checks[0].get(name), b=checks[1].get(name)) for name in checks[0] | checks[1]
        ),
    )
    try:
        missions = [entry.mission for entry in entries]
        patch = patch_between(records, missions, *map(_result, missions))
    except ArgusError as error:
        return view.but(no_patch=str(error))
    return view.but(patch=patch.decode(errors="backslashreplace"))


def _tasks(mission: Mission) -> Iterator[tuple[str, str]]:
    """What came of each task, in a few words."""
    settled = mission.progress.settled if mission.progress else {}
    accepted, rejected = [each.task.id for each in mission.accepted], [each.task.id for each in mission.rejected_routes]
    planned = [task.id for task in mission.plan.tasks] if mission.plan else []
    for name in dict.fromkeys([*(each for each in (*accepted, *rejected) if each not in planned), *planned]):
        if name in settled:
            state = settled[name].outcome
        elif any(each.task.id == name for each in mission.open_attempts):
            state = "unfinished"
        else:
            state = SUCCESS if name in accepted else "rejected" if name in rejected else "not run"
        reused = name not in mission.begun_steps and state != "not run"
        remarks = ["reused"] * reused + [count(rejected.count(name), "rollback")] * (name in rejected)
        yield name, state + (f" ({', '.join(remarks)})" if remarks else "")


def _result(mission: Mission) -> Tree:
    if not mission.base:
        raise InputError(f"Mission {mission.id} has no snapshot.")
    return mission.work.tree if mission.work else mission.first_tree


def patch_between(records: Records, missions: Sequence[Mission], old: Tree, new: Tree) -> bytes:
    """The patch between two of these missions' snapshots. It is made in a temporary repository, so nothing is written
    to the user's.
    """
    if old == new:
        return b""
    with tempfile.TemporaryDirectory() as folder:
        git = Git.unconfigured(Path(folder)).using(GIT_DIR=folder)
        try:
            git.init_bare(format_of(old))
            alternates = []
            for mission in missions:
                packs = records.snapshots(mission)
                if not (source := packs.repository(mission.id)):
                    git.run("index-pack", "--stdin", stdin=packs.pack(mission.id))
                    source = common_folder(mission.spec.sandbox_spec.repo)
                alternates.append(os.fsencode(source / "objects") + b"\n")
            Path(folder, "objects/info/alternates").write_bytes(b"".join(alternates))
            return git.run("diff-tree", "-r", "--patch", "--binary", "--no-renames", old, new).stdout
        except GitFailed as error:
            raise ArgusError(f"The snapshots cannot be read: {headline(str(error), 200)}") from None
