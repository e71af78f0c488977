"""The few small files that go into an Engineer's brief whole. That saves a turn, and a weak model would not look."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from argus.activities.workspace.snapshots import Snapshots
from argus.core.mission.state import Mission
from argus.core.values import Tree

_MOST_FILES = 3
_MOST_BYTES = 6_000


async def named_files(snapshots: Snapshots, tree: Tree, paths: Iterable[str], mission: Mission) -> dict[str, str]:
    """The files whose names occur in the intent, the task or a failing test's name, less the tests themselves."""
    failing = (str(each.failing) for each in mission.baseline.evidence if not mission.contract.holds_out(each.check))
    said = _words(" ".join([mission.contract.intent, mission.current.task.goal, *failing]))
    wanted = said - {"test", "tests", "spec"}
    named = [path for path in paths if (name := _words(PurePosixPath(path).stem)) and name <= wanted]
    best = sorted(named, key=lambda path: -len(_words(path) & said))[:_MOST_FILES]
    return await contents(snapshots, tree, best, _MOST_BYTES)


async def contents(snapshots: Snapshots, tree: Tree, paths: Iterable[str], room: int) -> dict[str, str]:
    """Of the text files among these, those that fit in so many bytes."""
    files = {}
    for path in paths:
        content = await snapshots.read(tree, path)
        if content and len(content) <= room and b"\0" not in content:
            files[path], room = content.decode(errors="backslashreplace"), room - len(content)
    return files


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
