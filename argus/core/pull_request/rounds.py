"""A round's spec, and what is said on the forge once it is over."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from argus.core import markdown
from argus.core.budget import Amount
from argus.core.knowledge import Lesson, ProposedLesson
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import Names
from argus.core.mission.spec import MissionSpec
from argus.core.plan.compiler import compile_plan
from argus.core.plan.graph import Task
from argus.core.pull_request import events, rules
from argus.core.pull_request.forge import Comment
from argus.core.pull_request.state import OpenRound, Reply, RoundOutcome
from argus.core.text import headline

_LONGEST_REPLY = 3_000
_MOST_LESSONS = 20


def round_spec(spec: MissionSpec, agreed: Contract, work: OpenRound, limits: Amount) -> MissionSpec:
    """It is held to the checks that the mission met. No effect, lease or forge is open to it."""
    contract = agreed.releasing(work.by_others).but(
        intent=work.intent,
        objective="",
        added_constraints=(),
        checks=tuple(map(_met_once, agreed.goal_checks)),
        provisional=(),
        effects={},
    )
    merge = Task(id="merge", goal=work.intent)
    return spec.but(
        id=work.id,
        contract=contract,
        sandbox_spec=spec.sandbox_spec.but(mission=work.id, start=work.round.base),
        limits=limits,
        round=work.round,
        # Conflict markers break the checks, so a merge cannot be split into tasks.
        playbook=compile_plan("Finish the merge.", [merge]) if work.round.merges else None,
        grants=(),
        campaign=None,
        replay=None,
        predecessor=None,
        destination=None,
    )


def _met_once(check: Check) -> Check:
    """A metric that the mission went on improving would otherwise take all of the budget again."""
    return check.but(options={name: value for name, value in check.options.items() if name != "keep_improving"})


def settled(work: OpenRound, *, pushed: bool) -> events.Handled:
    """Each thread gets one reply, and the conversation one for all the rest."""
    assert work.outcome
    outcome, standing = work.outcome, _standing(work.outcome, pushed=pushed)
    in_general = outcome.account.answer or outcome.account.summary
    threads: dict[str, list[tuple[Comment, str]]] = {}
    for number, comment in enumerate(work.comments, 1):
        threads.setdefault(comment.thread, []).append((comment, outcome.account.replies.get(str(number), "")))
    if work.jobs or work.round.merges:
        threads.setdefault("", [])
    replies: list[Reply] = []
    for thread, said in threads.items():
        has_words = pushed or outcome.status == "answered"
        parts = [] if thread else [_occasion(work)]
        for comment, text in said:
            parts += [] if thread else [f"> {markdown.prose(comment.body, 160)}"]
            parts += [_words(text)] * has_words
        needs_more = not all(text for _, text in said) or (not thread and bool(work.jobs or work.round.merges))
        body = "\n\n".join(filter(None, [*parts, _words(in_general) if has_words and needs_more else "", standing]))
        replies.append(Reply(key=f"{work.id}-{len(replies)}", body=body, to=said[-1][0] if thread else None))
    keys = (*map(rules.comment_key, work.comments), *(rules.job_key(work.round.head, job) for job in work.jobs))
    return events.Handled(keys=keys, replies=tuple(replies))


def _words(text: str) -> str:
    return "\n".join(markdown.paragraphs(text, _LONGEST_REPLY))


def _occasion(work: OpenRound) -> str:
    if work.round.merges:
        return f"On merging {markdown.code(work.round.merges)} into this branch:"
    return f"On the failure of {_jobs(work.jobs)}:" if work.jobs else ""


def _jobs(names: Sequence[str]) -> str:
    return markdown.text(str(Names.of(names)))


def _standing(outcome: RoundOutcome, *, pushed: bool) -> str:
    """The reason for a failure may name things on the user's machine, so it stays there."""
    undone = "".join(f"\n- Not done: {markdown.prose(each, 300)}" for each in outcome.account.left_undone[:5])
    if outcome.result and pushed:
        return f"Argus pushed {outcome.result.commit[:10]}, which passes its checks and was reviewed.{undone}"
    if outcome.result:
        return "Argus has a change for this, and its user did not approve the push. Nothing was pushed."
    if outcome.status == "answered":
        return f"Argus changed nothing.{undone}"
    return f"Argus has no change for this that passes its checks and its review. Nothing was pushed.{undone}"


def excused(mission: str, jobs: Sequence[str], base_branch: str) -> events.Handled:
    body = f"CI fails on {markdown.code(base_branch)} too, so Argus leaves this alone: {_jobs(jobs)}."
    reply = Reply(key=f"{mission}-{_digest(jobs[0])}", body=body)
    return events.Handled(keys=tuple(map(rules.base_job_key, jobs)), replies=(reply,))


def lessons(mission: str, comments: Sequence[Comment]) -> Iterator[Lesson]:
    for each in comments[-_MOST_LESSONS:]:
        place = f" on {headline(each.path, 200)}" if each.path else ""
        yield Lesson(
            id=_digest(f"{mission}/{each.id}"),
            content=ProposedLesson(kind="fact", text=f"A maintainer's review{place}: {headline(each.body, 1_000)}"),
            mission=mission,
            evidence=f"{each.author} wrote it on work that was merged: {each.url}",
            proposed=True,
        )


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8]
