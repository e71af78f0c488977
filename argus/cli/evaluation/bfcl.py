"""`argus eval bfcl`."""

from typing import TYPE_CHECKING, Annotated

import typer

from argus.cli.evaluation import options
from argus.cli.options import BaseUrl, Json
from argus.cli.output import answer, say
from argus.cli.text.columns import table
from argus.core.text import count

if TYPE_CHECKING:
    from argus.evaluation.bfcl.suite import Results

Categories = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Such as simple_python, parallel or live. May be repeated. Default: all."),
]
Samples = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first so many cases of each category.")]
Data = Annotated[str | None, typer.Option(metavar="FOLDER", help="BFCL's data. Default: the bfcl-eval package's.")]
Model = Annotated[str | None, typer.Option(metavar="PROVIDER:NAME", help="Default: the Engineer's model.")]


def bfcl(
    category: Categories = None,
    samples: Samples = None,
    data: Data = None,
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
    as_json: Json = False,
) -> None:
    """Score a model's tool calls on the Berkeley Function Calling Leaderboard's single-turn categories."""
    from argus.evaluation.bfcl import cases, suite
    from argus.evaluation.bfcl.run_case import ModelUnderTest
    from argus.evaluation.runs import Selection
    from argus.system.home import Home

    home, categories, folder = Home(), cases.categories_named(category or []), cases.data_folder(data)
    chosen = suite.chosen(folder, categories, Selection(ids or (), patterns or (), limit), samples)
    candidate = ModelUnderTest.configured(options.settings(home, config, agent, model=model, base_url=base_url))
    results = suite.evaluate(home, folder, chosen, candidate, workers=workers, run_id=run_id, force=force, tell=say)
    answer(results, as_json, _as_table)
    if results.errors:
        say(f"{count(len(results.errors), 'case')} had no reply to score. Add `--run-id {results.run}` to ask again.")
        raise typer.Exit(1)


def _as_table(results: "Results") -> str:
    rows = [("CATEGORY", "CASES", "CORRECT", "ERRORS", "ACCURACY")]
    for name, score in {**results.categories, "total": results.total}.items():
        accuracy = "-" if score.accuracy is None else f"{score.accuracy:.1%}"
        rows.append((name, str(score.cases), str(score.correct), str(score.errors), accuracy))
    usage = results.usage
    cost = "" if usage.unpriced_calls else f", ${usage.cost_usd:,.2f}"
    return f"{table(rows)}\n\n{results.model}: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}."
