"""A run of BFCL: the chosen cases, each asked once, and the score of each category."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from argus.core.models import Usage
from argus.core.values import Value
from argus.evaluation import runs
from argus.evaluation.bfcl.cases import BfclCase, load
from argus.evaluation.bfcl.run_case import CaseResult, ModelUnderTest
from argus.system.home import Home


class Score(Value):
    cases: int
    correct: int
    errors: int
    """Cases with no reply to score. They are left out of the accuracy, and asked again when the run is resumed."""
    accuracy: float | None


class Results(Value):
    run: str
    model: str
    total: Score
    categories: dict[str, Score]
    usage: Usage
    errors: dict[str, str]
    cases: tuple[CaseResult, ...]


def chosen(folder: Path, categories: Sequence[str], selection: runs.Selection, samples: int | None) -> list[BfclCase]:
    """Ids and patterns come first, then `samples` of each category, then the limit on them all."""
    every = {case.id: case for category in categories for case in load(folder, category)}
    named = [every[name] for name in selection._replace(limit=None).of(every)]
    sampled = ([case for case in named if case.category == category][:samples] for category in categories)
    return [case for some in sampled for case in some][: selection.limit]


def evaluate(
    home: Home,
    folder: Path,
    cases: Sequence[BfclCase],
    candidate: ModelUnderTest,
    *,
    workers: int,
    run_id: str | None,
    force: bool,
    tell: Callable[[str], None],
) -> Results:
    by_id = {case.id: case for case in cases}
    settings = candidate.model.model_dump(
        exclude={"credential", "headers", "env", "price", "stall_seconds", "deadline_seconds"}
    )
    with runs.opened(
        home, "bfcl", settings | {"data": folder}, CaseResult, run_id=run_id, force=force, tell=tell
    ) as run:
        # One event loop serves every worker, since connections belong to a loop.
        with start_blocking_portal() as portal:
            done = run.work(
                list(by_id), lambda name: portal.call(candidate.attempt, by_id[name]), _describe, workers=workers
            )
        score = partial(_score, done=done)
        results = Results(
            run=run.id,
            model=candidate.model.label,
            total=score(cases),
            categories={
                category: score([case for case in cases if case.category == category])
                for category in dict.fromkeys(case.category for case in cases)
            },
            usage=sum((result.usage for result in done.values()), Usage()),
            errors=run.errors,
            cases=tuple(done.values()),
        )
        tell(f"The results are in {run.publish(results)}.")
    return results


def _describe(result: CaseResult) -> str:
    return "right" if result.correct else f"wrong. {result.mistake}"


def _score(cases: Sequence[BfclCase], done: dict[str, CaseResult]) -> Score:
    scored = [done[case.id].correct for case in cases if case.id in done]
    return Score(
        cases=len(cases),
        correct=sum(scored),
        errors=len(cases) - len(scored),
        accuracy=sum(scored) / len(scored) if scored else None,
    )
