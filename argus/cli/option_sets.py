"""Options that several commands take, declared once as the fields of a named tuple. Typer has no way to say that."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """Typer is shown the fields of each parameter that is a named tuple, and the command is given the tuple."""
    declared = signature(command).parameters
    sets = {name: each.annotation for name, each in declared.items() if hasattr(each.annotation, "_fields")}
    options = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name, each in declared.items()
        for option in (signature(sets[name]).parameters.values() if name in sets else [each])
    ]

    @wraps(command)
    def spread(**given: Any) -> None:
        gathered = {name: kind(*map(given.pop, kind._fields)) for name, kind in sets.items()}
        command(**given, **gathered)

    vars(spread)["__signature__"] = Signature(options)
    spread.__annotations__ = {each.name: each.annotation for each in options}
    return spread
