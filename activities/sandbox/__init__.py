"""Where a workspace's supervisor runs, and what it can see there."""

from argus.activities.sandbox.backend import InnerPaths, Mount, Mounting, SandboxBackend, SandboxInstance
from argus.activities.sandbox.bubblewrap import Bubblewrap
from argus.activities.sandbox.docker import Docker
from argus.activities.sandbox.host import Host
from argus.core.workspace import SandboxSpec

__all__ = ["InnerPaths", "Mount", "Mounting", "SandboxBackend", "SandboxInstance", "sandbox_of"]


def sandbox_of(sandbox_spec: SandboxSpec) -> SandboxBackend:
    return (
        Docker(sandbox_spec)
        if sandbox_spec.sandbox == "docker"
        else Bubblewrap()
        if sandbox_spec.sandbox == "bubblewrap"
        else Host()
    )
