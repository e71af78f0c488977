"""Where a workspace's supervisor runs, and what it can see there."""

from argus.activities.sandbox.backend import Cell, Inside, Mount, Mounting, Sandbox
from argus.activities.sandbox.bubblewrap import Bubblewrap
from argus.activities.sandbox.host import Host
from argus.core.workspace import SandboxKind

__all__ = ["BACKENDS", "Cell", "Inside", "Mount", "Mounting", "Sandbox", "diagnose"]

BACKENDS: dict[SandboxKind, Sandbox] = {"bubblewrap": Bubblewrap(), "host": Host()}


def diagnose(kind: SandboxKind) -> str | None:
    """Why this kind of sandbox cannot run here, and the choices; None if it can. Blocks, and may fetch bwrap."""
    return BACKENDS[kind].diagnose()
