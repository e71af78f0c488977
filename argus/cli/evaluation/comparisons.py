"""The suites whose cases are missions, and whose arms compare a direct agent with Argus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from argus.cli.app import Json, MaxAttempts, MaxCost, MaxTime, MaxTokens, Model, Sandbox, answer, say
from argus.cli.evaluation.options import RunOptions, evaluation
from argus.cli.option_sets import with_option_sets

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


class ComparisonOptions(NamedTuple):
    arms: Arms = None
    wave_size: WaveSize = 10
    max_attempts: MaxAttempts = None
    max_tokens: MaxTokens = None
    max_cost: MaxCost = None
    max_time: MaxTime = None
    model: Model = None


@evaluation.command()
@with_option_sets
def tasks(
    *,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Each task in it has a project/ and a contract.")],
    sandbox: Sandbox = None,
    contest: ComparisonOptions,
    run: RunOptions,
    json: Json = False,
) -> None:
    """Run your own tasks in each arm, and grade the results with their held-out tests.

    Each budget is for one task in one arm. Exits 1 if a case ended in an error, which a resumed run tries again.
    """
    from argus.evaluation.tasks import evaluate

    _show(evaluate(Path(folder), _setup(contest, run, sandbox)), json)


@evaluation.command()
@with_option_sets
def swebench(
    *,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="verified, lite, pro, or a JSON, JSON lines or Parquet file.")
    ],
    mode: Annotated[
        str, typer.Option(metavar="generate|grade|both", help="Make predictions, grade a run's, or both.")
    ] = "both",
    verify: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="A check for every mission. Else the Manager proposes some.")
    ] = None,
    contest: ComparisonOptions,
    run: RunOptions,
    json: Json = False,
) -> None:
    """Run SWE-bench instances in each arm, each in its image, and grade the results with the official harness.

    Each budget is for one instance in one arm. Exits 1 if a case ended in an error, which a resumed run tries again.
    """
    from argus.evaluation.swebench.suite import evaluate

    mode = mode.strip().lower()
    if mode == "grade" and not contest.arms:
        contest = contest._replace(arms=["all"])
    _show(evaluate(source, mode, verify or (), _setup(contest, run, "docker")), json)


def _setup(contest: ComparisonOptions, run: RunOptions, sandbox: str | None) -> "TaskSetup":
    from argus.config.fleet import located
    from argus.evaluation import arms
    from argus.evaluation.comparison import TaskSetup

    flags = {name: value for name, value in contest._asdict().items() if name not in ("arms", "wave_size")}
    return TaskSetup(
        choices=run.choices(located(), sandbox=sandbox, **flags),
        arms=arms.named(contest.arms or ()),
        selection=run.selection(),
        wave_size=contest.wave_size,
        workers=run.workers,
        run_id=run.run_id,
        force=run.force,
        tell=say,
    )


def _show(results: "ComparisonResults", json: bool) -> None:
    from argus.cli.text.evaluation import contest

    answer(results, json, contest)
    raise typer.Exit(1 if results.errors else 0)
