import pytest

from argus.core.mission import events as e
from argus.core.mission.attempts import MissionResult
from argus.core.mission.commits import commits
from argus.core.plan.graph import Task
from support.missions import (
    accepted,
    after,
    planned,
    predecessor,
    submitted,
)


def commits_of(*trees, tasks_in_result=None, submission=None, **spec_fields):
    mission = planned(
        [Task(id=f"n{number}", goal=f"Do {number}\nWith care.") for number in range(len(trees))], **spec_fields
    )
    for tree in trees:
        mission = accepted(submitted(mission, tree, **submission or {}))
    result = MissionResult(status="verified", reason="", tasks=tasks_in_result or len(trees))
    return commits(after(mission, e.ResultReached(result=result)))


@pytest.mark.parametrize(
    ("trees", "options", "committed"),
    [
        (["t1", "t2"], {}, ["t1", "t2"]),
        (["base", "t1", "t1", "t2"], {}, ["t1", "t2"]),
        (["t1", "t2", "t1"], {}, ["t1", "t2", "t1"]),
        (["t1", "t2"], {"tasks_in_result": 1}, ["t1"]),
        (["t1"], {"predecessor": predecessor(tree="result", delivered="result")}, ["result", "t1"]),
        (["t1"], {"predecessor": predecessor(tree="draft", delivered="base")}, ["draft", "t1"]),
        (["draft"], {"predecessor": predecessor(tree="draft", delivered="result")}, ["result", "draft"]),
    ],
)
def test_each_change_up_to_the_result_is_one_commit(trees, options, committed):
    assert [each.tree for each in commits_of(*trees, **options)] == committed


def test_a_message_gives_the_task_the_summary_what_is_undone_and_the_mission():
    (commit,) = commits_of("t1", submission={"summary": "Fixed it.", "left_undone": ["The docs."]})
    assert commit.message == "Do 0\n\nFixed it.\n\nLeft undone: The docs.\n\nArgus-Mission: m1\n"


def test_a_follow_up_builds_on_the_earlier_commit_and_marks_a_draft_as_one():
    result, draft, _ = commits_of("t1", predecessor=predecessor(tree="draft", delivered="result", commit="c0"))
    assert (result.existing, draft.existing) == ("c0", "")
    assert draft.message == "Second intent.\n\nThe draft of an earlier mission.\n\nArgus-Mission: m0\n"


def test_a_message_closes_no_issue_mentions_nobody_and_names_no_folder_of_the_users():
    summary = "Fixes #3 for @someone, me@example.com. Ran /repo/.venv/bin/x in /home."
    (commit,) = commits_of("t1", submission={"summary": summary})
    assert (
        " ".join(commit.message.split("\n\n")[1].split())
        == "Fixes (#3) for `@someone`, me@example.com. Ran ./.venv/bin/x in ~."
    )
