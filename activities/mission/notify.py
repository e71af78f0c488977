"""The channels by which the operator is told of a wait, an ending or a campaign's problem."""

import asyncio
import json
import subprocess
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from argus.activities.runtime import Runtime, implements
from argus.activities.workspace.programs import environment
from argus.core import activities

log = structlog.get_logger(__name__)

_SECONDS = 15


class _NotSent(Exception):
    """Its text never quotes a URL, which is a secret."""


@implements(activities.NOTIFY)
async def announce(runtime: Runtime, request: activities.Notice) -> activities.NoticeResult:
    """A notice may come twice after a crash, with the same `id`."""
    mission, notify = request.sandbox_spec.mission, request.notify
    notice = {"id": f"{mission}/{request.key}", "mission": mission, "status": request.status, "text": request.text}
    channels: dict[str, Callable[[], Awaitable[None]]] = {}
    if notify.command:
        channels["command"] = partial(to_thread, _run_command, request, notice)
    if webhook := notify.webhook and runtime.credentials.get(notify.webhook):
        channels["webhook"] = partial(_post, webhook, notice)
    for number, url in enumerate(runtime.credentials.get(notify.urls).split() if notify.urls else (), 1):
        channels[f"url {number}"] = partial(to_thread, _apprise, url, notice)

    async def fails(name: str) -> bool:
        try:
            await channels[name]()
        except _NotSent as why:
            log.warning("notice not sent", mission=mission, channel=name, error=str(why))
            return True
        return False

    due = [name for name in channels if request.only is None or name in request.only]
    failures = await asyncio.gather(*map(fails, due))
    return activities.NoticeResult(failed=tuple(name for name, failed in zip(due, failures, strict=True) if failed))


def _run_command(request: activities.Notice, notice: dict[str, str]) -> None:
    argv = [notice["text"] if word == "{text}" else word for word in request.notify.command]
    try:
        subprocess.run(
            argv,
            input=json.dumps(notice).encode(),
            env=environment(request.sandbox_spec) | request.notify.desktop_env,
            cwd=request.sandbox_spec.user_home,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise _NotSent(error) from None


async def _post(url: str, notice: dict[str, str]) -> None:
    import httpx2

    try:
        async with httpx2.AsyncClient(timeout=_SECONDS) as client:
            (await client.post(url, json=notice)).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _NotSent(type(error).__name__) from None


def _apprise(url: str, notice: dict[str, str]) -> None:
    import apprise

    title, _, body = notice["text"].partition("\n")
    if not apprise.Apprise(url).notify(title=title, body=body or title, body_format=apprise.NotifyFormat.TEXT):
        raise _NotSent("The service did not take it.")
