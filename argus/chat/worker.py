"""The worker inside a chat's process. It has the shell's environment, and shows its work as it goes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress

from temporalio import runtime as core
from temporalio.client import Client

from argus.activities.runtime import Runtime
from argus.activities.runtime.observer import Observer
from argus.activities.turn.mcp import Servers
from argus.activities.workspace import Workspaces
from argus.activities.workspace.checkout import Checkout
from argus.client.views.trajectories import is_a_path
from argus.config.settings import Settings
from argus.core.errors import ArgusError
from argus.core.mission.events import Batch, Event
from argus.core.workspace import SandboxSpec
from argus.store.credentials import Credentials
from argus.system import logs
from argus.system.home import Home
from argus.temporal.connection import connect
from argus.temporal.local import Local
from argus.worker import build

_LOOK_SECONDS = 2


class MemoryCredentials(Credentials):
    """Kept in memory, so a chat's keys never reach the disk. Secret-looking variables of the shell are masked too."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.secrets = {f"shell/env.{name}": value for name, value in env.items() if not is_a_path(value)}

    def get(self, name: str) -> str:
        """A session that goes on after a crash may name a key that this shell does not have."""
        return self.secrets.get(name, "")

    def _named_values(self, mission: str) -> Iterable[tuple[str, str]]:
        return [(name.partition("/")[2], value) for name, value in self.secrets.items()]


class ChatRuntime(Runtime):
    def __init__(
        self,
        home: Home,
        checkout: Checkout,
        credentials: MemoryCredentials,
        observer: Observer,
        on_event: Callable[[Event], None],
    ) -> None:
        super().__init__(home)
        self.credentials, self.observer = credentials, observer
        self.servers = Servers(self.store, credentials, home, lambda location: self.attach(location).folder, None)
        self._checkout, self._on_event = checkout, on_event
        self._recorded: set[tuple[str, int]] = set()

    def workspaces(self, sandbox_spec: SandboxSpec) -> Workspaces:
        return self._checkout

    async def record(self, batch: Batch) -> None:
        for each in batch.envelopes:
            if (each.workflow, each.seq) not in self._recorded:
                self._recorded.add((each.workflow, each.seq))
                self._on_event(each.event)


def keep_the_terminal_quiet(home: Home, settings: Settings) -> None:
    home.create()
    core.Runtime.set_default(core.Runtime(telemetry=core.TelemetryConfig(logging=None)), error_if_already_set=False)
    logs.configure(settings.log_level or "info", file=home.logs / "chat.log")
    logging.captureWarnings(capture=True)
    if not settings.enable_logging:
        logging.disable()


@asynccontextmanager
async def hosting(runtime: ChatRuntime, queue: str) -> AsyncIterator[Client]:
    local = Local(runtime.home)

    async def keep_server_running() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            with suppress(ArgusError, OSError):
                if not local.server():
                    await asyncio.to_thread(local.start_server)

    await asyncio.to_thread(local.start_server)
    client, keeper = await connect(runtime.home, local.address()), asyncio.create_task(keep_server_running())
    try:
        async with build(client, runtime, queue, grace_seconds=0):
            yield client
    finally:
        keeper.cancel()
        await runtime.servers.close()
