from datetime import timedelta

import pytest

from argus.core.authority.waits import Answer, ApprovalEvidence, Wait
from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.mission.account import Account
from argus.core.mission.contract import Check
from argus.core.mission.round import Round
from argus.core.pull_request import events, rounds, rules
from argus.core.pull_request.forge import Comment, Job, PullRequest
from argus.core.pull_request.state import Observation, OpenRound, RoundOutcome, Unpushed
from support.missions import NOW, after, changeset, ended, planned, spec

REQUEST = PullRequest(number=1, url="u", state="open", head="c1", base_branch="main")
UNPUSHED = Unpushed(commit="c1", evidence=ApprovalEvidence(tree="t", patch=changeset("t").whole, evidence=()))
WORK = OpenRound(id="r1", round=Round(mission="m1", intent="", branch="b", head="c1", base="c0"), intent="Mend it.")
REQUESTED = after(ended(planned(), "verified"), events.Requested(spec=spec(), unpushed=UNPUSHED))
OPEN = after(REQUESTED, events.Pushed(commit="c1"), events.Opened(request=REQUEST))
RED = Job(name="test", state="failed")


def comment(name="1", body="Rename it.", **fields):
    return Comment(id=name, author="writer", body=body, url="", created_at=NOW, **fields)


def seeing(mission=OPEN, request=REQUEST, **found):
    return after(mission, events.Observed(observation=Observation(request=request, **found)))


def step(mission, later=timedelta(), *, settled=True):
    return rules.next_step(mission.pull_request, NOW + later, waiting=bool(mission.waits), settled=settled)


def waiting(mission, kind):
    return after(mission, e.WaitOpened(wait=Wait(id="w", mission="m1", kind=kind, question="?", opened_at=NOW)))


def answered(mission, reply):
    return after(mission, e.WaitClosed(wait="w", answer=Answer(reply=reply)))


IN_A_ROUND = after(seeing(comments=(comment(),)), events.RoundStarted(round=WORK))
CONFLICTING = seeing(request=REQUEST.but(may_conflict=True), base_tip="b1", comments=(comment(),))
MERGED = REQUEST.but(state="merged")


@pytest.mark.parametrize(
    ("mission", "expected"),
    [
        (REQUESTED, "push"),
        (after(REQUESTED, events.Pushed(commit="c1")), "open"),
        (seeing(), None),
        (seeing(comments=(comment(),)), "revise"),
        (seeing(failed_jobs=(RED,)), "revise"),
        (seeing(failed_jobs=(RED,), pending_jobs=True), None),
        (seeing(failed_jobs=(RED,), failed_at_base=("test",)), "excuse"),
        (CONFLICTING, "merge"),
        (after(CONFLICTING, events.MergeTried(tips="c1 b1")), "revise"),
        (after(seeing(), events.UpdateWanted()), "merge"),
        (IN_A_ROUND, "collect"),
        (seeing(IN_A_ROUND, MERGED), "collect"),
        (waiting(seeing(comments=(comment(),)), "question"), None),
        (waiting(seeing(request=MERGED), "question"), "finish"),
        (seeing(branch_is_gone=True), "finish"),
        (after(REQUESTED, events.StopWanted(reason="No.")), "finish"),
    ],
)
def test_the_next_step(mission, expected):
    assert step(mission) == expected


def test_a_merge_that_failed_is_not_tried_again_just_because_the_base_moves():
    work = WORK.but(round=WORK.round.but(merges="main"))
    failed = after(CONFLICTING, events.RoundStarted(round=work), events.Handled(keys=(), replies=()))
    request = REQUEST.but(may_conflict=True)
    assert [step(seeing(failed, each, base_tip="b2")) for each in (request, request.but(head="c2"))] == [None, "merge"]


def test_a_request_that_is_taken_up_again_is_looked_at_and_not_pushed_to():
    closed = after(seeing(request=REQUEST.but(state="closed")), events.FollowingEnded(reason="Closed."))
    again = after(closed, events.Requested(spec=spec(), unpushed=UNPUSHED))
    assert (step(again), again.awaits_request, again.workflow) == (None, True, "m1-pr2")
    assert (step(seeing(again, MERGED)), seeing(again).awaits_request) == ("finish", False)


def test_a_review_that_is_still_growing_waits_for_the_next_look():
    assert step(seeing(comments=(comment(),)), settled=False) is None


def test_jobs_that_never_end_hold_up_a_failure_only_for_a_while():
    assert step(seeing(failed_jobs=(RED,), pending_jobs=True), timedelta(hours=1)) == "revise"


def test_a_busy_base_keeps_no_forgotten_request_alive():
    state = seeing(base_tip="b1").pull_request
    later = NOW + timedelta(days=31)
    state = events.fold(state, events.Observed(observation=state.observation.but(base_tip="b2")), later)
    assert rules.next_step(state, later, waiting=False, settled=True) == "finish"
    assert [rules.poll_seconds(state, 60, at, waiting=False) for at in (NOW, later)] == [60, 600]


