"""Connecting to Temporal."""

import asyncio
import time
from collections.abc import Sequence

from temporalio.client import Client, Interceptor
from temporalio.envconfig import ClientConnectConfig

from argus.core.errors import ArgusError
from argus.core.text import headline
from argus.store.content import Store
from argus.store.payloads import converter
from argus.system.home import Home
from argus.temporal import cluster

_LOCAL_SECONDS = 60
_CLUSTER_SECONDS = 10


async def connect(home: Home, address: str, interceptors: Sequence[Interceptor] = ()) -> Client:
    """A server that is starting, or starting again, is waited for."""
    deadline = time.monotonic() + (_CLUSTER_SECONDS if home.cluster else _LOCAL_SECONDS)
    where = cluster.options(home.cluster) if home.cluster else ClientConnectConfig(target_host=address)
    while True:
        try:
            return await Client.connect(**where, data_converter=converter(Store.of(home)), interceptors=interceptors)
        except RuntimeError as error:
            if time.monotonic() > deadline:
                why = headline(str(error), 400) if home.cluster else f"See {home.logs / 'server.log'}."
                raise ArgusError(f"Temporal does not answer at {address}. {why}") from error
        await asyncio.sleep(0.1)
