"""The way to a server: through which proxy, and trusting which certificates."""

import os
import sys
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from argus.activities.turn.models.endpoints import base_url, is_local
from argus.activities.turn.models.faults import fault
from argus.core.models import CERTIFICATE_VARIABLES, ModelSettings

_KEEP_ALIVE_SECONDS = 50


class Network(NamedTuple):
    proxy: str | None
    certificates: tuple[str, ...]
    """Files and folders, which are trusted as well as the system's store."""


def network_for(model: ModelSettings, env: Mapping[str, str]) -> Network:
    paths = (path for name in CERTIFICATE_VARIABLES for path in env.get(name, "").split(os.pathsep) if path)
    return Network(None if is_local(model) else proxy_for(base_url(model), env), tuple(dict.fromkeys(paths)))


def proxy_for(url: str, env: Mapping[str, str]) -> str | None:
    parts = urlsplit(url)
    given = {kind: env.get(f"{kind}_proxy") or env.get(f"{kind.upper()}_PROXY") for kind in (parts.scheme, "all", "no")}
    proxy = given[parts.scheme] or given["all"]
    if sys.platform == "darwin" and not proxy and not urllib.request.proxy_bypass_macosx_sysconf(parts.netloc):
        proxy = urllib.request.getproxies_macosx_sysconf().get(parts.scheme)
    exempt = {"no": given["no"] or ""}
    if not proxy or urllib.request.proxy_bypass_environment(parts.netloc, exempt):  # type: ignore[attr-defined]
        return None
    return proxy.replace("socks://", "socks5h://", 1) if "://" in proxy else f"http://{proxy}"


@lru_cache(maxsize=16)
def pool(network: Network, loop: object) -> Any:
    """Connections belong to an event loop."""
    import httpx2

    trusted = httpx2.create_ssl_context(trust_env=False)
    for path in network.certificates:
        with suppress(OSError):  # a stale variable matters only if the server needs it, and then the handshake says so
            trusted.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=_KEEP_ALIVE_SECONDS)
    try:
        url = network.proxy
        proxy = httpx2.Proxy(url, ssl_context=trusted if url.startswith("https:") else None) if url else None
    except (ValueError, httpx2.InvalidURL):
        raise fault("fatal", "The proxy must be an http://, https://, socks5:// or socks5h:// address.") from None
    return httpx2.AsyncClient(limits=limits, proxy=proxy, verify=trusted, trust_env=False, follow_redirects=False)
