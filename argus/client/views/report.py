"""A mission's report, in Markdown. It is built from recorded facts.

Whatever a user, a model or a command wrote is escaped, so it shows as the text that it is.
"""

import re
from collections.abc import Iterator

from argus.client.views import CheckView, MissionView, ResultView, UsageView
from argus.core import markdown
from argus.core.mission.attempts import AcceptedTask, Review
from argus.core.mission.evidence import ChangedTests
from argus.core.mission.narration import patch_line, review_kind
from argus.core.mission.state import Mission
from argus.core.pull_request.description import MOST_LINES, OUTCOMES, description, title_of
from argus.core.text import clip, count, printable
from argus.core.units import format_seconds
from argus.store.credentials import Redactor

_DIFF_CHARS = 40_000
_MOST_FILES = 50
_MOST_ROUTES = 10
_AUTHORS = {"operator": "", "manager": " (by the Manager)", "runtime": " (chosen by Argus)"}


def report(mission: Mission, view: MissionView, patch: bytes | None) -> str:
    """With no patch it is for a page that renders Markdown safely: there is no diff, and so no HTML, and the
    Engineer's own Markdown is left as it is.
    """
    quoted = _escaped_quote if patch is not None else _quote
    furthest, changed = mission.furthest, mission.account.changed_tests
    changes = "Changes" if mission.result else "Draft" if mission.draft else "Accepted tasks, not verified as a whole"
    sections = {
        "Left undone": (f"- {markdown.text(each)}" for each in view.left_undone),
        "Old tests that changed": _changed_tests(changed),
        "The answer, in the Engineer's words": quoted(view.answer or ""),
        "In the Engineer's words": (
            *quoted(view.summary),
            "",
            *(f"- Assumed: {markdown.text(each)}" for each in view.assumptions),
        ),
        "Contract": _contract(mission),
        "Checks": _checks(mission, view, furthest),
        changes: _changes(mission, patch),
        "Effects": _effects(mission),
        "Culprit": _culprit(view),
        "Findings": _findings(view),
        "Dead ends": _dead_ends(mission),
        "Open questions": _open_questions(mission, view),
        "Lessons": (f"- {markdown.text(lesson.content.text, 300)}" for lesson in mission.learned),
        "Spend": _spend(view),
    }
    parts = [f"# {markdown.text(mission.contract.intent, 100)}", "\n\n".join(_outcome(mission, view))]
    parts += [f"## {name}\n\n{body}" for name, lines in sections.items() if (body := "\n".join(lines).strip())]
    return "\n\n".join(parts) + "\n"


def short_report(mission: Mission, view: MissionView) -> str:
    """A pull request's description, with what its user alone needs to know."""
    place = (
        "You have discarded its work."
        if view.discarded
        else f"Branch `{view.branch}`."
        if view.branch
        else f"`argus apply {view.id} --draft` takes its draft." * bool(view.draft)
    )
    link = f"Pull request: {view.pull_request.url}" if view.pull_request else ""
    asks = [
        f"It waits: {markdown.text(each.question, 300)} {' or '.join(map(markdown.code, each.commands))}"
        for each in view.waits[:1]
    ]
    questions = list(_open_questions(mission, view))
    rest = f", with {count(len(questions), 'open question')}" if questions else ""
    lead = " ".join(filter(None, [place, link, *asks, f"`argus report {view.id} --full` has the rest{rest}."]))
    body = description(mission, most_lines=MOST_LINES - 4)
    return Redactor({}).widened()(f"# {markdown.text(title_of(mission))}\n\n{lead}\n\n{body}")


def _outcome(mission: Mission, view: MissionView) -> Iterator[str]:
    yield f"**{OUTCOMES[view.status]}.** {markdown.text(view.reason or '', 2_000)}".strip()
    if view.discarded:
        yield "You have discarded its work."
    elif view.branch and view.commit:
        dirty = " Its first commit holds work that was not committed when the mission began." * mission.captured.dirty
        yield f"Branch `{view.branch}`, at `{view.commit[:10]}`.{dirty}"
    else:
        yield f"Mission `{view.id}` has made no branch.{' Its best attempt is kept as a draft.' * bool(view.draft)}"
    if view.pull_request_note:
        link = view.pull_request.url if view.pull_request else "none"
        yield f"Pull request: {link}. {markdown.text(view.pull_request_note)}"
    if view.follows:
        yield f"It follows up mission `{view.follows}`. The checks and the diff compare with the base of that one."
    if replay := view.replay_of:
        step = markdown.code(replay.step)
        yield f"A replay of mission `{replay.mission}`, from {step}. What came before that was reused."


