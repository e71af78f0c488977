"""Reading a pull request and its rounds, and the issues of a campaign."""

from asyncio import to_thread
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus

from argus.activities.forges.access import deleted, forge_of, git_of, redactor_of
from argus.activities.forges.publishing import MARK, own_words
from argus.activities.runtime import Runtime, implements, in_thread
from argus.activities.runtime.records import recorded_events
from argus.core.activities import MissionId
from argus.core.errors import InputError
from argus.core.mission.fold import folded
from argus.core.mission.spend import Spend
from argus.core.pull_request import activities, intents, rules
from argus.core.pull_request.forge import Comment, PullRequest
from argus.core.pull_request.start import result_to_push
from argus.core.pull_request.state import Observation, RoundOutcome
from argus.core.text import clip
from argus.forges import issues
from argus.forges.protocol import Forge
from argus.repository import branches, remotes
from argus.store.content import ref_of
from argus.store.credentials import Redactor
from argus.temporal.errors import suppress_not_found

_EARLIER_COMMENTS = 4


@implements(activities.OBSERVE)
@in_thread
def observe(runtime: Runtime, request: activities.Observe) -> activities.Change:
    forge, redact = forge_of(runtime, request), redactor_of(runtime, request)
    found = forge.request(request.number)
    comments = tuple(_maintainers_comments(forge, found, () if found.state == "merged" else request.handled, redact))
    seen = Observation(request=found, comments=comments)
    if found.state != "merged" and not forge_of(runtime, request, request.destination.source).branch_tip(
        request.branch
    ):
        # Just after a push, the API may not know the branch yet.
        seen = seen.but(
            branch_is_gone=request.branch not in git_of(runtime, request, request.destination.source).heads()
        )
    if found.state == "open":
        jobs, base_tip = forge.jobs(found.head), forge.branch_tip(found.base_branch) or ""
        failed = tuple(job.but(description=redact(job.description)) for job in jobs if job.state == "failed")
        at_base = {job.name: job.state for job in forge.jobs(base_tip)} if failed and base_tip else {}
        seen = seen.but(
            base_tip=base_tip,
            failed_jobs=failed,
            pending_jobs=any(job.state == "pending" for job in jobs)
            or any(at_base.get(job.name) == "pending" for job in failed),
            failed_at_base=tuple(job.name for job in failed if at_base.get(job.name) == "failed"),
        )
    digest = ref_of(seen.model_dump_json().encode())[:16]
    return activities.Change(digest=digest, observation=None if digest == request.known else seen)


def _maintainers_comments(
    forge: Forge, request: PullRequest, handled: tuple[str, ...], redact: Redactor
) -> Iterator[Comment]:
    """No word of a stranger's leaves this function."""
    every = forge.request_comments(request.number)
    new = [each for each in every if rules.comment_key(each) not in handled and not each.body.startswith(MARK)]
    threads = {each.thread for each in new} - {""}
    relevant = [each for each in every if not each.by_bot and (each in new or each.thread in threads)]
    trusted = issues.maintainers(forge, (each.author for each in relevant))
    said: defaultdict[str, list[str]] = defaultdict(list)
    for each in (each for each in relevant if each.author in trusted):
        body = redact(intents.legible(own_words(each.body), intents.LONGEST_COMMENT))
        comment = each.but(body=body, resolved=each.resolved and request.state == "open")
        if each in new and rules.asks_for_something(comment):
            yield comment.but(earlier=tuple(said[each.thread][-_EARLIER_COMMENTS:]) if each.thread else ())
        said[each.thread].append(f"{'Argus' if each.body.startswith(MARK) else each.author}: {clip(body, 1_000)}")


@implements(activities.PREPARE_ROUND)
@in_thread
def prepare_round(runtime: Runtime, request: activities.PrepareRound) -> activities.PreparedRound:
    """Git says where the branches stand. Just after a push, the forge's API may not know yet."""
    destination = request.destination
    source, target = (git_of(runtime, request, each) for each in (destination.source, destination.target))
    git, head, tip = source.git, source.fetch(request.branch), target.fetch(request.base_branch)
    if not head:
        raise deleted(request.branch, destination.source.path)
    if not tip:
        raise deleted(request.base_branch, destination.target.path)
    if not (base := git.optional("merge-base", head, tip)):
        raise InputError(f"{request.branch} shares no history with {request.base_branch} here. Is the clone shallow?")
    prepared = activities.PreparedRound(head=head, base=base, by_others=remotes.changed_by_others(git, head, tip))
    if request.merge and base != tip:
        conflicts = branches.conflicts_between(git, head, tip)
        return prepared.but(base=tip, is_behind=True, conflicts=None if conflicts is None else tuple(conflicts))
    forge, redact, logs = forge_of(runtime, request), redactor_of(runtime, request), {}
    for job in request.jobs:
        with suppress(InputError):  # a token may lack the right to read logs
            logs[job.name] = intents.around_the_error(redact(forge.log(job)), len(request.jobs))
    return prepared.but(logs=logs)


@implements(activities.FIND_ROUND)
async def find_round(runtime: Runtime, request: MissionId) -> activities.FoundRound:
    status = None
    with suppress_not_found():
        status = (await activity.client().get_workflow_handle(request.mission).describe()).status
    if status in (None, WorkflowExecutionStatus.RUNNING):
        return activities.FoundRound(started=bool(status))
    envelopes = await recorded_events(runtime, request.mission)
    mission, spent = await to_thread(folded, envelopes), Spend.of(envelopes).amount
    if not (mission and mission.ending):
        outcome = RoundOutcome(status="failed", reason="Its workflow closed without an ending.", broken=True)
        return activities.FoundRound(started=True, outcome=outcome.but(spent=spent))
    outcome = RoundOutcome(
        status=mission.ending.status,
        reason=clip(mission.ending.reason, 2_000),
        broken=mission.ending.broken,
        spent=spent,
        account=mission.account,
        result=result_to_push(mission),
    )
    return activities.FoundRound(started=True, outcome=outcome)


@implements(activities.LIST_ISSUES)
@in_thread
def list_issues(runtime: Runtime, request: activities.ListIssues) -> activities.ListedIssues:
    destination = request.destination
    titles = {
        each.number: intents.legible(each.title, 300) for each in forge_of(runtime, request).labelled(request.label)
    }
    if not (tip := git_of(runtime, request, destination.target).fetch(destination.base_branch)):
        raise InputError(f"The base branch {destination.base_branch} is gone from {destination.target.path}.")
    return activities.ListedIssues(titles=titles, base_tip=tip)


@implements(activities.READ_ISSUE)
@in_thread
def read_issue(runtime: Runtime, request: activities.ReadIssue) -> activities.IssueText:
    text = issues.read_issue(forge_of(runtime, request), request.destination.target.path, request.number, request.label)
    return text.but(intent=redactor_of(runtime, request)(text.intent))
