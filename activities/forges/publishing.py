"""Pushing a branch, opening its pull request, and replying there."""

from contextlib import suppress

from argus.activities.forges.access import deleted, forge_of, git_of, redactor_of
from argus.activities.runtime import Runtime, implements, in_thread
from argus.core.activities import MissionId, Nothing
from argus.core.errors import InputError
from argus.core.markdown import ZERO_WIDTH_SPACE
from argus.core.pull_request import activities, description, rules, templates
from argus.core.pull_request.forge import Comment, NewPullRequest, PullRequest
from argus.repository import branches, remotes
from argus.repository.history import UNCOMMITTED
from argus.repository.remotes import RemoteGit
from argus.store import pull_requests
from argus.system.encoding import decode

MARK = "<!-- argus "
"""Begins each comment of Argus's, which may come from the account of a maintainer who comments too."""


@implements(activities.REGISTER)
@in_thread
def register(runtime: Runtime, request: MissionId) -> Nothing:
    pull_requests.register(runtime.store, request.mission)
    return Nothing()


@implements(activities.INSPECT_PUSH)
@in_thread
def inspect_push(runtime: Runtime, request: activities.Push) -> activities.Concerns:
    destination = request.destination
    source, target = (git_of(runtime, request, each) for each in (destination.source, destination.target))
    if not branches.commit_of(source.git, request.commit):
        raise InputError(f"The commit {request.commit[:10]} is no longer in {request.sandbox_spec.repo}.")
    tips = (target.fetch(destination.base_branch), source.fetch(request.branch), *source.heads().values())
    subjects, paths = remotes.unpublished(source.git, request.commit, request.base, list(filter(None, tips)))
    others = [each for each in subjects if each != UNCOMMITTED]
    return activities.Concerns(
        concerns=tuple(rules.push_concerns(uncommitted=UNCOMMITTED in subjects, others=others, paths=paths))
    )


@implements(activities.PUSH)
@in_thread
def push(runtime: Runtime, request: activities.Push) -> activities.PushResult:
    remote = git_of(runtime, request, request.destination.source)
    if settled := _without_pushing(remote, request):
        return settled
    try:
        remote.push(request.commit, request.branch)
    except InputError as refusal:
        if settled := _without_pushing(remote, request):
            return settled
        raise InputError(f"{refusal}\nIf the branch is protected, let this account push to it.") from None
    return activities.PushResult()


def _without_pushing(remote: RemoteGit, request: activities.Push) -> activities.PushResult | None:
    """None if the push is still to be made."""
    tip, place = remote.fetch(request.branch), f"{request.branch} in {request.destination.source.path}"
    if not tip and not request.is_first:
        raise deleted(request.branch, request.destination.source.path)
    if tip and branches.leads_to(remote.git, request.commit, tip):
        return activities.PushResult()
    if not tip or branches.leads_to(remote.git, tip, request.commit):
        return None
    if request.is_first:
        raise InputError(f"The branch {place} has other commits, and Argus never forces a push. Rename that one.")
    return activities.PushResult(overtaken=True)


@implements(activities.OPEN_REQUEST)
@in_thread
def open_request(runtime: Runtime, request: activities.OpenRequest) -> PullRequest:
    mission, destination = request.mission, request.destination
    assert mission.delivery
    forge, branch = forge_of(runtime, request), mission.delivery.branch
    if found := forge.find_request(destination.source.path, branch):
        return found
    template = _template(git_of(runtime, request, destination.target), destination.base_branch)
    new = NewPullRequest(
        head_repository=destination.source.path,
        branch=branch,
        base_branch=destination.base_branch,
        title=_public(runtime, request, description.title_of(mission)).replace("@", f"@{ZERO_WIDTH_SPACE}"),
        body=_public(runtime, request, description.description(mission, template)),
        draft=bool(mission.result and mission.result.status == "partial"),
    )
    try:
        return forge.open_request(new)
    except InputError:  # a forge refuses a second one, so an earlier try may have got through meanwhile
        if found := forge.find_request(destination.source.path, branch):
            return found
        raise


def _template(remote: RemoteGit, base_branch: str) -> str:
    """From the base branch, so that no agent writes it."""
    if not (tip := remote.fetch(base_branch)):
        raise InputError(f"The base branch {base_branch} is gone from the forge. Restore it to go on.")
    path = next(filter(templates.PATHS.fullmatch, remote.git.entries(tip)), None)
    return decode(remote.git.run("cat-file", "blob", f"{tip}:{path}").stdout) if path else ""


@implements(activities.POST_REPLY)
@in_thread
def post_reply(runtime: Runtime, request: activities.PostReply) -> Nothing:
    forge, reply, mark = forge_of(runtime, request), request.reply, f"{MARK}{request.reply.key} -->"
    body = f"{mark}\n\n{_public(runtime, request, reply.body)}"

    def post(to: Comment | None) -> None:
        if not any(each.body.startswith(mark) for each in forge.request_comments(request.number)):
            forge.comment(request.number, body, to)

    if reply.to:
        with suppress(InputError):  # the thread may be gone
            post(reply.to)
            return Nothing()
    post(None)
    return Nothing()


def own_words(body: str) -> str:
    return body.partition("-->")[2] if body.startswith(MARK) else body


def _public(runtime: Runtime, request: activities.OnForge, text: str) -> str:
    """Without secrets, or the places of things on the user's machine."""
    return redactor_of(runtime, request)(request.sandbox_spec.without_paths(text))