def _changed_tests(changed: ChangedTests) -> Iterator[str]:
    for each in changed.first[:_MOST_FILES]:
        name = f"{markdown.code(each.test)} in {markdown.code(each.path)}" if each.test else markdown.code(each.path)
        old = (
            "" if each.change == "removed" else f"; the old version {'no longer' if each.outdated else 'still'} passes"
        )
        yield f"- {name}: {each.change}{old}"
    if changed.total > _MOST_FILES:
        yield f"- and {changed.total - _MOST_FILES:,} more"


def _escaped_quote(text: str) -> Iterator[str]:
    return (f"> {markdown.text(line, 4_000)}  " if line.strip() else ">" for line in clip(text, 10_000).splitlines())


def _quote(text: str) -> Iterator[str]:
    return (f"> {line}  " for line in printable(clip(text, 10_000)).splitlines())


def _contract(mission: Mission) -> Iterator[str]:
    contract = mission.contract
    earlier = mission.spec.predecessor.intents if mission.spec.predecessor else ()
    yield from (f"- Earlier intent: {markdown.text(each)}" for each in earlier if each != contract.intent)
    yield f"- Intent: {markdown.text(contract.intent, 4_000)}"
    if contract.objective:
        yield f"- Objective, by the Manager: {markdown.text(contract.objective)}"
    yield from (f"- Constraint: {markdown.text(each)}" for each in contract.constraints)
    yield from (f"- Constraint, by the Manager: {markdown.text(each)}" for each in contract.added_constraints)
    yield from (f"- Required, by the Manager: {markdown.code(each)}" for each in contract.added_must_pass[:_MOST_FILES])
    yield from (f"- Guidance: {markdown.text(each)}" for each in mission.guidance)
    yield from (f"- Released for change: {markdown.code(each)}" for each in contract.may_change)
    yield from (f"- Amended, because: {markdown.text(each.reason)}" for each in mission.amendments)


def _checks(mission: Mission, view: MissionView, furthest: AcceptedTask | None) -> Iterator[str]:
    def cell(result: ResultView | None) -> str:
        return f"{result.outcome}: {markdown.text(result.summary, 200)}" if result else "not run"

    def row(check: CheckView) -> str:
        written = next(each for each in mission.contract.all_checks if each.name == check.name)
        note = " (held out)" * written.held_out + _AUTHORS[written.author]
        return f"| {markdown.code(check.name)}{note} | {cell(check.base)} | {cell(check.now)} |"

    if view.checks:
        yield f"| Check | At the base | {'Now' if mission.result else 'Last attempt'} |\n|---|---|---|"
        yield from map(row, view.checks)
        yield ""
    else:
        yield "There are none."
    yield from (f"- {markdown.text(note)}" for note in mission.baseline.notes)
    for evidence in mission.latest_evidence:
        lists = {
            "Fixed": evidence.fixed,
            "Broken": evidence.broken,
            "Failing": evidence.failing,
            "Failed before the mission, and still fails": evidence.tolerated,
        }
        yield from (
            f"- {title}: {markdown.text(str(names))}"
            for title, names in lists.items()
            if names and names.first != (evidence.check,)
        )
    if mission.result and furthest and furthest.inspection:
        proof = furthest.inspection.proof
        lists = {
            "New or changed tests that fail on the base and pass now": proof.proving,
            "New or changed tests that pass either way": proof.idle,
        }
        yield from (f"- {title}: {markdown.text(str(names))}" for title, names in lists.items() if names)
        adequacy = furthest.inspection.adequacy
        yield from (f"- {markdown.text(sentence, 2_000)}" for sentence in (adequacy.sentences if adequacy else ()))


def _changes(mission: Mission, patch: bytes | None) -> Iterator[str]:
    if not mission.work or mission.status == "answered":
        return
    if draft := mission.draft:
        yield f"It is not a result. {markdown.text(draft.reason)}\n"
        yield from (
            f"- {markdown.code(each.check)}: {each.outcome}, {markdown.text(each.summary, 200)}"
            for each in draft.evidence
        )
    for each in mission.accepted[: mission.result.tasks if mission.result else None][-_MOST_FILES:]:
        yield f"- **{markdown.text(each.task.id)}** ({patch_line(each.work.step)}): {markdown.text(each.task.title)}"
        yield f"  - {_review(each.review)}"
    whole = mission.work.whole
    yield "\n| File | Change |\n|---|---|"
    yield from (
        f"| {markdown.code(file.path)} | {file.status}, +{file.added_lines} -{file.removed_lines} |"
        for file in whole.files[:_MOST_FILES]
    )
    if whole.file_count > _MOST_FILES:
        yield f"| and {whole.file_count - _MOST_FILES:,} more | |"
    if patch is not None:
        yield _folded_diff(patch, patch_line(whole))
    if mission.draft:
        yield f"\n`argus apply {mission.id} --draft` puts it into the working tree."
        yield f"`argus run --from {mission.id}` has a new mission go on from it."
    if mission.accepted and not mission.result:
        yield f"\n`argus apply {mission.id} --partial` puts the accepted tasks into the working tree."


