"""Output from outside a mission: one text, or a trace of a pipeline's steps."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import ConfigDict

from argus.config.documents import Section, Texts, key_of, validated
from argus.config.limits import TOO_DEEP, require_shallow
from argus.core.errors import InputError
from argus.core.mission.evidence import Finding
from argus.core.plan.outputs import as_text
from argus.core.text import headline
from argus.core.values import AnyCase, Value
from argus.core.watch.correlator import Blame, StepRecord, correlate, shapes
from argus.core.watch.findings import Handoff, ObservedCall
from argus.verifiers.watch.diffs import looks_like_a_diff
from argus.verifiers.watch.layers import Watch
from argus.verifiers.watch.reading import tidy

Kind: TypeAlias = Literal["text", "json", "diff", "tool"]

MOST_STEPS = 10_000
HISTORY = 10
"""How many of a step's earlier outputs its next one is compared with."""


class StepFinding(Finding):
    step: str | None = None


class Report(Value):
    findings: tuple[StepFinding, ...] = ()
    blame: Blame | None = None
    """For a trace in which something went wrong."""

    @classmethod
    def of(cls, records: Sequence[StepRecord]) -> "Report":
        findings = (StepFinding(**dict(each), step=record.step) for record in records for each in _findings_of(record))
        return cls(findings=tuple(findings), blame=correlate(records))

    def __str__(self) -> str:
        lines = [
            f"{each.severity:8}  {f'{each.step}: ' if each.step else ''}{each.category}: {each.message}"
            for each in self.findings
        ]
        if blame := self.blame:
            lines += ["", f"Culprit: {blame.culprit}. {blame.reason}", f"Chain: {' -> '.join(blame.chain)}"]
        return "\n".join(lines) or "No findings."


class _Row(Section):
    model_config = ConfigDict(extra="ignore")

    step: str
    input: Any = None
    output: Any = None
    error: Any = None
    needs: Texts | None = None
    kind: Annotated[Kind | None, AnyCase] = None


def handoff_of(text: str, kind: Kind | None = None, earlier: Sequence[str] = ()) -> Handoff:
    if kind == "tool":
        return Handoff(tool_results=(ObservedCall(output=text),))
    if kind in (None, "diff") and looks_like_a_diff(tidy(text)):
        return Handoff(diff=text)
    if kind == "diff":
        return Handoff(diff=_as_a_new_file(tidy(text)))
    return Handoff(prose=text, earlier=tuple(earlier), expects_json=kind == "json")


def scan_text(watch: Watch, text: str, kind: Kind | Literal["trace"] | None = None) -> Report:
    if kind == "trace" or (kind is None and _looks_like_a_trace(text)):
        return Report.of(list(_step_records(watch, text)))
    return Report(findings=tuple(StepFinding(**dict(each)) for each in watch.check(handoff_of(text, kind)).findings))


def _as_a_new_file(source: str) -> str:
    lines = source.split("\n")
    return f"--- /dev/null\n+++ input\n@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def _findings_of(record: StepRecord) -> Iterator[Finding]:
    if record.error:
        yield Finding(layer="trace", category="error", severity="critical", message=headline(record.error, 300))
    yield from record.findings


def _looks_like_a_trace(text: str) -> bool:
    try:
        _, row = next(_rows(text), ("", None))
    except InputError:
        return False
    keys = set(map(key_of, row)) if isinstance(row, dict) else set()
    return "step" in keys and not keys.isdisjoint({"input", "output", "error"})


def _step_records(watch: Watch, text: str) -> Iterator[StepRecord]:
    history: dict[str, deque[str]] = {}
    if len(rows := list(islice(_rows(text), MOST_STEPS + 1))) > MOST_STEPS:
        raise InputError(f"The trace has over {MOST_STEPS:,} steps, which is the limit. Scan it in parts.")
    for place, written in rows:
        require_shallow(written, place)
        row = validated(_Row, written, place)
        if unknown := [name for name in row.needs or () if name not in history]:
            raise InputError(f"{place}: `needs` names {headline(unknown[0])!r}, and no earlier line has that step.")
        earlier = history.setdefault(row.step, deque(maxlen=HISTORY))
        findings: tuple[Finding, ...] = ()
        if not row.error and "output" in map(key_of, written):
            output = as_text(row.output)
            findings = watch.check(handoff_of(output, row.kind, earlier)).findings
            earlier.append(output)
        yield StepRecord(
            step=row.step,
            needs=row.needs,
            takes=shapes(row.input),
            gives=shapes(row.output),
            findings=findings,
            error=as_text(row.error) if row.error else "",
        )
    if not history:
        raise InputError("The trace has no steps.")


def _rows(text: str) -> Iterator[tuple[str, Any]]:
    """Each step as it was written, with its place. One array of steps serves as well as a line for each."""
    lines = [line.strip().removeprefix("\ufeff") for line in re.split(r"\r\n?|\n", text)]
    lines = ["" if line.startswith(("#", "//", "```")) else line for line in lines]
    if next(filter(None, lines), "").startswith("["):
        for number, row in enumerate(_parsed("\n".join(lines), 1), 1):
            yield f"Item {number} of the trace", row
    else:
        yield from ((f"Line {at} of the trace", _parsed(line, at)) for at, line in enumerate(lines, 1) if line)


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"is not JSON ({error.msg}: column {error.colno})"
    except RecursionError:
        problem = TOO_DEEP
    except ValueError:
        problem = "has a number that is too long"
    raise InputError(f"Line {line} of the trace {problem}. Each step should be one object on one line.")
