"""The steps that only tell: the journal, the operator, and the archive."""

import json
import subprocess
from asyncio import to_thread

import structlog
from temporalio import activity
from temporalio.client import WorkflowExecutionStatus

from argus.activities.programs import environment
from argus.activities.runtime import NotYet, Runtime, implements
from argus.core import steps
from argus.core.steps import Nothing
from argus.store import histories

log = structlog.get_logger(__name__)

_NOTIFY_SECONDS = 15


@implements(steps.RECORD)
async def record(runtime: Runtime, nothing: Nothing) -> Nothing:
    """The events ride along, as they do with every step."""
    return nothing


@implements(steps.ANNOUNCE)
async def announce(runtime: Runtime, request: steps.Announce) -> Nothing:
    """A notice may come twice after a crash, with the same `id`. One that cannot be sent is only logged."""
    mission = request.site.mission
    notice = {"id": f"{mission}/{request.key}", "mission": mission, "status": request.status, "text": request.text}
    if request.notify.command:
        await to_thread(_run_command, request, notice)
    if url := request.notify.webhook and runtime.credentials.get(request.notify.webhook):
        await _post(url, notice)
    return Nothing()


def _run_command(request: steps.Announce, notice: dict[str, str]) -> None:
    argv = [notice["text"] if word == "{text}" else word for word in request.notify.command]
    try:
        subprocess.run(
            argv,
            input=json.dumps(notice).encode(),
            env=environment(request.site) | request.notify.desktop_env,
            cwd=request.site.user_home,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_NOTIFY_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("notify command failed", mission=notice["mission"], error=str(error))


async def _post(url: str, notice: dict[str, str]) -> None:
    import httpx2

    try:
        async with httpx2.AsyncClient(timeout=_NOTIFY_SECONDS) as client:
            (await client.post(url, json=notice)).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # The error's own text would quote the URL, which is a secret.
        log.warning("webhook failed", mission=notice["mission"], error=type(error).__name__)


@implements(steps.ARCHIVE)
async def archive(runtime: Runtime, request: steps.MissionId) -> Nothing:
    client, mission = activity.client(), request.mission
    if (await client.get_workflow_handle(mission).describe()).status == WorkflowExecutionStatus.RUNNING:
        raise NotYet("The mission has not closed yet.")
    await to_thread(runtime.credentials.forget, mission)
    runs = [await to_thread(histories.keep, runtime.store, each) async for each in histories.fetch(client, mission)]
    kept = histories.Archive(mission=mission, runs=tuple(runs))
    await to_thread(runtime.store.remember, histories.archive_name(mission), kept)
    return Nothing()
