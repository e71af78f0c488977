"""The steps that run the checks. Each try has its own epoch, which fences whatever an earlier one left running."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from temporalio import activity

from argus.activities import preflight
from argus.activities.inspection import Inspector
from argus.activities.models import warm_up
from argus.activities.runtime import Runtime, implements
from argus.core import steps
from argus.core.contract import Contract
from argus.core.errors import ArgusError, WorkspaceLost
from argus.core.evidence import Baseline, Finding, Inspection, Names
from argus.core.values import Tree
from argus.core.workspace import Site


def _inspector(runtime: Runtime, site: Site, contract: Contract, name: str, tree: Tree) -> Inspector:
    return Inspector(
        runtime.workshop(site),
        runtime.store,
        contract,
        mission=site.mission,
        name=name,
        epoch=activity.info().attempt,
        redact=runtime.redactor(site, tree),
    )


@contextmanager
def _tried_again_if_lost() -> Iterator[None]:
    """Nothing in these workspaces needs restoring, so a lost one is an ordinary fault, which gets a new try."""
    try:
        yield
    except WorkspaceLost as error:
        raise ArgusError(f"The sandbox was lost while the checks ran. {error}") from error


@implements(steps.MEASURE)
async def measure(runtime: Runtime, request: steps.Measure) -> Baseline:
    name = f"baseline-{activity.info().activity_id}"
    with _tried_again_if_lost():
        return (await asyncio.gather(_measured(runtime, request, name), warm_up(request.provider)))[0]


async def _measured(runtime: Runtime, request: steps.Measure, name: str) -> Baseline:
    site, numbers, redact = request.site, count(1), runtime.redactor(request.site, request.base)

    def inspector_for(contract: Contract) -> Inspector:
        return _inspector(runtime, site, contract, f"{name}-{next(numbers)}", request.base)

    return await preflight.measure(
        request.contract, request.base, runtime.workshop(site), runtime.store, inspector_for, redact
    )


@implements(steps.FIND_TESTS)
async def find_tests(runtime: Runtime, request: steps.FindTests) -> steps.FoundTests:
    inspector = _inspector(runtime, request.site, request.contract, "find-tests", "")
    unknown, failing = inspector.unknown_tests, inspector.failing_tests
    return steps.FoundTests(
        unknown=await asyncio.to_thread(unknown, request.baseline, request.names),
        failing=await asyncio.to_thread(failing, request.baseline, request.names),
    )


@implements(steps.INSPECT)
async def inspect(runtime: Runtime, request: steps.Inspect) -> Inspection:
    name = f"{request.name}-{activity.info().activity_id}"  # a step that is called anew counts its epochs from 1
    contract = preflight.as_tried(request.contract, request.trial.baseline)
    with _tried_again_if_lost():
        inspection = await _inspector(runtime, request.site, contract, name, request.trial.tree).inspect(request.trial)
    locks = await runtime.workshop(request.site).environments.outdated_locks(request.trial.tree)
    message = f"{Names.of(locks)}: installing what the manifests declare changes this. Call `install` to update it."
    outdated = [Finding(category="outdated_lock_file", severity="warning", message=message)] if locks else []
    return inspection.but(findings=(*inspection.findings, *outdated))
