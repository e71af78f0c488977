"""One request through a provider's SDK, which brings the headers, the event stream and its errors.

Bodies go in as bytes and events come out as dicts, through the SDKs' `post`. Their typed methods walk
every message of a request and build a model of every event, on each turn of a long transcript.
"""

import asyncio
import importlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import lru_cache
from types import ModuleType
from typing import Any

from argus.activities.models.adapter import DONE, Request
from argus.activities.models.endpoints import base_url, is_local
from argus.activities.models.faults import ServerError, fault
from argus.activities.models.tokens import encoded
from argus.core.models import ModelSettings, Provider

_SDKS: dict[Provider, str] = {"anthropic": "anthropic", "openai": "openai", "openai-chat": "openai"}
_CONNECT_SECONDS = 20
_KEEP_ALIVE_SECONDS = 50
_MOST_CLIENTS = 64

_clients: dict[tuple[object, ...], tuple[ModuleType, Any]] = {}


async def warm_up(provider: Provider) -> None:
    """Import the provider's SDK ahead of the first call. It takes seconds."""
    await asyncio.to_thread(importlib.import_module, _SDKS[provider])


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
    def __init__(self, sdk: ModuleType, client: Any, *, has_key: bool) -> None:
        self._sdk = sdk
        self._client = client
        self._headers = {} if has_key else {"Authorization": sdk.Omit()}

    async def events(self, request: Request) -> AsyncGenerator[Any]:
        """Raises `ServerError` for what the server said, and `ConnectionError` when it could not be heard."""
        import httpx2

        sdk = self._sdk
        try:
            stream = await self._client.post(
                request.path,
                content=encoded(request.body),
                options={"headers": self._headers | request.headers},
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


async def connect(model: ModelSettings, key: str | None) -> Connection:
    if key and not (key.isascii() and key.isprintable()):
        raise fault("quota", "The API key holds a character that no key has. Set it again.")
    try:
        where = (_SDKS[model.provider], base_url(model), key, is_local(model), asyncio.get_running_loop())
        found = _clients.pop(where, None) or await asyncio.to_thread(_new_client, *where)
    except ValueError as error:
        raise fault("fatal", f"The model's base_url is not a usable address: {error}") from None
    _clients[where] = found
    if len(_clients) > _MOST_CLIENTS:
        del _clients[next(iter(_clients))]  # it owns no connection, so there is nothing to close
    return Connection(*found, has_key=bool(key))


def _new_client(name: str, url: str, key: str | None, local: bool, loop: object) -> tuple[ModuleType, Any]:
    import httpx2

    sdk = importlib.import_module(name)
    try:
        if httpx2.URL(url).scheme not in ("http", "https"):
            raise ValueError("it must begin with http:// or https://")
    except httpx2.InvalidURL as error:
        raise ValueError(error) from None
    # Given no key, the SDKs look for one in the environment and on disk. This one is never sent.
    options: dict[str, Any] = {"api_key": key or "none", "base_url": url, "max_retries": 0}
    options |= {"http_client": _pool(local, loop), "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS)}
    if name == "anthropic":
        client = sdk.AsyncAnthropic(**options, open_telemetry=False)
    else:
        client = sdk.AsyncOpenAI(**options)
        client.organization = client.project = client.admin_api_key = None
    # Both read more headers from the environment, credentials among them, and have no option not to.
    client._custom_headers = {}
    return sdk, client


@lru_cache(maxsize=8)
def _pool(local: bool, loop: object) -> Any:
    """Connections belong to an event loop. Proxy settings are the machine's, and apply to all but loopback."""
    import httpx2

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=_KEEP_ALIVE_SECONDS)
    return httpx2.AsyncClient(limits=limits, trust_env=not local, follow_redirects=False)
