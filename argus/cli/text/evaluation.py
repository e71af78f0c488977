"""The results of a comparison of arms, as tables."""

from collections.abc import Callable

from argus.cli.text.columns import table
from argus.core.text import count, headline
from argus.core.units import format_seconds
from argus.evaluation.scores import ArmScore, ComparisonResults


def _rate(score: ArmScore) -> str:
    if score.resolve_rate is None or not score.interval:
        return "-"
    return f"{score.resolve_rate:.0%} ({score.interval[0]:.0%} to {score.interval[1]:.0%})"


def _ratio(score: ArmScore) -> str:
    versus = score.versus_direct
    return f"{versus.token_ratio:.2f}" if versus and versus.token_ratio is not None else "-"


def _gained_and_lost(score: ArmScore) -> str:
    return f"{score.versus_direct.gained} / {score.versus_direct.lost}" if score.versus_direct else "-"


_ROWS: dict[str, Callable[[ArmScore], object]] = {
    "Finished": lambda score: score.finished,
    "Resolved / graded": lambda score: f"{score.resolved} / {score.graded}",
    "Resolve rate (95% interval)": _rate,
    "Claimed": lambda score: score.claimed,
    "False accepts": lambda score: score.false_accepts,
    "  that fail a visible check": lambda score: score.false_accepts_visible,
    "Stopped at a wait": lambda score: sum(n for status, n in score.statuses.items() if status.startswith("waited")),
    "Tokens": lambda score: f"{score.tokens:,}",
    "Token ratio to direct": _ratio,
    "Cost": lambda score: "-" if score.cost_usd is None else f"${score.cost_usd:,.2f}",
    "Gained / lost on direct": _gained_and_lost,
    "Reviews, none / independent": lambda score: f"{score.self_reviews} / {score.independent_reviews}",
    "Reviewer's vetoes": lambda score: score.vetoes,
    "Rescues": lambda score: score.rescues,
    "  after a veto": lambda score: score.reviewer_rescues,
}


def results_table(results: ComparisonResults) -> str:
    scores = results.arms.values()
    rows = [("", *results.arms), *((name, *(str(cell(score)) for score in scores)) for name, cell in _ROWS.items())]
    waves = [
        (
            arm,
            str(wave.number),
            f"{wave.resolved} / {wave.graded}",
            f"{wave.mean_tokens:,}",
            format_seconds(wave.mean_seconds),
            str(wave.lessons_used),
        )
        for arm, score in results.arms.items()
        for wave in score.waves
    ]
    parts = [
        f"Run {results.run}: {count(results.tasks, 'task')}",
        table(rows),
        table([("Arm", "Wave", "Resolved", "Mean tokens", "Mean time", "Lessons used"), *waves]) if waves else "",
        _errors(results),
        f"Its files are in {results.folder}.",
    ]
    return "\n\n".join(filter(None, parts))


def _errors(results: ComparisonResults) -> str:
    if not results.errors:
        return ""
    title = f"Left out after an error, until `--run-id {results.run}` tries again:"
    return "\n".join([title, *(f"  {case}: {headline(error, 300)}" for case, error in results.errors.items())])
