"""The watch, for any pipeline: `scan` one output, or mark each `step` and `trace` a run to find the culprit."""

import dataclasses
import inspect
import json
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any, Literal, ParamSpec, TypeVar, cast, get_args, overload

from pydantic import BaseModel

from argus.client.records import Records
from argus.client.signatures import Signatures
from argus.core.errors import ArgusError, InputError
from argus.core.watch.correlator import StepRecord, shapes
from argus.system.home import Home
from argus.verifiers.watch import Watch
from argus.verifiers.watch.traces import HISTORY, Kind, Report, handoff_of, scan_text

__all__ = ["Report", "SilentFailure", "Trace", "scan", "step", "trace"]

P = ParamSpec("P")
R = TypeVar("R")


class SilentFailure(ArgusError):
    """A step returned, and the watch made a critical finding in what it gave."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Trace:
    """The steps of one run."""

    def __init__(self) -> None:
        self._links: list[StepRecord] = []

    def report(self) -> Report:
        return Report.of(self._links)


_current: ContextVar[Trace | None] = ContextVar("argus.watch.trace", default=None)


def scan(output: object, kind: Kind | Literal["trace"] | None = None) -> Report:
    """Check a text, or a value as its JSON. Without `kind`, a diff, a trace or JSON is known by its look."""
    _require_known(kind, "trace")
    return scan_text(_watch(), _text(output), kind)


@contextmanager
def trace() -> Iterator[Trace]:
    """Record the steps that run inside the block, and in the tasks that it starts."""
    token = _current.set(run := Trace())
    try:
        yield run
    finally:
        _current.reset(token)


@overload
def step(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def step(
    *, name: str | None = None, kind: Kind | None = None, needs: Sequence[str] | None = None, strict: bool = True
) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def step(function: Callable[..., Any] | None = None, /, **options: Any) -> Callable[..., Any]:
    """Check all that a function returns. A critical finding raises `SilentFailure`, unless `strict` is false.

    Other findings go to the current trace or, outside one, become Python warnings. `needs` names the steps that
    feed this one, where that is not simply the one before.
    """
    if function is None:
        return partial(step, **options)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("A generator has no one output to check. Mark the function that gathers what it yields.")
    watched = _Step(function, **options)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with watched.running(args, kwargs) as check:
            result = function(*args, **kwargs)
        return check(result)

    @wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        with watched.running(args, kwargs) as check:
            result = await function(*args, **kwargs)
        return check(result)

    return call_async if inspect.iscoroutinefunction(function) else call


class _Step:
    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None = None,
        kind: Kind | None = None,
        needs: Sequence[str] | None = None,
        strict: bool = True,
    ) -> None:
        _require_known(kind)
        needs = [needs] if isinstance(needs, str) else needs
        self._link = StepRecord(step=name or getattr(function, "__name__", "step"), needs=cast(Any, needs))
        self._parameters = list(inspect.signature(function).parameters)
        self._kind, self._strict = kind, strict
        self._earlier: deque[str] = deque(maxlen=HISTORY)

    @contextmanager
    def running(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Callable[[R], R]]:
        """The input is noted first, because a step may change it in place."""
        given = dict(zip(self._parameters, args, strict=False)) | kwargs
        states = [fields for each in given.values() if isinstance(fields := _fields(each), Mapping)]
        link = self._link.but(takes=shapes(states[0] if len(states) == 1 else {}) | shapes(given))
        try:
            yield partial(self._check, link)
        except SilentFailure:
            raise  # from a step inside this one, which is on record
        except Exception as error:
            if run := _current.get():
                run._links.append(link.but(error=f"{type(error).__name__}: {error}"))
            raise

    def _check(self, link: StepRecord, result: R) -> R:
        text = _text(result)
        sighting = _watch().check(handoff_of(text, self._kind, tuple(self._earlier)))
        if not sighting.critical:
            self._earlier.append(text)
        run = _current.get() or Trace()
        run._links.append(link.but(gives=shapes(_fields(result)), findings=sighting.findings))
        if sighting.critical and self._strict:
            raise SilentFailure(run.report())
        if sighting.findings and not _current.get():
            warnings.warn(str(run.report()), RuntimeWarning, stacklevel=3)
        return result


@cache
def _watch() -> Watch:
    return Signatures(Records(Home())).watch()


def _require_known(kind: str | None, *others: str) -> None:
    if kind is not None and kind not in (kinds := (*get_args(Kind), *others)):
        raise InputError(f"The kind {kind!r} is not one of {', '.join(kinds)}.")


def _fields(value: object) -> object:
    if isinstance(value, BaseModel | Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def _text(value: object) -> str:
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="replace")
    try:
        return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_opaque)
    except (ValueError, RecursionError):  # it refers to itself
        return type(value).__name__


def _opaque(value: object) -> object:
    """What JSON has no form for is only named: to look inside an iterator would use it up."""
    return type(value).__name__ if (fields := _fields(value)) is value else fields
