"""Missions, waits and leases in plain text."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import TYPE_CHECKING

from argus.cli.text import columns
from argus.cli.text.columns import table
from argus.core.text import clip, headline
from argus.core.units import format_seconds

if TYPE_CHECKING:
    from argus.client.views import CheckView, FindingView, LeaseView, LogLine, MissionView, UsageView, WaitView

_MOST_LISTED = 10


def spend(usage: UsageView) -> str:
    return columns.spend(usage.input_tokens + usage.output_tokens, usage.cost_usd)


def line(entry: LogLine) -> str:
    return f"{entry.at.astimezone():%H:%M:%S} {entry.text}"


def mission(view: MissionView) -> str:
    facts = {
        "Intent": headline(view.intent, 300),
        "Objective": headline(view.objective, 300),
        "Repository": view.repo,
        "Replay of": f"{view.replay_of.mission}, from {view.replay_of.step}" if view.replay_of else "",
        "Follows": view.follows or "",
        "Builds on": view.round_of or "",
        "Issue": view.issue or "",
        "Rounds": ", ".join(view.rounds),
        "Stage": "" if view.ended_at else view.stage + (f", task {view.task}" if view.task else ""),
        "Doing": headline(view.activity, 200) if view.status == "running" else "",
        "Model": str(view.model_trouble or ""),
        "Sleeps until": f"{view.sleeps_until.astimezone():%a %Y-%m-%d %H:%M %Z}" if view.sleeps_until else "",
        "Accepted": ", ".join(view.accepted_tasks),
    }
    rows = [(name, text) for name, text in facts.items() if text]
    rows += [("Check", text) for text in _checks(view.checks)]
    rows += [("Rejected", f"{route.task}: {headline(route.reason, 200)}") for route in view.rejected_routes]
    for each in view.findings:
        rows += [("Finding", finding(each)), *[("", f"The investigator: {each.explanation}")] * bool(each.explanation)]
    rows += [("Steps", ", ".join(view.steps))] * bool(view.steps)
    words = f"In the Engineer's words:\n{indent(clip(view.summary, 4_000), '  ')}" if view.summary else ""
    return "\n\n".join(filter(None, [table(rows), words, outcome(view)]))


def finding(view: FindingView) -> str:
    since = ", since replaced" * view.superseded
    return f"{view.step} ({view.severity}, in the {view.handoff}{since}): {headline(view.message, 300)}"


def outcome(view: MissionView) -> str:
    parts = [f"Mission {view.id}: {view.status}. {clip(view.reason or '', 2_000)}".strip()]
    parts += _standstill(view)
    parts += _account(view)
    parts += _blame(view)
    parts.append(f"Spent {spend(view.usage)} in {format_seconds(view.seconds)}.")
    parts += filter(None, [pull_request(view)])
    if steps := list(_next_steps(view)):
        parts.append("\n" + table((f"  {command}", purpose) for command, purpose in steps))
    return "\n".join(parts)


def pull_request(view: MissionView) -> str:
    """With whatever the mission waits for."""
    request = view.pull_request
    link = f"Pull request {request.number} ({request.state}): {request.url}" if request else ""
    note = "" if view.waits else view.pull_request_note
    return "\n".join(filter(None, [link, note, *(f"\n{wait(each)}" for each in view.waits)]))


def wait(view: WaitView) -> str:
    lines = [f"{view.id} ({view.kind}): {view.question}", f"  For: {headline(view.intent)} ({view.repo})"]
    lines.append(f"  Why: {view.why}")
    if effect := view.effect:
        lines += [f"  Effect: {headline(effect.description, 400)}"] * bool(effect.description)
        lines += [f"  It is given: {', '.join(effect.variables)}"] * bool(effect.variables)
    if view.tree:
        lines += [f"  Check: {text}" for text in _checks(view.checks)]
        lines += [f"  Old test: {each}" for each in view.changed_tests[:_MOST_LISTED]]
        lines += [f"  Finding: {text}" for text in view.findings]
        lines.append(f"  Reviewer: {view.opinion or 'gave no opinion'}")
        lines.append(f"  Snapshot {view.tree[:10]}: {view.change}. See it with `argus diff {view.id}`.")
    lines += [f"  On `{each.text or each.reply.replace('_', '-')}`: {each.consequence}" for each in view.options]
    if view.expires_at:
        lines.append(f"  With no answer by {view.expires_at.astimezone():%Y-%m-%d %H:%M}: {view.if_unanswered}")
    return "\n".join([*lines, *(f"  {command}" for command in view.commands)])


def leases(views: Sequence[LeaseView]) -> str:
    rows = [
        (each.id, each.state, str(each.uses_left), ", ".join(each.outcomes) or "-", shlex.join(each.action))
        for each in views
    ]
    return table([("LEASE", "STATE", "LEFT", "OUTCOMES", "ACTION"), *rows]) if rows else "There are no leases."


def _standstill(view: MissionView) -> Iterator[str]:
    if view.on_hold:
        yield "Argus is down, so it is on hold. `argus up` lets it go on."
    if view.paused and view.waits:
        yield f"It is paused too, so after your answer it needs `argus resume {view.id}`."
    if view.discarded:
        yield "You have discarded its work."


def _account(view: MissionView) -> Iterator[str]:
    if view.answer:
        yield f"\n{view.answer}\n"
    lists = {"Left undone": view.left_undone, "Old test": view.changed_tests, "The Engineer assumed": view.assumptions}
    for title, items in lists.items() if view.ended_at else ():
        yield from (f"{title}: {headline(str(each), 400)}" for each in items[:_MOST_LISTED])
        if len(items) > _MOST_LISTED:
            yield "The report has more."
    if view.draft:
        said = headline(view.draft.reason, 400)
        yield "Its best attempt is kept as a draft." + (
            "" if said.rstrip("…") in headline(view.reason or "", 4_000) else f" {said}"
        )


def _blame(view: MissionView) -> Iterator[str]:
    if culprit := view.culprit:
        said = headline(view.reason or "", 2_000)
        yield f"Culprit: {culprit.step}." + ("" if culprit.reason.rstrip("…") in said else f" {culprit.reason}")
        if len(culprit.chain) > 1:
            yield f"Chain: {' -> '.join(culprit.chain)}"
    watched = (each for each in view.findings if each.handoff != "inspection" and not each.superseded)
    if view.culprit and any(each.severity == "critical" for each in watched):
        yield "If the watch is wrong, list the name in brackets under `watch.ignore` in the configuration, and replay."


def _checks(checks: Sequence[CheckView]) -> Iterator[str]:
    for check in checks:
        results = (
            f"{result.outcome} {when} ({result.summary})"
            for when, result in (("at the base", check.base), ("now", check.now))
            if result
        )
        yield f"{headline(check.name)}: {', '.join(results) or 'not run yet'}"


def _ways_to_take_it(view: MissionView) -> Iterator[tuple[str, str]]:
    if view.discarded:
        return
    if view.branch and not view.pull_request:
        if view.holds_uncommitted_work:
            yield f"argus apply {view.id}", "put the patch into your working tree, beside your uncommitted work"
        else:
            yield f"git merge {view.branch}", "take the branch"
            yield f"argus apply {view.id}", "or put the patch into your working tree"
        if not view.awaits_request:
            yield f"argus pr {view.id}", "or open a pull request"
    elif view.draft:
        yield f"argus diff {view.id}", "see the draft"
        yield f"argus apply {view.id} --draft", "put it into your working tree, as it is"
        if view.accepted_tasks:
            yield f"argus apply {view.id} --partial", "or only the accepted tasks, which are not verified"


def _next_steps(view: MissionView) -> Iterator[tuple[str, str]]:
    yield from _ways_to_take_it(view)
    if view.draft or view.status == "partial":
        yield f'argus run --from {view.id} "..."', "have a new mission go on from it"
    if view.ended_at and view.culprit and view.culprit.step in view.steps:
        yield f"argus replay {view.id} {shlex.quote(view.culprit.step)}", "try again from there"
    if view.ended_at and view.replay_of:
        yield f"argus diff {view.replay_of.mission} {view.id}", "compare it with the original"
    if view.ended_at:
        yield f"argus report {view.id}", "read the account"
    elif view.status == "paused":
        yield f"argus resume {view.id}", "let it go on"
    elif view.status == "running":
        yield f"argus attach {view.id}", "follow it"
