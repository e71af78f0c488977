"""Results go to stdout and progress to stderr, and neither can drive the terminal."""

import json
import sys
from collections.abc import Callable
from typing import TypeVar

from argus.core.text import printable

T = TypeVar("T")


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def as_json(value: object) -> str:
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(value), indent=2)


def print_json(value: object) -> None:
    print(as_json(value))


def answer(value: T, in_json: bool, words: Callable[[T], str] | str) -> None:
    if in_json:
        print_json(value)
    elif text := words if isinstance(words, str) else words(value):
        print(printable(text.rstrip("\n")))
