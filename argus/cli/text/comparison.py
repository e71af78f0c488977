"""Two missions side by side, in plain text."""

from argus.cli.text import missions
from argus.cli.text.columns import table
from argus.client.views import ComparisonView, MissionView, ResultView
from argus.core.text import headline
from argus.core.units import format_seconds

_ABSENT = "-"


def comparison(view: ComparisonView) -> str:
    a, b = _facts(view.a), _facts(view.b)
    rows = [(name, a[name] or _ABSENT, b[name] or _ABSENT) for name in a if a[name] or b[name]]
    rows += [(f"Task {each.id}", each.a or _ABSENT, each.b or _ABSENT) for each in view.tasks]
    rows += [(f"Check {headline(each.name, 30)}", _result(each.a), _result(each.b)) for each in view.checks]
    findings = [f"In {side.id}, {missions.finding(each)}" for side in (view.a, view.b) for each in side.findings]
    patch = f"There is no patch. {view.no_patch}" if view.patch is None else view.patch or "The files are the same."
    return "\n\n".join(filter(None, [table(rows), "\n".join(findings), patch]))


def _facts(view: MissionView) -> dict[str, str]:
    return {
        "Mission": view.id,
        "Intent": headline(view.intent, 40),
        "Replay of": f"{view.replay_of.mission}, from {view.replay_of.step}" if view.replay_of else "",
        "Outcome": view.status,
        "Culprit": view.culprit.step if view.culprit else "",
        "Findings": str(len(view.findings)),
        "Spent": f"{missions.spend(view.usage)} in {format_seconds(view.seconds)}",
    }


def _result(view: ResultView | None) -> str:
    return f"{view.outcome} ({headline(view.summary, 30)})" if view else _ABSENT
