"""What the commands share. Results go to stdout and progress to stderr, and neither can drive the terminal."""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from argus.core.text import printable

if TYPE_CHECKING:
    from argus.client import Client
    from argus.client.records import Records

T = TypeVar("T")


def group(description: str, *, bare_is_help: bool = True) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=bare_is_help,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = group(
    "Hand a goal and a git repository to Argus, and get a branch whose checks pass, or an honest account of why not."
    "\n\nWith no command, it is a coding agent in your terminal. The options are for that.",
    bare_is_help=False,
)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]
MissionId = Annotated[
    str, typer.Argument(metavar="ID", help="A mission's id, a unique prefix, or `last` for this repository's last.")
]
WaitId = Annotated[str, typer.Argument(metavar="WAIT", help="As `argus approvals` lists it.")]
Repo = Annotated[str, typer.Option(metavar="DIR", help="The repository.")]
Model = Annotated[
    str | None, typer.Option(metavar="PROVIDER:NAME", help="For every role: anthropic, openai or openai-chat.")
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The model's server.")]
Sandbox = Annotated[
    str | None, typer.Option(metavar="KIND", help="bubblewrap, docker, or host, which isolates nothing.")
]
OldTests = Annotated[
    str | None, typer.Option(metavar="review|strict", help="Whether passing tests may change, if a Reviewer agrees.")
]
MayChange = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Protected files that may change. May be repeated.")
]
Network = Annotated[
    list[str] | None, typer.Option(metavar="HOST", help="A host that the sandbox may reach. May be repeated.")
]
MaxAttempts = Annotated[str | None, typer.Option(metavar="N", help="Failed attempts in a row before giving up.")]
MaxTokens = Annotated[str | None, typer.Option(metavar="N", help="The token budget, such as 5M.")]
MaxCost = Annotated[str | None, typer.Option(metavar="USD", help="The cost budget.")]
MaxTime = Annotated[str | None, typer.Option(metavar="TIME", help="The budget of working time, such as 8h.")]
Uses = Annotated[int, typer.Option(metavar="N", help="How many times the action may run.")]
Expires = Annotated[str | None, typer.Option(metavar="TIME", help="How long the lease lasts, such as 2h.")]


def client() -> "Client":
    from argus.client import Client

    return Client(on_notice=say, cwd=".")


def records() -> "Records":
    from argus.client.records import Records
    from argus.config.fleet import located
    from argus.system.files import work_tree_of

    return Records(located(), work_tree_of("."))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2))


def answer(value: T, as_json: bool, words: Callable[[T], str] | str) -> None:
    if as_json:
        print_json(value)
    elif text := words if isinstance(words, str) else words(value):
        print(printable(text.rstrip("\n")))
