"""What a role's opening message is made from: the mission's typed state, and never another role's transcript."""

from typing import Self

from argus.core.authority.waits import ApprovalEvidence
from argus.core.mission.account import Account
from argus.core.mission.attempts import AcceptedTask, Attempt
from argus.core.mission.evidence import Names
from argus.core.mission.state import Mission
from argus.core.plan.progress import PlanProgress
from argus.core.session.proposals import Job
from argus.core.text import headline
from argus.core.values import Value

_TASKS_SHOWN = 15
_ROUTES_SHOWN = 8


class Brief(Value):
    mission: Mission
    job: Job
    approval_evidence: ApprovalEvidence | None = None
    account: Account = Account()
    """For a Reviewer."""
    other_tasks: Names = Names()
    """The plan's remaining tasks."""

    @classmethod
    def of(
        cls,
        mission: Mission,
        job: Job,
        attempt: Attempt | None = None,
        approval_evidence: ApprovalEvidence | None = None,
    ) -> Self:
        """Each brief is stored, and there is one for each task, so nothing in it may grow with the plan."""
        attempt = attempt or mission.attempt
        remaining = mission.progress.remaining if mission.progress and attempt and job == "work" else ()
        others = (
            headline(each.goal, 200) or each.title for each in remaining if attempt and each.id != attempt.task.id
        )
        account = Account.of([*mission.accepted, attempt.as_accepted]) if attempt and job == "review" else Account()
        return cls(
            mission=_bounded(mission).but(attempt=attempt),
            job=job,
            approval_evidence=approval_evidence,
            account=account.but(summary=""),
            other_tasks=Names.of(others),
        )


def _bounded(mission: Mission) -> Mission:
    playbook, plan = mission.spec.playbook, mission.plan
    earlier = map(_in_short, mission.accepted[-_TASKS_SHOWN:-1])
    unshown = (
        "attempt_states",
        "workspace_pool",
        "begun_steps",
        "best_attempt",
        "leases",
        "denials",
        "probes",
        "learned",
    )
    return mission.but(
        spec=mission.spec.but(playbook=playbook and playbook.but(tasks=())),
        progress=PlanProgress(plan=plan.but(tasks=())) if plan else None,
        accepted=(*earlier, *(_in_short(each).but(inspection=each.inspection) for each in mission.accepted[-1:])),
        rejected_routes=tuple(each for each in mission.rejected_routes if not each.overcome)[-_ROUTES_SHOWN:],
        **{name: Mission.model_fields[name].default for name in unshown},
    )


def _in_short(accepted: AcceptedTask) -> AcceptedTask:
    work = accepted.work
    return accepted.but(
        task=accepted.task.but(goal=headline(accepted.task.goal)),
        summary=headline(accepted.summary, 800),
        work=work.but(step=work.step.but(files=()), whole=work.whole.but(files=())),
        inspection=None,
        review=None,
    )
