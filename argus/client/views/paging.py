"""Long lists, a page at a time."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from argus.core.errors import InputError
from argus.core.values import Value

T = TypeVar("T")


class Page(Value, Generic[T]):
    items: tuple[T, ...]
    page: int
    """From 1."""
    pages: int
    total: int


def paged(total: int, page: int | None, size: int, fetch: Callable[[range], Iterable[T]]) -> Page[T]:
    """None asks for the last page. So does a number beyond it, since a list may shrink while it is read."""
    if page is not None and page < 1:
        raise InputError(f"Pages count from 1, so there is no page {page}.")
    pages = max(1, -(-total // size))
    page = min(page or pages, pages)
    span = range((page - 1) * size, min(page * size, total))
    return Page(items=tuple(fetch(span)), page=page, pages=pages, total=total)
