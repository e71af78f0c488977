"""A campaign's branch in the user's repository. Objects and that one ref are all that is written."""

import time
from asyncio import to_thread

from argus.activities.runtime import Runtime, implements
from argus.core.activities import Nothing
from argus.core.campaign import activities as campaign_activities
from argus.core.mission.evidence import Names
from argus.core.text import sendable
from argus.repository import ancestry, branches
from argus.system.git import Git, GitFailed


@implements(campaign_activities.MERGE)
async def merge(runtime: Runtime, request: campaign_activities.MergeBranch) -> campaign_activities.MergedBranch:
    return await to_thread(merged_branch, request)


@implements(campaign_activities.ADVANCE)
async def advance(runtime: Runtime, request: campaign_activities.Advance) -> Nothing:
    await to_thread(_advance, request)
    return Nothing()


@implements(campaign_activities.ADOPT)
async def adopt(runtime: Runtime, request: campaign_activities.Adopt) -> campaign_activities.Adopted:
    return campaign_activities.Adopted(tree=await runtime.workspaces(request.sandbox_spec).adopt(request.commit))


def merged_branch(request: campaign_activities.MergeBranch) -> campaign_activities.MergedBranch:
    ancestry.require_repository(Git.of_user(request.sandbox_spec))
    git = branches.author(request.sandbox_spec, request.when)
    tip = _tip(git, request.branch, request.last_tip)
    unchanged = campaign_activities.MergedBranch(tip=tip, commit=tip)
    if request.theirs is None:
        return unchanged
    theirs = branches.commit_of(git, request.theirs)
    if theirs is None:
        return unchanged.but(obstacle=f"There is no {request.theirs} in {request.sandbox_spec.repo}.")
    if branches.leads_to(git, theirs, tip):
        return unchanged
    if obstacle := branches.in_use(git, request.branch):
        return unchanged.but(obstacle=obstacle)
    if branches.leads_to(git, tip, theirs):
        return unchanged.but(commit=theirs)
    return _true_merge(git, unchanged, theirs, request.message)


def _true_merge(
    git: Git, unchanged: campaign_activities.MergedBranch, theirs: str, message: str
) -> campaign_activities.MergedBranch:
    began, tip = time.time(), unchanged.tip
    try:
        tree, conflicts = branches.merged_tree(git, tip, theirs)
    except GitFailed as error:
        return unchanged.but(obstacle=str(error))
    if conflicts is not None:
        return unchanged.but(conflicts=str(Names.of(conflicts)) or "the layout of its folders")
    parents = ("-p", tip, "-p", theirs)
    commit = git.text("commit-tree", "--no-gpg-sign", *parents, tree, stdin=f"{sendable(message)}\n".encode())
    branches.flush_objects(git, since=began)
    return unchanged.but(commit=commit)


def _advance(request: campaign_activities.Advance) -> None:
    ancestry.require_repository(Git.of_user(request.sandbox_spec))
    branches.advance(branches.author(request.sandbox_spec), request.branch, request.old, request.new)


def _tip(git: Git, branch: str, last_tip: str) -> str:
    """The ref is what counts, so commits that the user puts on the branch are built upon."""
    if tip := branches.commit_of(git, f"refs/heads/{branch}"):
        return tip
    branches.create(git, branch, last_tip)
    return last_tip
