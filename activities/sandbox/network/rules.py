"""What the proxy lets through. A name is judged before it is looked up, and its addresses after."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TypeAlias

from argus.core.workspace import Endpoint

Address: TypeAlias = IPv4Address | IPv6Address

_WEB_PORTS = (80, 443)
_THIS_HOST = ip_network("0.0.0.0/8")


class Forbidden(Exception):
    """A connection that the contract does not allow. The message is one line, for the command's output."""


def require_listed(target: Endpoint, allowed: Iterable[Endpoint]) -> None:
    ports = listed_ports(target.host, allowed)
    if target.port not in ports and not (None in ports and target.port in _WEB_PORTS):
        entry = Endpoint(target.host) if target.port in _WEB_PORTS else target
        raise Forbidden(
            f"The sandbox may not reach {target}. To allow it, list {entry} under `network` in the contract."
        )


def require_safe(
    target: Endpoint, allowed: Iterable[Endpoint], *, is_near: bool, reserved_ports: Collection[int]
) -> None:
    """Whoever controls a listed name can point it at this machine, so the contract must list the port too."""
    if not is_near:
        return
    if target.port in reserved_ports:
        raise Forbidden(f"The sandbox may not reach {target}: the port is Argus's own, whatever `network` lists.")
    if target.port not in listed_ports(target.host, allowed):
        raise Forbidden(
            f"The sandbox may not reach {target}, which leads to this machine or its link. "
            f"To allow it, list {target}, with the port, under `network` in the contract."
        )


def near(address: str, own: Iterable[str]) -> bool:
    """Whether it is link-local or leads to this machine, whose interfaces have the addresses `own`."""
    plain = _plain(address)
    is_special = plain.is_loopback or plain.is_link_local or plain.is_unspecified or plain in _THIS_HOST
    return is_special or plain in map(_plain, own)


def _plain(address: str) -> Address:
    parsed = ip_address(address.partition("%")[0])
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed


def listed_ports(host: str, allowed: Iterable[Endpoint]) -> set[int | None]:
    """None stands for an entry that names no port."""

    def covers(pattern: str) -> bool:
        return host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern

    return {entry.port for entry in allowed if covers(entry.host)}
