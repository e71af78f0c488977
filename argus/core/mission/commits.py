"""The commits of a mission's branch."""

from collections.abc import Iterator

from argus.core.mission.attempts import AcceptedTask
from argus.core.mission.predecessor import Predecessor
from argus.core.mission.state import Mission
from argus.core.text import headline, printable
from argus.core.workspace import Commit


def commits(mission: Mission) -> tuple[Commit, ...]:
    """What a follow-up took over, and then one for each task that leads up to the result and changed a file."""
    assert mission.result
    earlier = mission.spec.predecessor
    of_tasks = (_of_task(each, mission.id) for each in mission.accepted[: mission.result.tasks])
    chain = [*(_taken_over(earlier) if earlier else ()), *of_tasks]
    before = (mission.captured.tree, *(each.tree for each in chain))
    return tuple(each for each, tree in zip(chain, before, strict=False) if each.tree != tree)


def _of_task(accepted: AcceptedTask, mission: str) -> Commit:
    undone = "".join(f"\nLeft undone: {headline(each, 300)}" for each in accepted.left_undone)
    body = f"{printable(accepted.summary)}\n{undone}".rstrip()
    return Commit(tree=accepted.work.tree, message=f"{accepted.task.title}\n\n{body}\n\nArgus-Mission: {mission}\n")


def _taken_over(earlier: Predecessor) -> Iterator[Commit]:
    trailer = f"Argus-Mission: {earlier.mission}\n"
    message = f"{headline(earlier.intents[0], 72)}\n\nThe result of an earlier mission.\n\n{trailer}"
    yield Commit(tree=earlier.delivered, message=message, existing=earlier.commit)
    message = f"{headline(earlier.intents[-1], 72)}\n\nThe draft of an earlier mission.\n\n{trailer}"
    yield Commit(tree=earlier.tree, message=message)
