"""Where a workspace's supervisor runs, and what it can see there."""

from argus.activities.sandbox.backend import InnerPaths, Mount, Mounting, SandboxBackend, SandboxInstance
from argus.activities.sandbox.bubblewrap import Bubblewrap
from argus.activities.sandbox.docker import Docker
from argus.activities.sandbox.host import Host
from argus.core.workspace import SandboxSpec

__all__ = ["InnerPaths", "Mount", "Mounting", "SandboxBackend", "SandboxInstance", "sandbox_of"]


def sandbox_of(sandbox_spec: SandboxSpec) -> SandboxBackend:
    if sandbox_spec.sandbox == "docker":
        return Docker(sandbox_spec)
    return Bubblewrap() if sandbox_spec.sandbox == "bubblewrap" else Host()
