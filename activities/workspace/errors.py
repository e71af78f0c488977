"""What can go wrong in a workspace, besides losing it."""

from argus.core.errors import InputError


class FileProblem(Exception):
    """A request that cannot be met. The message is a plain sentence for the model that made it."""

    def __init__(self, sentence: str, missing: bool = False) -> None:
        super().__init__(sentence)
        self.missing = missing


class SetupFailed(InputError):
    """An install, a `setup` command or a service failed. The message ends with its output."""
