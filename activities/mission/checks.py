"""The activities that run the checks. Each try has its own epoch, which fences whatever an earlier one left running."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from temporalio import activity

from argus.activities.mission import preflight
from argus.activities.mission.inspection import Inspector
from argus.activities.runtime import Runtime, implements
from argus.activities.turn.models import warm_up
from argus.core import activities
from argus.core.errors import ArgusError, WorkspaceLost
from argus.core.mission.contract import Contract
from argus.core.mission.evidence import Baseline, Finding, Inspection, Names
from argus.core.values import Tree
from argus.core.workspace import SandboxSpec


def _inspector(runtime: Runtime, sandbox_spec: SandboxSpec, contract: Contract, name: str, tree: Tree) -> Inspector:
    return Inspector(
        runtime.workspaces(sandbox_spec),
        runtime.store,
        contract,
        mission=sandbox_spec.mission,
        name=name,
        epoch=activity.info().attempt,
        redact=runtime.redactor(sandbox_spec, tree),
    )


@contextmanager
def _tried_again_if_lost() -> Iterator[None]:
    """Nothing in these workspaces needs restoring, so a lost one is an ordinary fault, which gets a new try."""
    try:
        yield
    except WorkspaceLost as error:
        raise ArgusError(f"The sandbox was lost while the checks ran. {error}") from error


@implements(activities.MEASURE_BASELINE)
async def measure(runtime: Runtime, request: activities.MeasureBaseline) -> Baseline:
    name = f"baseline-{activity.info().activity_id}"
    with _tried_again_if_lost():
        return (await asyncio.gather(_measured(runtime, request, name), warm_up(request.provider)))[0]


async def _measured(runtime: Runtime, request: activities.MeasureBaseline, name: str) -> Baseline:
    sandbox_spec, numbers, redact = request.sandbox_spec, count(1), runtime.redactor(request.sandbox_spec, request.base)

    def inspector_for(contract: Contract) -> Inspector:
        return _inspector(runtime, sandbox_spec, contract, f"{name}-{next(numbers)}", request.base)

    return await preflight.measure(
        request.contract, request.base, runtime.workspaces(sandbox_spec), runtime.store, inspector_for, redact
    )


@implements(activities.FIND_TESTS)
async def find_tests(runtime: Runtime, request: activities.FindTests) -> activities.FoundTests:
    inspector = _inspector(runtime, request.sandbox_spec, request.contract, "find-tests", "")
    unknown, failing = inspector.unknown_tests, inspector.failing_tests
    return activities.FoundTests(
        unknown=await asyncio.to_thread(unknown, request.baseline, request.names),
        failing=await asyncio.to_thread(failing, request.baseline, request.names),
    )


@implements(activities.INSPECT)
async def inspect(runtime: Runtime, request: activities.Inspect) -> Inspection:
    name = f"{request.name}-{activity.info().activity_id}"  # an activity that is called anew counts its epochs from 1
    contract = preflight.as_tried(request.contract, request.check_request.baseline)
    with _tried_again_if_lost():
        inspection = await _inspector(
            runtime, request.sandbox_spec, contract, name, request.check_request.tree
        ).inspect(request.check_request)
    locks = await runtime.workspaces(request.sandbox_spec).environments.outdated_locks(request.check_request.tree)
    message = f"{Names.of(locks)}: installing what the manifests declare changes this. Call `install` to update it."
    outdated = [Finding(category="outdated_lock_file", severity="warning", message=message)] if locks else []
    return inspection.but(findings=(*inspection.findings, *outdated))
