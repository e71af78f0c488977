"""The way out of a sandbox that has no network: a proxy for the hosts that the contract lists.

A socket stays in the network namespace that it was made in. So the supervisor listens on the
sandbox's loopback and passes those listening sockets to a proxy outside, which accepts on them
and connects from there. They go over a control socket pair that then stays open: when either
process ends, the other sees it close and ends too.
"""

import json
import os
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from argus.activities.sandbox.backend import SandboxInstance
from argus.core.values import Value
from argus.core.workspace import Endpoint
from argus.system.processes import BackgroundProcess

# Above the ports that the kernel gives out, and not one that a service is likely to want.
PROXY_ADDRESS = ("127.0.0.1", 61128)

USER_PROXIES = "ARGUS_USER_PROXIES"

_FIRST_UNPRIVILEGED_PORT = 1024
_URL = f"http://{Endpoint(*PROXY_ADDRESS)}"
_VARIABLES = {"HTTP_PROXY": _URL, "HTTPS_PROXY": _URL, "NO_PROXY": "localhost,127.0.0.1,::1"}

PROXY_ENV = {**_VARIABLES, **{name.lower(): value for name, value in _VARIABLES.items()}, "NODE_USE_ENV_PROXY": "1"}


class ProxySettings(Value):
    """What a proxy is started with."""

    control: int
    network: tuple[str, ...]
    homes: tuple[Path, ...]
    """Folders that may be an `ARGUS_HOME`."""
    registries: tuple[str, ...] = ()
    """The entries of `network` that are reached through the user's own proxy, if they have one."""

    @classmethod
    def for_instance(cls, instance: SandboxInstance, control: int) -> Self:
        return cls(control=control, network=instance.network, homes=instance.hidden, registries=instance.registries)


def forwarded_ports(network: Iterable[str]) -> dict[tuple[str, int], Endpoint]:
    """Clients skip the proxy for loopback, so a listed loopback port is forwarded at the same address."""
    addresses = {}
    for entry in map(Endpoint.parse, network):
        with suppress(ValueError):
            address = ip_address("127.0.0.1" if entry.host == "localhost" else entry.host)
            if address.is_loopback and entry.port and entry.port >= _FIRST_UNPRIVILEGED_PORT:
                addresses[str(address), entry.port] = entry
    return {address: entry for address, entry in addresses.items() if address != PROXY_ADDRESS}


def proxies_env(instance: SandboxInstance) -> dict[str, str]:
    """They may hold a password, so they are not in argv. Under their own names, libraries would use them too."""
    return {USER_PROXIES: json.dumps(dict(instance.proxies))}


@contextmanager
def proxy_for(instance: SandboxInstance) -> Iterator[int]:
    """Start a proxy, and yield the end of its control socket that the supervisor is to inherit."""
    inner, outer = socket.socketpair()
    with inner:
        with outer:
            settings = ProxySettings.for_instance(instance, outer.fileno())
            argv = [sys.executable, "-P", "-m", f"{__name__}.proxy", settings.model_dump_json()]
            env = {name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ}
            BackgroundProcess.spawn(
                argv, log=instance.log, env=env | proxies_env(instance), cwd=Path("/"), pass_fds=[outer.fileno()]
            )
        yield inner.fileno()
