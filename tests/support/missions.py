"""Mission states for testing the rules. Each is built by folding real events, as the workflow builds it."""

from datetime import UTC, datetime

from argus.core.budget import Amount
from argus.core.mission import events as e
from argus.core.mission.attempts import Changeset, Patch, Review, RunResult
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Baseline, ChangedTest, ChangedTests, Evidence, Finding, Inspection, Names
from argus.core.mission.fold import fold
from argus.core.mission.predecessor import Predecessor
from argus.core.mission.spec import MissionSpec, Policy
from argus.core.mission.state import Mission
from argus.core.models import ModelSettings
from argus.core.plan.graph import Plan, Task
from argus.core.session.proposals import Decide, GiveVerdict, Submit
from argus.core.workspace import Base, FileChange, SandboxSpec

NOW = datetime(2030, 1, 1, tzinfo=UTC)
BASE = Base(head="head", tree="base", dirty=False)
MODEL = ModelSettings(provider="openai-chat", name="scripted")
SUITE = Check(name="suite")
ONE_TASK = (Task(id="a", goal="Do a"),)
TWO_TASKS = (*ONE_TASK, Task(id="b", goal="Do b", needs=("a",)))
CRITICAL = Finding(category="skip", severity="critical", message="It skips a test.")
WARNING = Finding(category="odd", severity="warning", message="It looks odd.")


def after(mission, *events):
    for event in events:
        mission = fold(mission, event, NOW)
    return mission


def spec(*, contract=None, policy=None, **fields):
    """`contract` and `policy` are the fields that differ from the usual."""
    usual = {
        "id": "m1",
        "project": "p",
        "contract": Contract(**{"intent": "Fix it.", "checks": (SUITE,), **(contract or {})}),
        "sandbox_spec": SandboxSpec(mission="m1", repo="/repo", path="", user_home="/home"),
        "routes": {"engineer": (MODEL,)},
        "limits": Amount(tokens=1_000, cost_usd=1, seconds=60),
        "policy": Policy(**policy or {}),
    }
    return MissionSpec(**usual | fields)


def planned(tasks=ONE_TASK, *, at_base="fail", concurrency=1, **spec_fields):
    """A mission with a plan, in which no work has begun."""
    return after(
        Mission.begun(spec(**spec_fields), NOW),
        e.BaseCaptured(base=BASE),
        e.BaselineMeasured(baseline=Baseline(evidence=(evidence(at_base),))),
        e.PlanCompiled(plan=Plan(approach="Directly.", tasks=tasks, concurrency=concurrency)),
    )


def without_review(tasks=ONE_TASK):
    """As in an evaluation's arm that has no Reviewer."""
    return planned(tasks, ablation={"no_reviewer": True})


def predecessor(*, tree, delivered, commit=""):
    intents = ("First intent.", "Second intent.")
    return Predecessor(
        mission="m0", base=BASE, tree=tree, delivered=delivered, commit=commit, intents=intents, status="", reason=""
    )


def changeset(tree, *, paths=("stats.py",), lines=1, **fields):
    files = () if tree == BASE.tree else tuple(FileChange(path=path, status="modified") for path in paths)
    patch = Patch(ref="patch", files=files, file_count=len(files), added_lines=lines)
    return Changeset(**{"tree": tree, "step": patch, "whole": patch, **fields})


def evidence(outcome="pass", check="suite", **test_ids):
    names = {kind: Names.of(ids) for kind, ids in test_ids.items()}
    return Evidence(check=check, tree="t", outcome=outcome, summary="as run", **names)


def changed_test(*, outdated):
    return ChangedTests(first=(ChangedTest(path="test_a.py", change="changed", outdated=outdated),), total=1)


PROVEN = evidence(fixed=["test_mean"])


def submitted(mission, work="t1", *, conflicts=(), **submission):
    """Hands in work on the next task, or a revision if an attempt is being judged."""
    if not mission.attempt:
        mission = after(mission, e.AttemptStarted(task=mission.next_task.id))
    work = changeset(work) if isinstance(work, str) else work
    run_result = RunResult(tree=work.tree, submission=Submit(**{"summary": "Done.", **submission}))
    return after(
        mission, e.WorkLeft(attempt=mission.attempts_made, run_result=run_result, work=work, conflicts=conflicts)
    )


def inspected(mission, *results, **fields):
    inspection = Inspection(tree=mission.current.work.tree, evidence=results, **fields)
    return after(mission, e.WorkInspected(inspection=inspection))


def watched(mission, *findings, handoff="submission", step=None):
    return after(mission, e.HandoffWatched(step=step or mission.current.task.id, handoff=handoff, findings=findings))


def reviewed(mission, verdict="accept", **opinion):
    return after(
        mission,
        e.ReviewRouted(review=Review(independent=True, reasons=())),
        e.WorkReviewed(opinion=GiveVerdict(verdict=verdict, reason="So I judge.", **opinion)),
    )


def self_reviewed(mission):
    return after(mission, e.ReviewRouted(review=Review(independent=False, reasons=())))


def accepted(mission):
    task = mission.current.task.id
    return after(mission, e.VerdictReached(verdict="accept", reason=""), e.TaskSettled(task=task, outcome="success"))


def sent_back(mission):
    return after(mission, e.VerdictReached(verdict="revise", reason="Try again."))


def rolled_back(mission, reason="It is wrong."):
    return after(mission, e.VerdictReached(verdict="reject", reason=reason), e.RolledBack(retry_if="Pigs fly."))


def decided(mission, decision="persist", **fields):
    return after(mission, e.DecisionMade(decision=Decide(decision=decision, reason="Because.", **fields)))


def replanned(mission, tasks=ONE_TASK):
    return after(mission, e.PlanCompiled(plan=Plan(approach="Otherwise.", tasks=tasks)))


def ended(mission, status="failed"):
    return after(mission, e.MissionEnded(status=status, reason="It is over."))
