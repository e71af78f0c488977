"""A campaign's branch in the user's repository. Objects and that one ref are all that is written."""

import os
import time
from asyncio import to_thread
from pathlib import Path

from argus.activities.runtime import Runtime, implements
from argus.core.activities import Nothing
from argus.core.campaign import activities as campaign_activities
from argus.core.errors import InputError
from argus.core.mission.evidence import Names
from argus.core.text import printable, sendable
from argus.repository import ancestry, delivery
from argus.system.git import Git


@implements(campaign_activities.MERGE)
async def merge(runtime: Runtime, request: campaign_activities.MergeBranch) -> campaign_activities.MergedBranch:
    return await to_thread(_merge, request)


@implements(campaign_activities.ADVANCE)
async def advance(runtime: Runtime, request: campaign_activities.Advance) -> Nothing:
    await to_thread(_advance, request)
    return Nothing()


@implements(campaign_activities.ADOPT)
async def adopt(runtime: Runtime, request: campaign_activities.Adopt) -> campaign_activities.Adopted:
    return campaign_activities.Adopted(tree=await runtime.workspaces(request.sandbox_spec).adopt(request.commit))


def _merge(request: campaign_activities.MergeBranch) -> campaign_activities.MergedBranch:
    ancestry.require_repository(Git.of_user(request.sandbox_spec))
    git = delivery.author(request.sandbox_spec, request.when)
    tip = _tip(git, request.branch, request.last_tip)
    unchanged = campaign_activities.MergedBranch(tip=tip, commit=tip)
    if request.theirs is None:
        return unchanged
    theirs = _commit(git, request.theirs)
    if theirs is None:
        return unchanged.but(obstacle=f"There is no {request.theirs} in {request.sandbox_spec.repo}.")
    if _leads_to(git, theirs, tip):
        return unchanged
    if obstacle := _in_use(git, request.branch):
        return unchanged.but(obstacle=obstacle)
    if _leads_to(git, tip, theirs):
        return unchanged.but(commit=theirs)
    return _true_merge(git, unchanged, theirs, request.message)


def _true_merge(
    git: Git, unchanged: campaign_activities.MergedBranch, theirs: str, message: str
) -> campaign_activities.MergedBranch:
    began, tip = time.time(), unchanged.tip
    done = git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", tip, theirs)
    tree, *conflicts = printable(done.stdout.replace(b"\0", b"\n")).strip().split("\n")
    if done.returncode == 1 and tree:
        return unchanged.but(conflicts=str(Names.of(conflicts)) or "the layout of its folders")
    if done.returncode:
        return unchanged.but(obstacle=f"Git could not merge: {git.error_text(done)}.")
    parents = ("-p", tip, "-p", theirs)
    commit = git.text("commit-tree", "--no-gpg-sign", *parents, tree, stdin=f"{sendable(message)}\n".encode())
    delivery.flush_objects(git, since=began)
    return unchanged.but(commit=commit)


def _advance(request: campaign_activities.Advance) -> None:
    ancestry.require_repository(Git.of_user(request.sandbox_spec))
    git, ref = delivery.author(request.sandbox_spec), f"refs/heads/{request.branch}"
    if _leads_to(git, request.new, ref):  # a repeat
        return
    if obstacle := _in_use(git, request.branch):
        raise InputError(obstacle)
    moved = git.attempt("update-ref", "--no-deref", ref, request.new, request.old)
    if moved.returncode and not _leads_to(git, request.new, ref):
        raise InputError(f"{request.branch} could not be advanced: {git.error_text(moved)}.")
    delivery.flush_branch(git, request.branch)


def _tip(git: Git, branch: str, last_tip: str) -> str:
    """The ref is what counts, so commits that the user puts on the branch are built upon."""
    if tip := _commit(git, f"refs/heads/{branch}"):
        return tip
    delivery.create_branch(git, branch, last_tip)
    return last_tip


def _commit(git: Git, name: str) -> str | None:
    return git.optional("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")


def _leads_to(git: Git, ancestor: str, descendant: str) -> bool:
    return git.optional("merge-base", "--is-ancestor", ancestor, descendant) is not None


def _in_use(git: Git, branch: str) -> str:
    """Moving a branch that is checked out, or is being rebased, would change the meaning of the user's files."""
    ref, common = f"refs/heads/{branch}", delivery.common_folder(git)
    marks: list[Path] = [*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")]
    rebased = any(os.fsdecode(mark.read_bytes()).strip() == ref for mark in marks)
    if rebased or f"branch {ref}" in git.records("worktree", "list", "--porcelain", "-z"):
        return f"{branch} is checked out, so Argus leaves it alone. Switch to another branch, and it goes on."
    return ""
