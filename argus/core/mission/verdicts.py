"""From evidence to a verdict. A model's opinion can turn a pass into a fail here, and never the reverse."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from argus.core.mission.account import Account
from argus.core.mission.attempts import Attempt, Review, TestResult
from argus.core.mission.evidence import Evidence, Inspection
from argus.core.mission.state import Mission
from argus.core.session.proposals import GiveVerdict, ProposedTest, Verdict
from argus.core.text import count, headline

SMALL_DIFF_LINES = 80
SMALL_DIFF_FILES = 5
_RESOLVES = "it resolves a merge conflict"
_SENSITIVE = re.compile(
    r"(^|/)(\.github|\.gitlab-ci\.yml|\.ci|migrations?|Dockerfile|Makefile|setup\.(py|cfg)|pyproject\.toml"
    r"|package(-lock)?\.json|Cargo\.toml|go\.mod|requirements[^/]*\.txt|[^/]*\.lock)(/|$)"
    r"|auth(?!or)|authori[sz]|secur|crypt|password|secret|permission|payment|billing",
    re.IGNORECASE,
)


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    advice: bool = False


def before_checks(mission: Mission) -> Ruling | None:
    """What can be settled from the snapshot's id alone."""
    attempt = mission.current
    assert attempt.work
    if attempt.work.unresolved:
        return _send_back(mission, f"Markers of a merge conflict are still in: {', '.join(attempt.work.unresolved)}.")
    if attempt.task.defer_checks and not attempt.final:
        return Ruling("accept", "The plan defers its checks to a later task.")
    if attempt.work.tree == mission.tree and not (attempt.final or attempt.by_model or attempt.task.checks):
        return Ruling("accept", "It changed no file.")
    if attempt.final and attempt.work.tree in (mission.captured.tree, mission.unchanged_tree):
        return _without_a_change(mission)
    for route in mission.rejected_routes:
        terms = attempt.final, mission.contract.released, attempt.task.checks
        same_terms = (route.final, route.released, route.task.checks) == terms
        judged = route.evidence and not route.by_the_watch
        if judged and route.work and route.work.tree == attempt.work.tree and same_terms:
            return Ruling("reject", f"The patch is identical to that of attempt {route.attempt}. {route.reason}")
    return None


def on_evidence(mission: Mission, inspection: Inspection) -> Ruling | None:
    """A ruling against the work, or None if the verifiers have nothing against it."""
    found = objections(mission, mission.current, inspection)
    return _send_back(mission, " ".join(found)) if found else None


def objections(mission: Mission, attempt: Attempt, inspection: Inspection) -> list[str]:
    """In mid-plan, a check that failed at the base is no objection."""
    task_checks = {check.name for check in attempt.task.checks}
    found = [finding.message for finding in inspection.findings if finding.severity == "critical"]
    for each in inspection.evidence:
        if each.broken and each.outcome == "fail":
            found.append(_regression(mission, each))
        elif each.outcome != "pass" and (attempt.final or each.check in task_checks or _worse(mission, each)):
            found.append(_shortfall(mission, each))
    return found


def on_refusal(mission: Mission, paths: Sequence[str]) -> Ruling:
    listed = headline(", ".join(paths), 1_000)
    return _send_back(
        mission,
        f"The user did not release {listed}. Restore what was protected there, and meet the intent without that "
        "change, or say in `left_undone` why it cannot be met.",
    )


def on_findings(mission: Mission, so_far: Ruling | None) -> Ruling | None:
    """The watch can hold up work that would pass, and never helps work that would not. None calls for review."""
    if so_far and so_far.verdict != "accept":
        return so_far
    if not (critical := [note for note in mission.suspicions if note.finding.severity == "critical"]):
        return None if mission.suspicions or mission.current.conflicts else so_far
    reason = " ".join(["The watch:", *(note.finding.message for note in critical[:5])])
    beyond_mending = not mission.current.reports and any(note.occasion == "output" for note in critical)
    return Ruling("reject", reason) if beyond_mending else _send_back(mission, reason)


