"""Taking signals that a person may have typed into Temporal's own tools."""

import functools
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ParamSpec, cast

from pydantic import ValidationError, validate_call
from temporalio import workflow

from argus.core.upgrade.restart import OperatorSignal

P = ParamSpec("P")


def ignoring_malformed(handler: Callable[P, None]) -> Callable[P, None]:
    """Ignore a signal with the wrong number of inputs. As an error it would fail the workflow task for ever."""
    signature = inspect.signature(handler)

    @functools.wraps(handler)
    def lenient(*inputs: Any) -> None:
        inputs = inputs[:1] if len(signature.parameters) == 1 else inputs
        try:
            bound = signature.bind(*inputs)
        except TypeError:
            workflow.logger.warning("The signal %s came with %d inputs.", handler.__name__, len(inputs) - 1)
        else:
            handler(*bound.args, **bound.kwargs)

    return cast(Callable[P, None], lenient)


def take_over(handlers: object, signals: Iterable[OperatorSignal]) -> None:
    """Act on the signals that a run of an older version received and never acted on."""
    for signal in signals:
        with suppress(AttributeError, ValidationError):
            validate_call(getattr(handlers, signal.name))(*signal.inputs)
