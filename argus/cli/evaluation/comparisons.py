"""The suites whose cases are missions, and whose arms compare a direct agent with Argus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from argus.cli.evaluation import options
from argus.cli.options import BaseUrl, Json, MaxAttempts, MaxCost, MaxTime, MaxTokens, Model, Sandbox
from argus.cli.output import answer, say

if TYPE_CHECKING:
    from argus.evaluation.comparison import TaskSetup
    from argus.evaluation.scores import ComparisonResults

Arms = Annotated[
    list[str] | None,
    typer.Option(
        "--arm",
        metavar="ARM",
        help="direct, argus, no-review, no-ledger, no-knowledge or all. May be repeated. By default, the first two.",
    ),
]
WaveSize = Annotated[int, typer.Option(metavar="N", min=1, help="Tasks in a wave, which ends before the next begins.")]


def tasks(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Each task in it has a project/ and a contract.")],
    sandbox: Sandbox = None,
    arms: Arms = None,
    wave_size: WaveSize = 10,
    max_attempts: MaxAttempts = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_time: MaxTime = None,
    model: Model = None,
    base_url: BaseUrl = None,
    agent: options.Agent = None,
    config: options.Config = None,
    ids: options.Ids = None,
    patterns: options.Patterns = None,
    limit: options.Limit = None,
    workers: options.Workers = 1,
    run_id: options.RunId = None,
    force: options.Force = False,
    json: Json = False,
) -> None:
    """Run your own tasks in each arm, and grade the results with their held-out tests.

    Each budget is for one task in one arm. Exits 1 if a case ended in an error, which a resumed run tries again.
    """
    from argus.evaluation.tasks import evaluate

    _show(evaluate(Path(folder), _setup(context.params)), json)


def swebench(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="verified, lite, pro, or a JSON, JSON lines or Parquet file.")
    ],
    mode: Annotated[
        str, typer.Option(metavar="generate|grade|both", help="Make predictions, grade a run's, or both.")
    ] = "both",
    verify: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="A check for every mission. Else the Manager proposes some.")
    ] = None,
    arms: Arms = None,
    wave_size: WaveSize = 10,
    max_attempts: MaxAttempts = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_time: MaxTime = None,
    model: Model = None,
    base_url: BaseUrl = None,
    agent: options.Agent = None,
    config: options.Config = None,
    ids: options.Ids = None,
    patterns: options.Patterns = None,
    limit: options.Limit = None,
    workers: options.Workers = 1,
    run_id: options.RunId = None,
    force: options.Force = False,
    json: Json = False,
) -> None:
    """Run SWE-bench instances in each arm, each in its image, and grade the results with the official harness.

    Each budget is for one instance in one arm. Exits 1 if a case ended in an error, which a resumed run tries again.
    """
    from argus.evaluation.swebench.suite import evaluate

    mode = mode.strip().lower()
    implied = {"sandbox": "docker", "arms": arms or (["all"] if mode == "grade" else [])}
    _show(evaluate(source, mode, verify or (), _setup(context.params | implied)), json)


def _setup(given: dict[str, Any]) -> "TaskSetup":
    from argus.config.fleet import located
    from argus.evaluation import arms
    from argus.evaluation.comparison import TaskSetup
    from argus.evaluation.runs import Selection

    overriding = ("model", "base_url", "sandbox", "max_attempts", "max_tokens", "max_cost", "max_time")
    flags = {name: given[name] for name in overriding}
    return TaskSetup(
        choices=options.settings(located(), given["config"], given["agent"], **flags),
        arms=arms.named(given["arms"] or ()),
        selection=Selection(given["ids"] or (), given["patterns"] or (), given["limit"]),
        wave_size=given["wave_size"],
        workers=given["workers"],
        run_id=given["run_id"],
        force=given["force"],
        tell=say,
    )


def _show(results: "ComparisonResults", json: bool) -> None:
    from argus.cli.text.evaluation import results_table

    answer(results, json, results_table)
    raise typer.Exit(1 if results.errors else 0)
