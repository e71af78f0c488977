"""Grading a patch: on a fresh copy, in a sandbox, with the tests as the base has them and the held-out ones added.

It is given the task and the patch, and nothing of what the mission made of them.
"""

import asyncio
import shutil
from collections.abc import Mapping
from pathlib import Path

from argus.activities.mission.inspection import Inspector
from argus.activities.workspace import Workspaces
from argus.core.errors import ArgusError, InputError
from argus.core.mission.evidence import CheckRequest, Inspection
from argus.core.mission.spec import MissionSpec
from argus.core.text import headline
from argus.evaluation.outcomes import Grade
from argus.store.content import Store
from argus.store.credentials import Redactor
from argus.system.git import Git
from argus.system.home import Home

_INVALIDATING = ("missing_test", "rewritten_test")
"""Findings that make a passing check invalid. The others are opinions of the work, and no part of a grade."""


def grade(home: Home, spec: MissionSpec, secrets: Mapping[str, str], patch: bytes) -> Grade:
    """`spec` is never started. It gives the sandbox, and the contract with its held-out checks."""
    try:
        inspection = asyncio.run(_inspect(home, spec, secrets, patch))
    except InputError as error:  # it is this task's trouble, and the others can go on
        raise ArgusError(f"It cannot be graded. {error}") from error
    hidden = {check.name for check in spec.contract.checks if check.held_out}
    failing = [each for each in inspection.evidence if each.outcome != "pass"]
    invalidating = [each.message for each in inspection.findings if each.category in _INVALIDATING]
    return Grade(
        resolved=not (failing or invalidating),
        visible=not invalidating and all(each.check in hidden for each in failing),
        detail=" ".join([*(f"`{headline(each.check)}`: {each.summary}." for each in failing), *invalidating]),
    )


async def _inspect(home: Home, spec: MissionSpec, secrets: Mapping[str, str], patch: bytes) -> Inspection:
    sandbox_spec, store = spec.sandbox_spec, Store.of(home)
    folder = Path(f"{sandbox_spec.repo}-grading")
    variables = {name: secrets[kept] for name, kept in sandbox_spec.env.items()}
    proxies = {name: secrets[kept] for name, kept in sandbox_spec.registries.proxies.items()}
    workspaces = Workspaces(folder, sandbox_spec, variables, [home.path], lambda: proxies)
    redact = Redactor.of((f"env.{name}", value) for name, value in variables.items())
    inspector = Inspector(workspaces, store, spec.contract, mission=spec.id, name="grade", epoch=1, redact=redact)
    await _clear(workspaces, folder)  # a killed run may have left it
    try:
        base = (await workspaces.capture()).tree
        result = await workspaces.adopt(_commit_with(Path(sandbox_spec.repo), patch))
        request = CheckRequest(base=base, baseline=await inspector.measure(base), tree=result, final=True)
        return await inspector.inspect(request.but(tree=await inspector.restored(request)))
    finally:
        await _clear(workspaces, folder)
        store.forget(f"missions/{spec.id}")


async def _clear(workspaces: Workspaces, folder: Path) -> None:
    if await asyncio.to_thread(folder.exists):
        await workspaces.close_all()
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _commit_with(repo: Path, patch: bytes) -> str:
    """The base with a patch applied, as a commit. None of the patch's files is ever written to this machine's disk."""
    with Git.unconfigured(repo).with_spare_index(repo / ".git") as git:
        git.run("read-tree", "HEAD")
        git.run("apply", "--cached", "--whitespace=nowarn", stdin=patch)
        return git.text("commit-tree", "-p", "HEAD", "-m", "The result", git.text("write-tree"))