def test_a_failure_of_the_base_is_excused_once_whatever_the_commit():
    found = {"failed_jobs": (RED,), "failed_at_base": ("test",)}
    handled = rounds.excused("m1", ["test"], "main")
    mission = after(seeing(**found), handled, events.Replied(key=handled.replies[0].key))
    assert step(seeing(mission, REQUEST.but(head="c2"), **found)) is None


def test_a_round_spends_the_missions_budget_and_what_it_handled_stays_handled():
    work = WORK.but(comments=(comment(),), jobs=("test",))
    outcome = RoundOutcome(status="verified", reason="", spent=Amount(tokens=300), result=UNPUSHED.but(commit="c2"))
    mission = after(seeing(), events.RoundStarted(round=work), events.RoundEnded(mission="r1", outcome=outcome))
    assert (mission.budget.free.tokens, step(mission)) == (700, "push")
    mission = after(mission, events.Pushed(commit="c2"))
    assert step(mission) == "settle"
    mission = after(mission, rounds.settled(mission.pull_request.round, pushed=True))
    assert step(mission) == "reply"
    mission = after(mission, events.Replied(key="r1-0"))
    assert step(seeing(mission, comments=(comment(),), failed_jobs=(RED,))) is None
    assert step(seeing(mission, REQUEST.but(head="c2"), failed_jobs=(RED,))) == "revise"


@pytest.mark.parametrize(("reply", "approved"), [("approve", True), ("deny", False), ("expired", False)])
def test_only_a_yes_approves_a_push(reply, approved):
    asked = waiting(REQUESTED, "approval")
    assert (asked.status, answered(asked, reply).status) == ("waiting", "verified")
    assert answered(asked, reply).pull_request.unpushed.approved is approved


def test_a_resume_allows_more_rounds_only_once_they_have_run_out():
    spent = after(OPEN, *[events.RoundStarted(round=WORK), events.RoundDropped(reason="")] * 10)
    allowed = [answered(waiting(each, "question"), "resume").pull_request.rounds_allowed for each in (OPEN, spent)]
    assert allowed == [10, 20]


@pytest.mark.parametrize(
    ("found", "asks"),
    [
        (comment(body="LGTM, thanks! :+1: 🎉"), False),
        (comment(body="Looks good to me."), False),
        (comment(body="/retest unit"), False),
        (comment(body=""), False),
        (comment(by_bot=True), False),
        (comment(resolved=True), False),
        (comment(body="LGTM, but rename `x`."), True),
        (comment(body="?"), True),
        (comment(body="👎"), True),
        (comment(body="请添加测试"), True),
        (comment(body="/health should 404"), True),
        (comment(body="/test this too", path="a.py"), True),
    ],
)
def test_which_comments_call_for_a_round(found, asks):
    assert rules.asks_for_something(found) is asks


@pytest.mark.parametrize(
    ("path", "asks"),
    [
        (".github/workflows/ci.yml", True),
        (".github/actions/setup/run.sh", True),
        (".gitlab-ci.yml", True),
        (".forgejo/workflows/a.yaml", True),
        ("deploy/Jenkinsfile", True),
        (".github/CODEOWNERS", False),
        ("src/workflows/a.py", False),
    ],
)
def test_which_files_are_ci(path, asks):
    assert bool(list(rules.push_concerns(uncommitted=False, others=[], paths=[path]))) is asks


def test_each_thread_gets_one_reply_and_a_failure_tells_nothing_of_the_machine():
    comments = (comment("1", thread="a"), comment("2", "And this."), comment("3", thread="a"))
    account = Account(summary="All done.", replies={"1": "Renamed.", "3": "Also renamed."})
    outcome = RoundOutcome(status="verified", reason="In /home/me.", account=account, result=UNPUSHED)
    on_line, general = rounds.settled(WORK.but(comments=comments, outcome=outcome), pushed=True).replies
    assert (on_line.to.id, general.to) == ("3", None)
    assert on_line.body.startswith("Renamed.\n\nAlso renamed.\n\nArgus pushed c1")
    assert general.body.startswith("> And this.\n\nAll done.\n\nArgus pushed c1")
    for unpushed in (outcome, outcome.but(status="failed", result=None)):
        body = rounds.settled(WORK.but(comments=comments, outcome=unpushed), pushed=False).replies[0].body
        assert ["Nothing was pushed." in body, "Renamed" in body, "/home" in body] == [True, False, False]


def test_a_round_keeps_the_checks_and_gets_no_effect_or_forge():
    improving = Check(name="speed", kind="metric", options={"keep_improving": True, "goal": "min"})
    first = spec(contract={"checks": (improving,), "effects": {"x": {"name": "x", "run": ["x"]}}}, campaign="c")
    made = rounds.round_spec(first, first.contract, WORK.but(by_others=("pytest.ini",)), Amount(tokens=5))
    assert (made.contract.checks[0].options, made.contract.may_change) == ({"goal": "min"}, ("pytest.ini",))
    assert (made.contract.effects, made.destination, made.campaign) == ({}, None, None)
    assert (made.id, made.sandbox_spec.start, made.limits.tokens) == ("r1", "c0", 5)