def _folded_diff(patch: bytes, title: str) -> str:
    readable = re.sub(
        r"GIT binary patch\n(?:(?!diff --git ).*\n)*", "(binary)\n", printable(Redactor({}).widened()(patch))
    )
    diff = clip(readable, _DIFF_CHARS).rstrip("\n")
    fence = markdown.fence(diff, 3)
    return f"\n<details><summary>Diff: {title}</summary>\n\n{fence}diff\n{diff}\n{fence}\n\n</details>"


def _review(review: Review | None) -> str:
    if review is None:
        return "Its checks were deferred, or it changed nothing."
    why = markdown.text("; ".join(review.reasons))
    if review.opinion is None:
        return f"{review_kind(review)}, because {why}."
    asks = (markdown.text(ask, 300) for ask in review.opinion.asks)
    remarks = (
        f"On {markdown.code(each.path)}: " * bool(each.path) + markdown.text(each.text, 300)
        for each in review.opinion.remarks
    )
    said = " ".join([markdown.text(review.opinion.reason, 500), *asks, *remarks])
    return f"{review_kind(review)}, because {why}. The Reviewer: {said}"


def _effects(mission: Mission) -> Iterator[str]:
    for lease in mission.leases.values():
        outcomes = ", ".join(result.outcome for result in lease.results) or (
            "under way" if lease.prepared else "not run"
        )
        yield f"- {markdown.code(str(lease.action))}: {outcomes}"
    yield from (f"- {markdown.code(str(denial.action))}: not approved" for denial in mission.denials)


def _culprit(view: MissionView) -> Iterator[str]:
    if culprit := view.culprit:
        yield f"**{markdown.text(culprit.step)}**: {markdown.text(culprit.reason)}"
        if len(culprit.chain) > 1:
            yield f"\nChain: {' → '.join(map(markdown.text, culprit.chain))}"


def _findings(view: MissionView) -> Iterator[str]:
    for each in view.findings:
        since = ", since replaced" * each.superseded
        place = f"{each.severity}, in the {each.handoff}{since}"
        yield f"- **{markdown.text(each.step)}** ({place}): {markdown.text(each.message)}"
        if each.explanation:
            yield f"  - The investigator: {markdown.text(each.explanation)}"


def _dead_ends(mission: Mission) -> Iterator[str]:
    if (earlier := len(mission.rejected_routes) - _MOST_ROUTES) > 0:
        yield f"- {count(earlier, 'earlier attempt')}: see `argus log {mission.id}`."
    for route in mission.rejected_routes[-_MOST_ROUTES:]:
        yield f"- Attempt {route.attempt}, at **{markdown.text(route.task.id)}**: {markdown.text(route.approach, 400)}"
        yield f"  - Rejected: {markdown.text(route.reason, 600)}"
        yield f"  - Worth another try if: {markdown.text(route.retry_if, 300)}"


def _open_questions(mission: Mission, view: MissionView) -> Iterator[str]:
    for wait in view.waits:
        yield f"- {markdown.text(wait.question)} {' or '.join(map(markdown.code, wait.commands))}"
    for lease in mission.leases.values():
        if any(result.outcome == "unknown" for result in lease.results):
            yield f"- Nobody knows whether {markdown.code(str(lease.action))} happened."
    for evidence in mission.latest_evidence:
        if evidence.flaky:
            yield f"- Flaky, and passed on a rerun: {markdown.text(str(evidence.flaky))}"
    yield from (f"- {markdown.text(note)}" for note in (mission.work.notes if mission.work else ()))
    yield from (f"- {markdown.text(note)}" for note in (mission.base.notes if mission.base else ()))


def _spend(view: MissionView) -> Iterator[str]:
    def row(name: str, usage: UsageView) -> str:
        cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.2f}"
        return f"| {name} | {usage.input_tokens:,} | {usage.cache_read_tokens:,} | {usage.output_tokens:,} | {cost} |"

    yield "| Role | Input tokens | Of those, cached | Output tokens | Cost |\n|---|--:|--:|--:|--:|"
    yield from (row(role.capitalize(), usage) for role, usage in view.usage_by_role.items())
    yield row("**All**", view.usage)
    yield f"\nWorking time: {format_seconds(view.seconds)}."
