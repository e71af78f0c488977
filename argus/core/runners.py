"""An outside coding program that stands in for the Engineer."""

from argus.core.values import Value
from argus.core.workspace import SandboxSpec

PLACEHOLDERS = ("prompt", "prompt_file", "out")
LONGEST_ARGUMENT_BYTES = 120_000
"""Linux takes 128 KiB in one argument or variable."""


class Runner(Value):
    name: str
    run: tuple[str, ...]
    env: dict[str, str] = {}
    """Variables for it alone, each with the name of the credential that holds its value."""
    settings: dict[str, str] = {}
    """Variables with fixed values."""
    network: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    summary: str = ""
    """The file in which it leaves its account. Without one, that is the end of what it prints."""
    timeout_seconds: float = 3_600

    def at(self, sandbox_spec: SandboxSpec) -> SandboxSpec:
        """The spec of the runner's own sandbox. Its keys and hosts never reach a sandbox where checks run."""
        return sandbox_spec.but(
            env=sandbox_spec.env | self.env,
            network=sandbox_spec.network + self.network,
            commands=(*sandbox_spec.commands, self.run[0]),
        )
