"""Errors, split by who must act. A failing check or command is not one of these: it is a result."""


class ArgusError(Exception):
    """The message names the thing, the cause and, where there is one, the remedy."""


class InputError(ArgusError):
    """The operator must change an argument, a file, the repository or the machine. Retrying is useless."""


class NoModel(InputError):
    """`offers` are the models of the agent programs that are signed in."""

    def __init__(self, message: str, offers: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.offers = offers


class WorkspaceLost(ArgusError):
    """A workspace's supervisor is gone, or its epoch is over. Restore the last snapshot under a new epoch."""


class Unavailable(ArgusError):
    """An outside service cannot answer now, and may later."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds
