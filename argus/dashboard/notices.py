"""What the client tells its user on the side, which the command line prints, goes back with the request's answer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from argus.core.text import headline
from argus.dashboard.fields import reworded

_MOST, _LONGEST = 12, 600
_TOLD: ContextVar[list[str]] = ContextVar("notices")


def tell(notice: str) -> None:
    _TOLD.get([]).append(notice)


@contextmanager
def collected() -> Iterator[list[str]]:
    told: list[str] = []
    token = _TOLD.set(told)
    try:
        yield told
    finally:
        _TOLD.reset(token)


def as_headers(told: list[str]) -> dict[str, str]:
    """A header, so that every shape of answer can carry them."""
    notices = [headline(reworded(each), _LONGEST) for each in dict.fromkeys(told)][-_MOST:]
    return {"Argus-Notices": json.dumps(notices)} if notices else {}
