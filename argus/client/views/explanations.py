"""Why a wait is asked, and what each answer leads to, for someone who has forgotten the mission."""

from typing import NamedTuple, assert_never

from argus.core.authority.effects import Effect
from argus.core.authority.waits import Reply, Wait
from argus.core.mission import verdicts
from argus.core.mission.state import Mission
from argus.core.plan.graph import FAILURE, SUCCESS, Task
from argus.core.text import count
from argus.core.units import format_seconds
from argus.core.values import Value

_STAYS = "It waits for as long as it takes."


class Option(Value):
    reply: Reply
    text: str = ""
    """For a question with choices: which of them."""
    consequence: str
    fails_mission: bool = False


class Explanation(NamedTuple):
    why: str
    options: tuple[Option, ...]
    if_unanswered: str


def explain(mission: Mission, wait: Wait) -> Explanation:
    match wait.kind:
        case "approval":
            return _approval(mission, wait)
        case "amendment":
            return _amendment(mission, wait)
        case "unknown_outcome":
            why = "An action that you approved was cut off, and Argus never runs one twice on a guess. Please look."
            happened = Option(reply="happened", consequence="It counts as done, and the mission goes on.")
            again = Option(reply="did_not_happen", consequence="It is run again.")
            return Explanation(why, (happened, again), _STAYS)
        case "budget":
            why = "The budget cannot pay for the next step, and only you can raise it. No work is lost."
            return _resumable(why, "It goes on from where it stopped, and may spend up to the new limits.")
        case "provider":
            why = "Its model cannot do the next step, and neither a retry nor a fallback has helped. No work is lost."
            return _resumable(why, "It reads its keys afresh and tries again, with another model if you name one.")
        case "question" if wait.choices is not None:
            return _question(mission, wait)
        case "question":
            return _resumable("It cannot go on by itself. No work is lost.", "It tries again from where it stopped.")
        case _:
            assert_never(wait.kind)


def declared_effect(mission: Mission, wait: Wait) -> Effect | None:
    """A mission that has ended asks only for a push, which an effect of the same name must not be taken for."""
    action = wait.approval_evidence and wait.approval_evidence.action
    return mission.contract.effects.get(action.effect) if action and not mission.ending else None


def _resumable(why: str, consequence: str) -> Explanation:
    return Explanation(why, (Option(reply="resume", consequence=consequence),), _STAYS)


def _either(why: str, approved: str, denied: str, *, fails: bool = False) -> Explanation:
    options = (
        Option(reply="approve", consequence=approved),
        Option(reply="deny", consequence=denied, fails_mission=fails),
    )
    return Explanation(why, options, "It is denied.")


def _approval(mission: Mission, wait: Wait) -> Explanation:
    without = "It does not run. The mission is told so, and goes on without it."
    if not wait.approval_evidence:
        why = (
            f"In the permission mode {mission.spec.policy.permission_mode}, a model's call like this needs your leave."
        )
        return _either(why, "It may run, inside the sandbox.", without)
    if mission.ending:
        in_round = mission.pull_request and mission.pull_request.round
        return _either(
            "A push publishes the branch, and this one holds something that you may not mean to publish.",
            "This commit is pushed, and its pull request goes on.",
            "Nothing is pushed. " + ("The pull request stays as it is." if in_round else "The branch stays with you."),
        )
    lease = format_seconds(mission.spec.policy.lease_seconds)
    runs = f"Exactly this runs, on this snapshot. The approval lasts {lease}, unless you say otherwise."
    if not (effect := declared_effect(mission, wait)):
        return _either("A model wants to call a tool of an MCP server, and that needs your approval.", runs, without)
    if effect.when == "accepted":
        why = "The work is accepted, and your contract has this effect run then, outside the sandbox."
        return _either(why, runs, "It does not run, nor does any effect after it. The branch stays.")
    if task := next((each.task for each in mission.open_attempts if each.task.effect == effect.name), None):
        then, fails = _after(mission, task, FAILURE)
        why = f"Your playbook has reached its task {task.id}, which acts outside the sandbox."
        return _either(why, runs, f"It does not run, so the task fails. {then}", fails=fails)
    return _either(
        "The Engineer asked for this effect of your contract, which acts outside the sandbox.", runs, without
    )


def _amendment(mission: Mission, wait: Wait) -> Explanation:
    these = "this file" if len(wait.paths) == 1 else f"these {count(len(wait.paths), 'file')}"
    is_sent_back = mission.attempt and verdicts.on_refusal(mission, wait.paths).verdict == "revise"
    return _either(
        f"The work passes only with its change to {these}, which the contract protects.",
        f"The work is accepted. It releases {these} and no other, for any change until this mission ends. "
        "Other missions, follow-ups too, must ask again.",
        f"The work goes back to the Engineer, who must do without changing {these}."
        if is_sent_back
        else "The attempt has no revision left, so it is rejected. If it was the last, the mission fails with a draft.",
    )


def _question(mission: Mission, wait: Wait) -> Explanation:
    asking = [each.task for each in mission.open_attempts if each.task.ask and each.task.outcomes == wait.choices]
    tasks = [task for task in asking if f"{wait.question}\n".startswith(f"{task.ask}\n")]
    if len(tasks) != 1:  # the wait does not name its task, so of two that ask the same, neither's routes are told
        options = (
            Option(reply="answer", text=each, consequence="The playbook's route for this answer is taken.")
            for each in wait.choices or ("",)
        )
        return Explanation("Your playbook asks this.", tuple(options), "Its task fails.")
    task = tasks[0]

    def option(choice: str) -> Option:
        then, fails = _after(mission, task, choice or SUCCESS)
        return Option(reply="answer", text=choice, consequence=then, fails_mission=fails)

    why, expired = f"Your playbook asks this in its task {task.id}.", _after(mission, task, FAILURE)[0]
    return Explanation(why, tuple(map(option, wait.choices or ("",))), f"The task fails. {expired}")


def _after(mission: Mission, task: Task, outcome: str) -> tuple[str, bool]:
    """Where the playbook's routes lead from this outcome, and whether that is to failure."""
    now, then = mission.planned, mission.planned.after(task.id, outcome)
    if then.failure:
        return "The mission fails, with no branch. What it has done is kept as a draft.", True
    if task.id not in then.settled:
        return f"It goes back to the task {task.routes[outcome].to}.", False
    if not then.remaining:
        return "No task is left, so the work is checked as it stands, and delivered if it passes.", False
    under_way = {each.id for each in now.ready}
    following = [each.id for each in then.ready if each.id not in under_way] or [each.id for each in then.remaining]
    return f"It goes on to {', '.join(following[:10])}.", False
