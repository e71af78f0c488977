"""The commits of a mission's branch."""

import re
import textwrap
from collections.abc import Iterator

from argus.core.markdown import without_closing_keywords
from argus.core.mission.attempts import AcceptedTask
from argus.core.mission.commit_style import styled
from argus.core.mission.predecessor import Predecessor
from argus.core.mission.state import Mission
from argus.core.text import headline, printable
from argus.core.workspace import Commit

TRAILER = "Argus-Mission"
_MENTION = re.compile(r"(?<![\w`/])@[\w-]+(?:[./][\w-]+)*")


def commits(mission: Mission) -> tuple[Commit, ...]:
    return tuple(each.but(message=mission.spec.sandbox_spec.without_paths(each.message)) for each in _commits(mission))


def _commits(mission: Mission) -> tuple[Commit, ...]:
    """What a follow-up took over, and then one for each task that leads up to the result and changed a file."""
    assert mission.result
    earlier, tasks, this_round = mission.spec.predecessor, mission.accepted[: mission.result.tasks], mission.spec.round
    if this_round and this_round.merges:
        subject = f"Merge branch '{this_round.merges}' into {this_round.branch}"
        return (Commit(tree=tasks[-1].work.tree, message=_message(subject, tasks[-1].summary, mission.id)),)
    chain = [*(_taken_over(earlier, mission) if earlier else ()), *(_of_task(each, mission) for each in tasks)]
    before = (mission.first_tree if this_round else mission.captured.tree, *(each.tree for each in chain))
    return tuple(each for each, tree in zip(chain, before, strict=False) if each.tree != tree)


def subject_of(accepted: AcceptedTask, mission: Mission) -> str:
    goal = accepted.task.goal.strip().partition("\n")[0]
    return styled(accepted.title.strip() or goal or accepted.task.title, mission.captured.subjects)


def _of_task(accepted: AcceptedTask, mission: Mission) -> Commit:
    undone = "".join(f"\nLeft undone: {headline(each, 300)}" for each in accepted.left_undone)
    message = _message(subject_of(accepted, mission), f"{accepted.summary}\n{undone}", mission.id)
    return Commit(tree=accepted.work.tree, message=message)


def _taken_over(earlier: Predecessor, mission: Mission) -> Iterator[Commit]:
    first, last = (styled(earlier.intents[at].partition("\n")[0], mission.captured.subjects) for at in (0, -1))
    message = _message(first, "The result of an earlier mission.", earlier.mission)
    yield Commit(tree=earlier.delivered, message=message, existing=earlier.commit)
    yield Commit(tree=earlier.tree, message=_message(last, "The draft of an earlier mission.", earlier.mission))


def _message(subject: str, body: str, mission: str) -> str:
    lines = without_closing_keywords(printable(body)).strip().splitlines()
    wrapped = (textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False) for line in lines)
    message = "\n\n".join(filter(None, [subject, "\n".join(wrapped), f"{TRAILER}: {mission}\n"]))
    return _MENTION.sub(r"`\g<0>`", message)
