"""A cluster that is not Argus's own: how to reach it, and what it will let Argus have."""

import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from google.protobuf.duration_pb2 import Duration
from temporalio.api.enums.v1 import IndexedValueType, TaskQueueType
from temporalio.api.namespace.v1 import NamespaceConfig
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest, UpdateNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.service import RPCError, RPCStatusCode

from argus.core import names
from argus.core.errors import InputError
from argus.core.text import headline
from argus.system.cluster import Cluster

ATTRIBUTES = (names.PROJECT_ATTRIBUTE, names.STATUS_ATTRIBUTE)
WANTED_RETENTION = timedelta(days=30)
_RPC_TIMEOUT = timedelta(seconds=15)


class ClusterFeatures(NamedTuple):
    namespace: str
    workers: list[str]
    """Those that were heard from in the last few minutes."""
    searchable: bool
    retention: timedelta | None


def options(cluster: Cluster) -> ClientConnectConfig:
    """Temporal's variables beat Argus's configuration, which beats the profile."""
    written = {
        "TEMPORAL_PROFILE": cluster.profile,
        "TEMPORAL_ADDRESS": cluster.address,
        "TEMPORAL_NAMESPACE": cluster.namespace,
        "TEMPORAL_API_KEY": cluster.api_key,
        "TEMPORAL_TLS": "" if cluster.tls is None else str(cluster.tls).lower(),
        "TEMPORAL_TLS_SERVER_CA_CERT_PATH": cluster.ca_file,
        "TEMPORAL_TLS_CLIENT_CERT_PATH": cluster.cert_file,
        "TEMPORAL_TLS_CLIENT_KEY_PATH": cluster.key_file,
        "TEMPORAL_TLS_SERVER_NAME": cluster.server_name,
    }
    env = {name: value for source in (written, os.environ) for name, value in source.items() if value}
    try:
        found = ClientConfig.load_client_connect_config(override_env_vars=env)
    except (RuntimeError, OSError) as error:
        where = f" ({Path(error.filename)})" if isinstance(error, OSError) and error.filename else ""
        raise InputError(f"Temporal's settings cannot be read{where}: {headline(str(error), 300)}") from None
    if not found.get("target_host"):
        raise InputError("Temporal's profile has no address. Set TEMPORAL_ADDRESS, or `temporal.address`.")
    return found


async def prepare(client: Client) -> None:
    """Ask for search attributes and a month's retention. A cluster may refuse either, and Argus works without."""
    for name in ATTRIBUTES:
        keyword = {name: IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD}
        request = AddSearchAttributesRequest(namespace=client.namespace, search_attributes=keyword)
        with suppress(RPCError):
            await client.operator_service.add_search_attributes(request, timeout=_RPC_TIMEOUT)
    if (kept := await retention(client)) and kept < WANTED_RETENTION:
        with suppress(RPCError):
            await set_retention(client, WANTED_RETENTION)


async def set_retention(client: Client, period: timedelta, *, retry: bool = False) -> None:
    config = NamespaceConfig(workflow_execution_retention_ttl=Duration(seconds=int(period.total_seconds())))
    request = UpdateNamespaceRequest(namespace=client.namespace, config=config)
    await client.workflow_service.update_namespace(
        request, retry=retry, timeout=4 * _RPC_TIMEOUT if retry else _RPC_TIMEOUT
    )


async def retention(client: Client) -> timedelta | None:
    try:
        request = DescribeNamespaceRequest(namespace=client.namespace)
        found = await client.workflow_service.describe_namespace(request, timeout=_RPC_TIMEOUT)
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            raise InputError(f"The cluster has no namespace {client.namespace}.") from None
        return None
    return found.config.workflow_execution_retention_ttl.ToTimedelta()


async def is_searchable(client: Client) -> bool:
    """Found out by a query, since a cluster that hides its list of attributes still answers those."""
    try:
        await client.count_workflows(" AND ".join(f"{name} = 'none'" for name in ATTRIBUTES), rpc_timeout=_RPC_TIMEOUT)
    except RPCError:
        return False
    return True


async def survey(client: Client, queue: str) -> ClusterFeatures:
    kept = await retention(client)
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    found = await client.workflow_service.describe_task_queue(request, timeout=_RPC_TIMEOUT)
    return ClusterFeatures(
        client.namespace, sorted(each.identity for each in found.pollers), await is_searchable(client), kept
    )
