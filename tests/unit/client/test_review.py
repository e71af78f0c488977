"""The review of a patch, and comments on it."""

import pytest

from argus.client.launch.comments import LineComment, intent_for
from argus.client.records import Records
from argus.client.views.attempts import RoundView
from argus.client.views.review import ReviewView
from argus.core.errors import InputError
from argus.core.mission.attempts import Changeset, Patch
from argus.core.mission.evidence import Adequacy, ChangedTest, ChangedTests, Finding, Names
from argus.system.home import Home
from support.missions import (
    NOW,
    accepted,
    decided,
    ended,
    evidence,
    inspected,
    planned,
    replanned,
    reviewed,
    rolled_back,
    submitted,
)


def patch_of(*paths):
    body = "@@ -1,2 +1,5 @@\n keep\n-old\n+x = 1\n+x = 12\n+twice\n+twice\n"
    return "".join(f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{body}" for path in paths).encode()


@pytest.fixture
def records(tmp_path):
    return Records(Home(tmp_path))


def work(records, *paths, tree="t1"):
    patch = Patch(ref=records.store.put(patch_of(*paths)), file_count=len(paths))
    return Changeset(tree=tree, step=patch, whole=patch)


def test_old_tests_come_first_and_then_new_ones_across_pages(records):
    sources = [f"src/contest{number:02}.py" for number in range(20)]
    old = ChangedTests(first=(ChangedTest(path="z/golden.txt", change="changed"),), total=1)
    mission = submitted(planned(), work(records, *sources, "web/a.spec.ts", "z/golden.txt"))
    mission = accepted(inspected(mission, evidence(), changed_tests=old))
    first, second = (ReviewView.of(records, mission, [], page) for page in (1, 2))
    assert [each.diff.path for each in first.files.items + second.files.items] == [
        "z/golden.txt",
        "web/a.spec.ts",
        *sources,
    ]
    assert [(each.role, each.page) for each in first.contents][:3] == [("old_test", 1), ("test", 1), ("source", 1)]
    assert first.contents[-1].page == 2


def test_remarks_findings_and_untested_lines_find_their_places(records):
    adequacy = Adequacy(
        tests="the suite", untested=Names.of(["a.py:3-4,5…", "ba.py:2"]), unnoticed=Names.of(["a.py:90"])
    )
    findings = tuple(
        Finding(category="odd", severity="warning", message=f"{path} is odd.") for path in ("ba.py", "c.py")
    )
    quotes = [("./a.py", "+x = 1"), ("a.py", "twice"), ("gone.py", "")]
    remarks = [{"path": path, "quote": quote, "text": "Hm."} for path, quote in quotes] + ["In general."]
    mission = submitted(planned(), work(records, "a.py", "ba.py"))
    mission = accepted(reviewed(inspected(mission, evidence(), adequacy=adequacy, findings=findings), remarks=remarks))
    view = ReviewView.of(records, mission, [], 1)

    a, b = ([(each.kind, each.line) for each in file.annotations] for file in view.files.items)
    assert a == [("remark", 2), ("remark", None), ("untested", 4), ("unnoticed", None)]
    assert b == [("finding", None), ("untested", 2)]
    assert (view.files.items[0].untested, view.elsewhere) == ({3, 4}, ("gone.py: Hm.", "In general.", "c.py is odd."))


def test_a_draft_is_shown_with_its_own_checks_and_not_the_last_attempts(records):
    mission, rounds = planned(), []
    for tree, failing in (("better", ["a"]), ("worse", ["a", "b"])):
        handed, found = work(records, "a.py", tree=tree), evidence("fail", failing=failing)
        mission = replanned(decided(rolled_back(inspected(submitted(mission, handed), found))))
        rounds.append(RoundView(at=NOW, tree=tree, patch=handed.step, evidence=(found,)))
    assert ReviewView.of(records, ended(mission), rounds, 1).checks[0].now.failing.total == 1


def test_a_comment_quotes_its_line_from_either_side():
    comments = [LineComment(path="a.py", line=2, side=side, text="Why?") for side in ("old", "new")]
    intent = intent_for("Address 1 review comment on: Fix it.\n\nMore.", patch_of("a.py"), comments, "")
    assert intent.startswith(
        "Address 2 review comments on: Fix it.\n\nComment 1, on a.py, removed line 2:\n> old\nWhy?"
    )
    assert "Comment 2, on a.py, line 2:\n> x = 1\nWhy?" in intent
    assert intent_for("Fix it.", b"", [], " Document it. ") == "Document it."


@pytest.mark.parametrize(
    ("comments", "cause"),
    [
        ([], "nothing to send"),
        ([("a.py", 9)], "no line 9"),
        ([("b.py", 1)], "of b.py"),
        ([("a.py", 1)] * 51, "at most"),
    ],
)
def test_comments_that_do_not_fit_the_patch_are_refused(comments, cause):
    with pytest.raises(InputError, match=cause):
        intent_for("Fix it.", patch_of("a.py"), [LineComment(path=p, line=n, text="Why?") for p, n in comments], " ")