def on_untested_lines(mission: Mission) -> Ruling | None:
    """Send work back for its untested lines, once in a mission, and only if that cannot cost it its result."""
    attempt, budget = mission.current, mission.budget
    adequacy = attempt.inspection.adequacy if attempt.inspection else None
    if not (adequacy and adequacy.untested) or mission.untested_lines_shown or attempt.review:
        return None
    is_own_engineer = attempt.task.goal and not (attempt.task.each or mission.spec.runner_for(attempt.task))
    can_afford = not budget.limits.lacks(budget.spent + budget.spent) and mission.spec.policy.max_revisions
    if not (is_own_engineer and can_afford) or mission.is_compact("engineer", attempt.task):
        return None
    advice = "Add tests for them, take out what is not needed, or say in your summary why they have none."
    return Ruling("revise", f"The checks pass. {adequacy.sentences[0]} {advice}", advice=True)


def on_opinion(mission: Mission, opinion: GiveVerdict) -> Ruling:
    """A test of the Reviewer's that fails outweighs its own accept."""
    result = mission.current.review.test_result if mission.current.review else None
    tried = f" {reviewer_test_sentence(opinion.test, result)}" if opinion.test and result else ""
    reason = f"The Reviewer: {opinion.reason}{tried}"
    if opinion.verdict == "revise" or (opinion.verdict == "accept" and result == "failed"):
        return _send_back(mission, reason)
    return Ruling(opinion.verdict, reason)


def reviewer_test_sentence(test: ProposedTest, result: TestResult) -> str:
    said = {
        "failed": "fails on the work, and must pass from now on",
        "passed": "does not make the checks fail, so it shows nothing",
        "not_run": "was not run, because that file exists",
    }
    return f"The Reviewer's test {test.path} {said[result]}."


def route_review(mission: Mission) -> Review:
    """Final work is always read by an independent Reviewer. This chooses how deeply, and says why."""
    if mission.spec.ablation.no_reviewer:
        return Review(independent=False, reasons=("review is switched off",))
    watched = ("the watch has findings",) if mission.suspicions else ()
    if mission.current.disputes and mission.tests_for(mission.current):
        return Review(independent=True, reasons=("the Engineer disputes a Reviewer's test", *watched))
    if mission.current.conflicts and not mission.current.inspection:
        return Review(independent=True, reasons=(_RESOLVES, *watched))
    if watched and not (mission.current.inspection and (mission.current.by_model or mission.current.final)):
        return Review(independent=True, reasons=watched)
    if not (mission.current.by_model or mission.current.final):
        return Review(independent=False, reasons=("the command is the user's own, and the whole is judged later",))
    if reasons := (*_doubts(mission, mission.current), *watched):
        return Review(independent=True, reasons=reasons)
    plain = "the change is small, nothing is suspect, and"
    if not mission.current.final:
        return Review(independent=False, reasons=(f"{plain} the whole is reviewed later",))
    return Review(independent=True, with_tools=False, reasons=(f"{plain} the user's checks tell it from the base",))


def retry_condition(attempt: Attempt) -> str:
    """What would justify trying a rejected route again, unless the Manager has something better to say."""
    if not attempt.by_model:
        return "What made it fail is mended."
    if attempt.submission is None:
        return "The obstacle that the Engineer stalled on is understood."
    if attempt.submission.left_undone and not attempt.inspection:
        return "What blocked the Engineer is out of the way."
    if attempt.review and attempt.review.opinion:
        return "The Reviewer's objection is answered."
    if attempt.inspection and any(each.broken for each in attempt.inspection.evidence):
        return "There is a way to make this change that keeps what it broke working."
    return "There is a new explanation of why the checks were not met."


