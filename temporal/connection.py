"""Connecting to Temporal."""

import asyncio
import time
from datetime import timedelta

from google.protobuf.duration_pb2 import Duration
from temporalio.api.namespace.v1 import NamespaceConfig
from temporalio.api.workflowservice.v1 import UpdateNamespaceRequest
from temporalio.client import Client

from argus.core.errors import ArgusError
from argus.store.content import Store
from argus.store.payloads import converter
from argus.system.home import Home

_RETENTION = timedelta(days=3_650)
_PATIENCE_SECONDS = 60


async def connect(home: Home, address: str) -> Client:
    """A server that is starting, or starting again, is waited for."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return await Client.connect(address, data_converter=converter(Store(home.store)))
        except RuntimeError as error:
            if time.monotonic() > deadline:
                raise ArgusError(f"Temporal does not answer at {address}. See {home.logs / 'server.log'}.") from error
        await asyncio.sleep(0.1)


async def keep_histories(client: Client) -> None:
    """A new server forgets closed workflows after a day."""
    retention = Duration(seconds=int(_RETENTION.total_seconds()))
    request = UpdateNamespaceRequest(
        namespace=client.namespace, config=NamespaceConfig(workflow_execution_retention_ttl=retention)
    )
    await client.workflow_service.update_namespace(request, retry=True, timeout=timedelta(seconds=_PATIENCE_SECONDS))
