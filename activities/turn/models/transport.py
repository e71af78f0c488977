"""One request through a provider's SDK, which brings the headers, the event stream and its errors.

Bodies go in as bytes and events come out as dicts, through the SDKs' `post`. Their typed methods walk
every message of a request and build a model of every event, on each turn of a long transcript.
"""

import asyncio
import importlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from types import ModuleType
from typing import Any

from argus.activities.turn.models import clouds
from argus.activities.turn.models.access import Access
from argus.activities.turn.models.adapter import DONE, ProviderRequest
from argus.activities.turn.models.endpoints import base_url
from argus.activities.turn.models.faults import ServerError, fault
from argus.activities.turn.models.network import Network, network_for, pool
from argus.activities.turn.models.tokens import encoded
from argus.core.models import CLOUDS, ModelSettings, Provider

_CLIENTS: dict[Provider, tuple[str, str]] = {
    "anthropic": ("anthropic", "AsyncAnthropic"),
    "bedrock": ("anthropic", "AsyncAnthropicBedrock"),
    "vertex": ("anthropic", "AsyncAnthropicVertex"),
    "openai": ("openai", "AsyncOpenAI"),
    "openai-chat": ("openai", "AsyncOpenAI"),
}
_CONNECT_SECONDS = 20
_MOST_CLIENTS = 64

_clients: dict[tuple[object, ...], tuple[ModuleType, Any]] = {}


async def warm_up(provider: Provider) -> None:
    """Import the provider's SDK ahead of the first call. It takes seconds."""
    if provider in _CLIENTS:
        await asyncio.to_thread(importlib.import_module, _CLIENTS[provider][0])


class _EndMarker:
    """Watches a stream for `[DONE]`. OpenAI's SDK ends in the same way with it and without."""

    def __init__(self, stream: Any) -> None:
        self.seen = False
        self._events, stream._iter_events = stream._iter_events, self._watched

    async def _watched(self) -> AsyncGenerator[Any]:
        async with aclosing(self._events()) as events:
            async for event in events:
                self.seen |= event.data.startswith("[DONE]")
                yield event


class Connection:
    def __init__(self, sdk: ModuleType, client: Any, access: Access, *, is_cloud: bool) -> None:
        self._sdk = sdk
        self._client = client
        self._is_cloud = is_cloud
        self._headers = {} if access.key or is_cloud else {"Authorization": sdk.Omit()}
        self._headers |= {name.title(): value for name, value in access.headers.items()}

    async def events(self, request: ProviderRequest) -> AsyncGenerator[Any]:
        """Raises `ServerError` for what the server said, and `ConnectionError` when it could not be heard."""
        import httpx2

        sdk = self._sdk
        headers = self._headers.copy()
        for name, value in request.headers.items():  # a list of betas, to which the user may have added
            headers[name.title()] = ",".join(filter(None, [headers.get(name.title()), value]))
        # A cloud's client moves fields between the body and the path, so it cannot be given bytes.
        body = {"body": dict(request.body)} if self._is_cloud else {"content": encoded(request.body)}
        try:
            stream = await self._client.post(
                request.path,
                **body,
                options={"headers": headers},
                cast_to=object,
                stream=True,
                stream_cls=sdk.AsyncStream[object],
            )
            end = _EndMarker(stream)
            async with stream:
                async for event in stream:
                    yield event
            if end.seen:
                yield DONE
        except sdk.APIStatusError as error:
            status = None if error.status_code == 200 else error.status_code
            raise ServerError(error.body or error.message, status, error.response.headers) from None
        except (sdk.APIConnectionError, httpx2.RequestError, OSError) as error:
            cause = error.__cause__ or error
            raise ConnectionError(str(cause) or type(cause).__name__) from None
        except sdk.APIError as error:
            raise ServerError(error.body or error.message) from None


async def connect(model: ModelSettings, access: Access) -> Connection:
    if not all(secret.isascii() and secret.isprintable() for secret in (access.key or "", *access.headers.values())):
        raise fault("quota", "The API key or a header holds a character that cannot be sent. Set it again.")
    if model.provider in CLOUDS:
        login = await asyncio.to_thread(clouds.client_options, model, access)
    else:
        # Given no key, the SDKs look for one in the environment and on disk. This one is never sent.
        login = {"api_key": access.key or "none"}
    try:
        network, loop = network_for(model, access.env), asyncio.get_running_loop()
        where = (_CLIENTS[model.provider], base_url(model), tuple(login.items()), network, loop)
        found = _clients.pop(where, None) or await asyncio.to_thread(_new_client, *where)
    except ValueError as error:
        raise fault("fatal", f"The model's base_url is not a usable address: {error}") from None
    _clients[where] = found
    if len(_clients) > _MOST_CLIENTS:
        del _clients[next(iter(_clients))]  # it owns no connection, so there is nothing to close
    return Connection(*found, access, is_cloud=model.provider in CLOUDS)


def _new_client(
    kind: tuple[str, str], url: str, login: tuple[tuple[str, str | None], ...], network: Network, loop: object
) -> tuple[ModuleType, Any]:
    import httpx2

    sdk = importlib.import_module(kind[0])
    try:
        if (address := httpx2.URL(url)).scheme not in ("http", "https"):
            raise ValueError("it must begin with http:// or https://")
    except httpx2.InvalidURL as error:
        raise ValueError(error) from None
    # Azure's addresses may end in `?api-version=`, which has to come after the path that the SDK adds.
    options: dict[str, Any] = {"base_url": url.partition("?")[0], "default_query": dict(address.params), **dict(login)}
    options |= {"http_client": pool(network, loop), "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS)}
    if kind[0] == "anthropic":
        client = getattr(sdk, kind[1])(**options, max_retries=0, open_telemetry=False)
    else:
        client = getattr(sdk, kind[1])(**options, max_retries=0)
        client.organization = client.project = client.admin_api_key = None
    # Both read more headers from the environment, credentials among them, and have no option not to.
    client._custom_headers = {}
    return sdk, client
