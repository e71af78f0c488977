"""The short account of a mission, in Markdown: the body of its pull request, and what `argus report` prints."""

import re
from collections.abc import Iterable, Iterator

from argus.core import markdown
from argus.core.mission.commit_style import styled
from argus.core.mission.commits import subject_of
from argus.core.mission.evidence import Evidence, Names
from argus.core.mission.narration import patch_line
from argus.core.mission.state import Mission
from argus.core.pull_request import templates
from argus.core.pull_request.templates import Topic

OUTCOMES = {
    "verified": "Verified",
    "reviewed": "Reviewed, not verified",
    "answered": "Answered",
    "partial": "Partly done",
    "failed": "Failed",
    "no_go": "Stopped by the Manager",
    "cancelled": "Cancelled",
    "running": "Still running",
    "waiting": "Waiting for you",
    "paused": "Paused",
}
MOST_LINES = 39
"""Before the folded detail."""
_SUMMARY_LINES = 7
_CHECK_ROWS = 4
_LISTED = 3
_MOST_FOLDED = 30
_LONGEST_BODY = 60_000
"""GitHub takes 65,536 characters."""


def title_of(mission: Mission) -> str:
    """The subject of its one commit. For several, the objective if that is short, and else the intent."""
    tasks = [each for each in mission.accepted if each.work.step.file_count]
    if len(tasks) == 1 and tasks[0].title and not mission.spec.predecessor:
        return subject_of(tasks[0], mission)
    intent = (mission.spec.predecessor.intents[0] if mission.spec.predecessor else mission.contract.intent).strip()
    options = [re.split(r"\n|(?<=[.!?]) ", each.strip())[0] for each in (intent, mission.contract.objective)]
    chosen = next((each for each in options if 0 < len(each) <= 72), options[0])
    return styled(chosen.removesuffix("."), mission.base.subjects if mission.base else ())


def description(mission: Mission, template: str = "", *, most_lines: int = MOST_LINES) -> str:
    account, folded = mission.account, list[str]()

    def first(lines: Iterable[str], most: int) -> list[str]:
        """What does not fit is folded away, and a line says so."""
        every = list(lines)
        if len(every) <= most:
            return every
        folded.extend([*every, ""])
        return [*every[: most - 1], "- More is in the details below."]

    changed = [
        f"- Old test {each.change}: {markdown.code(f'{each.path}::{each.test}' if each.test else each.path)}"
        for each in account.changed_tests.first[:_MOST_FOLDED]
    ]
    undone = (f"- Not done: {markdown.prose(each, 400)}" for each in account.left_undone)
    rows, tests = list(_check_rows(mission)), [*first(changed, _LISTED), *first(_not_passing(mission), _LISTED)]
    if len(rows) > _CHECK_ROWS:
        folded += [*_table(mission, rows), ""]
    filling: dict[Topic, list[list[str]]] = {
        "summary": [
            first(markdown.paragraphs(account.answer or account.summary), _SUMMARY_LINES),
            first(undone, _LISTED),
        ],
        "checks": [[_headline(mission)], _table(mission, rows[:_CHECK_ROWS]), tests],
        "issue": [_issue(mission)],
    }
    shown, left_over = templates.filled(template, filling, most_lines)
    detail = "\n".join([*folded, *_detail(mission), "", *left_over]).strip()[: _LONGEST_BODY // 2]
    body = "\n".join(shown)[: _LONGEST_BODY // 2]
    return f"{body}\n\n<details><summary>Details</summary>\n\n{detail}\n\n</details>\n" if detail else f"{body}\n"


def _headline(mission: Mission) -> str:
    status = mission.ending.status if mission.ending else mission.status
    reason = mission.result.reason if mission.result and mission.delivery else mission.ending and mission.ending.reason
    return f"**{OUTCOMES[status]}.** {markdown.prose(reason or '', 600)}".strip()


def _check_rows(mission: Mission) -> Iterator[str]:
    """Those whose outcome has changed come first."""
    before, now = ({each.check: each for each in some} for some in (mission.baseline.evidence, mission.latest_evidence))

    def outcome(evidence: Evidence | None) -> str:
        return evidence.outcome if evidence else "not run"

    def cell(evidence: Evidence | None, held_out: bool) -> str:
        detail = f": {markdown.text(evidence.summary, 100)}" if evidence and not held_out else ""
        return outcome(evidence) + detail

    checks = mission.contract.all_checks
    for check in sorted(checks, key=lambda each: outcome(before.get(each.name)) == outcome(now.get(each.name))):
        name = "A held-out check" if check.held_out else markdown.code(check.name)
        was, became = (cell(each.get(check.name), check.held_out) for each in (before, now))
        yield f"| {name} | {was} | {became} |"


def _not_passing(mission: Mission) -> Iterator[str]:
    held_out = {check.name for check in mission.contract.all_checks if check.held_out}
    for each in mission.latest_evidence:
        kinds = {"Fails": each.failing, "Failed before, and still fails": each.tolerated, "Flaky": each.flaky}
        for kind, names in kinds.items():
            if names and names.first != (each.check,) and each.check not in held_out:
                some = Names(total=names.total, first=names.first[:_LISTED])
                yield f"- {kind}: {markdown.code(str(some))}"


def _table(mission: Mission, rows: list[str]) -> list[str]:
    return (
        [f"| Check | Before | {'After' if mission.result else 'Last attempt'} |", "|---|---|---|", *rows]
        if rows
        else []
    )


def _issue(mission: Mission) -> list[str]:
    issue, destination = mission.spec.issue, mission.spec.destination
    if not issue:
        return []
    place = issue.repository if destination and destination.target.path != issue.repository else ""
    is_whole = mission.result and mission.result.status in ("verified", "reviewed")
    return [f"{'Closes' if is_whole else 'Part of'} {place}#{issue.number}"]


def _detail(mission: Mission) -> Iterator[str]:
    furthest, work = mission.furthest, mission.work
    yield from (f"- Assumed: {markdown.prose(each, 400)}" for each in mission.account.assumptions)
    if furthest and furthest.review and furthest.review.opinion:
        yield f"- The Reviewer, a model that did not write this: {markdown.prose(furthest.review.opinion.reason)}"
    if furthest and furthest.inspection:
        adequacy = furthest.inspection.adequacy
        yield from (f"- {markdown.text(each.message)}" for each in furthest.inspection.findings[:_MOST_FOLDED])
        yield from (f"- {markdown.text(each)}" for each in (adequacy.sentences if adequacy else ()))
    state = mission.pull_request
    if state and mission.delivery and state.pushed not in ("", mission.delivery.commit):
        yield f"- These results are for {mission.delivery.commit[:10]}. The branch has later commits."
    if work and work.whole.file_count:
        yield f"- Written by Argus, in mission `{mission.id}`: {patch_line(work.whole)}."
