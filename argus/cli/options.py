"""Arguments and options that several commands take."""

from typing import Annotated

import typer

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
