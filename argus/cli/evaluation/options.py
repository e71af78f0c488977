"""The options that every suite takes."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from argus.evaluation.settings import EvaluationSettings
    from argus.system.home import Home

Ids = Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="Only this case. May be repeated.")]
Patterns = Annotated[
    list[str] | None,
    typer.Option("--pattern", metavar="GLOB", help="Only cases whose id matches, such as 'django*'. May be repeated."),
]
Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first so many cases.")]
Workers = Annotated[int, typer.Option(metavar="N", min=1, max=64, help="How many cases are worked on at once.")]
RunId = Annotated[str | None, typer.Option(metavar="NAME", help="Names the run. If it exists, it is resumed.")]
Force = Annotated[bool, typer.Option("--force", help="Discard what the run has done, and begin it again.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Use this agent's model: claude, codex, or your own.")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="Settings to lay over the home's configuration.")]


def settings(home: "Home", config: str | None, agent: str | None, **flags: object) -> "EvaluationSettings":
    from argus.client import overrides
    from argus.evaluation.settings import EvaluationSettings

    return EvaluationSettings(home, overrides(**flags), config, agent)
