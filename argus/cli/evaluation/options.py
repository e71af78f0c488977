"""`argus eval`: the group, and the options that every suite takes. Each suite's command is in a file of its own."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from argus.cli.app import BaseUrl, app, group

if TYPE_CHECKING:
    from argus.evaluation.runs import Selection
    from argus.evaluation.settings import EvaluationSettings
    from argus.system.home import Home

evaluation = group("Measure a model, or Argus itself, on a suite of cases. A run that is stopped can be resumed.")
app.add_typer(evaluation, name="eval")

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


class RunOptions(NamedTuple):
    base_url: BaseUrl = None
    agent: Agent = None
    config: Config = None
    ids: Ids = None
    patterns: Patterns = None
    limit: Limit = None
    workers: Workers = 1
    run_id: RunId = None
    force: Force = False

    def selection(self) -> "Selection":
        from argus.evaluation.runs import Selection

        return Selection(self.ids or (), self.patterns or (), self.limit)

    def choices(self, home: "Home", **flags: object) -> "EvaluationSettings":
        """With the suite's own `flags`."""
        from argus.client.steering import overrides
        from argus.evaluation.settings import EvaluationSettings

        return EvaluationSettings(home, overrides(base_url=self.base_url, **flags), self.config, self.agent)


# It registers its command with the group above.
from argus.cli.evaluation import bfcl  # noqa: E402, F401
