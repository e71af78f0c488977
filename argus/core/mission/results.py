"""The status of an accepted final snapshot. Where several apply, the weakest is reported."""

from collections.abc import Iterator
from typing import Literal

from argus.core.mission.account import Account
from argus.core.mission.attempts import AcceptedTask, MissionResult
from argus.core.mission.evidence import Evidence, Inspection
from argus.core.mission.state import Mission
from argus.core.text import count, headline

_MOST_ITEMS_NAMED = 5


def result_of(mission: Mission) -> MissionResult | None:
    """None if it would rest on a Reviewer's word, and there was no Reviewer."""
    last, tasks, account = mission.accepted[-1], len(mission.accepted), Account.of(mission.accepted)
    undone = _undone(account)
    if last.work.tree == mission.unchanged_tree:
        reason = f"The intent was a question, and an independent Reviewer accepted the answer. {undone}"
        return MissionResult(status="answered", reason=reason.strip(), tasks=tasks) if _reviewed(last) else None
    status, reason = _earned(mission, last)
    if status == "reviewed" and mission.spec.ablation.no_reviewer:
        return None
    return MissionResult(status="partial" if undone else status, reason=f"{undone} {reason}".strip(), tasks=tasks)


def checks_sentence(evidence: tuple[Evidence, ...]) -> str:
    """For checks that all count as passed."""
    if not evidence:
        return "There are no checks."
    if all(each.check in each.tolerated.first for each in evidence):
        return "The checks fail as they did at the base, and no worse."
    if tolerated := sum(each.tolerated.total for each in evidence):
        return f"The checks pass, apart from {count(tolerated, 'failure')} that the base has too."
    return "The checks pass."


def _earned(mission: Mission, last: AcceptedTask) -> tuple[Literal["verified", "reviewed"], str]:
    inspection = last.inspection
    assert inspection
    checks = checks_sentence(inspection.evidence)
    if inspection.changed_tests.outdated:
        return "reviewed", f"{checks} Old tests had to change, and an independent Reviewer accepted that."
    if voided := next((each for each in inspection.findings if each.voids_proof), None):
        return "reviewed", f"{checks} But in {voided.message} An independent Reviewer was told, and accepted."
    if proof := _proof(mission, inspection, reviewed=_reviewed(last)):
        return "verified", f"{checks} {proof}"
    apart = " None of them tells the result from the base." if inspection.evidence else ""
    return "reviewed", f"{checks}{apart} An independent Reviewer accepted."


def _proof(mission: Mission, inspection: Inspection, *, reviewed: bool) -> str:
    """A check or a test that a model wrote counts only with an independent accept."""
    contract = mission.contract
    if proofs := [
        each for each in inspection.evidence if each.fixed and (reviewed or not contract.by_model(each.check))
    ]:
        fixed = ("a held-out check" if contract.holds_out(each.check) else str(each.fixed) for each in proofs)
        return f"Failed at the base, passes now: {'; '.join(fixed)}."
    if reviewed and (proving := inspection.proof.proving):
        return f"The Reviewer accepted, and new tests fail on the base and pass now: {proving}."
    return ""


def _reviewed(task: AcceptedTask) -> bool:
    return bool(task.review and task.review.independent)


def _undone(account: Account) -> str:
    named = [headline(each, 300).rstrip(".") for each in account.left_undone[:_MOST_ITEMS_NAMED]]
    more = len(account.left_undone) - len(named)
    return f"Not done: {'; '.join(named)}{f'; and {more} more' if more else ''}." if named else ""


def effects_not_done(mission: Mission) -> Iterator[str]:
    """A sentence for each effect that the user would expect to have run, and that did not succeed."""
    for effect in mission.contract.effects.values() if mission.delivery else ():
        leases = [each for each in mission.leases.values() if each.action.effect == effect.name]
        outcomes = {result.outcome for each in leases for result in each.results}
        if "success" not in outcomes and (effect.when == "accepted" or any(each.runs for each in leases)):
            how = "may not have run" if "unknown" in outcomes else "failed" if outcomes else "did not run"
            yield f"The effect {effect.name} {how}."