def _without_a_change(mission: Mission) -> Ruling | None:
    """Rule on final work that changed nothing. An answer goes on to the checks, and an obstacle to the Manager."""
    account = Account.of([*mission.accepted, mission.current.as_accepted])
    if account.answer and mission.current.work and mission.current.work.tree == mission.unchanged_tree:
        return None
    if account.left_undone:
        return Ruling("reject", f"The Engineer is blocked: {headline(' '.join(account.left_undone), 2_000)}")
    return _send_back(
        mission,
        "Nothing has changed. If the intent is a question, give the `answer`. "
        "If something keeps you from the work, name it in `left_undone`.",
    )


def _send_back(mission: Mission, reason: str) -> Ruling:
    revisions = mission.current.revisions
    if not mission.current.by_model:
        return Ruling("reject", reason)
    if revisions < mission.spec.policy.max_revisions:
        return Ruling("revise", reason)
    return Ruling("reject", f"{reason} That is after {count(revisions, 'revision')}.")


def _worse(mission: Mission, evidence: Evidence) -> bool:
    """In mid-plan a check may fail as it did at the base, but one that ran there must still run to its end."""
    at_base = {each.check: each.outcome for each in mission.baseline.evidence}
    return evidence.outcome == "inconclusive" != at_base.get(evidence.check)


def _regression(mission: Mission, evidence: Evidence) -> str:
    if mission.contract.holds_out(evidence.check):
        return "It broke something that a held-out check tests."
    return f"It broke what passed at the base: {evidence.broken}."


def _shortfall(mission: Mission, evidence: Evidence) -> str:
    if mission.contract.holds_out(evidence.check):
        return "A held-out check does not pass."
    itself = evidence.failing.first == (evidence.check,)
    failing = f" Still failing: {evidence.failing}." if evidence.failing and not itself else ""
    return f"`{headline(evidence.check, 120)}` does not pass ({evidence.summary}).{failing}"


def _doubts(mission: Mission, attempt: Attempt) -> Iterator[str]:
    assert attempt.work
    assert attempt.inspection
    patch, evidence = attempt.work.whole if attempt.final else attempt.work.step, attempt.inspection.evidence
    lines = patch.added_lines + patch.removed_lines
    sensitive = [file.path for file in patch.files if _SENSITIVE.search(file.path)]
    proven = any(each.fixed and not mission.contract.by_model(each.check) for each in evidence)
    account = Account.of([*mission.accepted, attempt.as_accepted])
    rules: dict[str, object] = {
        "the operator asked for it": mission.spec.policy.review == "always",
        "a routing rule asks for it": any(rule.always_review for rule in mission.allocation.rules),
        "none of the user's checks tells the result from the base": attempt.final and not proven,
        "the contract has constraints that no check covers": attempt.final and mission.contract.constraints,
        "the operator has steered the mission": attempt.final and mission.guidance,
        f"the diff is large: {count(lines, 'line')} in {count(patch.file_count, 'file')}": (
            lines > SMALL_DIFF_LINES or patch.file_count > SMALL_DIFF_FILES
        ),
        f"it touches sensitive paths: {', '.join(sensitive[:5])}": sensitive,
        "the operator released protected files": mission.contract.may_change,
        "the contract declares effects": mission.contract.effects,
        _RESOLVES: attempt.conflicts,
        "an outside runner made it": attempt.by_model and mission.spec.runner_for(attempt.task),
        "compact prompts ask the Engineer for no review of its own": (
            attempt.by_model and mission.is_compact("engineer", attempt.task)
        ),
        "old tests changed": attempt.final and (attempt.inspection.changed_tests or attempt.inspection.needs_release),
        "it follows up an earlier mission": attempt.final and (mission.spec.predecessor or mission.spec.round),
        "it gives an answer": attempt.final and account.answer,
        "part of the work is left undone": attempt.final and account.left_undone,
        "there are findings": attempt.inspection.findings,
        "some tests were flaky": any(each.flaky for each in evidence),
        "earlier work was rejected or sent back": mission.rejected_routes or attempt.revisions,
        "it proposes lessons": attempt.submission and attempt.submission.lessons,
    }
    return (reason for reason, applies in rules.items() if applies)
