"""`metric`: a command prints a number, which must reach a bound, beat the base by a margin, or both."""

import math
import re
import shlex
from dataclasses import dataclass, field
from statistics import median
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from argus.core.mission.contract import Check
from argus.core.text import clip
from argus.core.values import AnyCase
from argus.verifiers.checks.command import by_exit_code, require_ran
from argus.verifiers.options import Options, Regex, RepoPaths, require_command
from argus.verifiers.protocol import CannotRun, Case, Ran, Reading, Subject

_NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|\b(?:nan|inf(?:inity)?)\b", re.I
)
_CLEAR_WIN = 0.9
"""The share of all pairs of runs that the candidate must win. With five runs each, chance does so 4 times in 252."""


def _margin(written: object) -> str:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)? ?%?", str(written).strip()):
        raise ValueError(f"{written!r} is not an amount such as 0.05 or a share such as 10%")
    return str(written).strip()


class MetricOptions(Options):
    better: Annotated[Literal["lower", "higher"] | None, AnyCase] = None
    at_most: float | None = None
    at_least: float | None = None
    margin: Annotated[str, BeforeValidator(_margin)] | None = None
    runs: Annotated[int, Field(ge=1, le=100)] | None = None
    pattern: Regex | None = None
    keep_improving: StrictBool = False
    protect: RepoPaths = ()

    @property
    def compares(self) -> bool:
        return self.keep_improving or self.margin is not None or (self.at_most is None and self.at_least is None)

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower" if self.better else self.at_most is not None

    @model_validator(mode="after")
    def _is_decidable(self) -> Self:
        if self.compares and not self.better and (self.at_most is None) == (self.at_least is None):
            raise ValueError("give a bound with `at_most` or `at_least`, or say whether `better` is lower or higher")
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is above `at_most`")
        return self


@dataclass
class _Series:
    subject: Subject
    numbers: list[float] = field(default_factory=list)
    last: Ran = field(init=False)


class Metric:
    def __init__(self, check: Check) -> None:
        require_command(check)
        self._check, self._options = check, MetricOptions.of(check)
        self._runs = self._options.runs or (5 if self._options.compares else 1)

    async def measure(self, base: Subject) -> Reading:
        series = _Series(base)
        # A comparison measures the base afresh beside each candidate, so one run is enough to show that it works.
        if await self._sample([series], 1 if self._options.compares else self._runs):
            require_ran(self._check, series.last)
            if self._options.compares or (series.last.exit_code == 0 and not self._printed(series.last.output)):
                remedy = "It must exit with 0 and print one last, or where `pattern` says."
                raise CannotRun(f"it gave no number on the base. {remedy} {series.last.quoted}")
            reading = self._no_number(series.last)
        else:
            reading = self._reading(series, "", passed=not self._options.compares)
        return reading.as_a_whole(self._check.name).but(protects=self._options.protect)

    async def judge(self, case: Case) -> Reading:
        best = case.best if self._options.keep_improving else None
        ours = _Series(case.candidate)
        theirs = _Series(best or case.base)
        where = "the best so far" if best else "the base"
        failed = await self._sample([ours, theirs] if self._options.compares else [ours], self._runs)
        if failed is theirs:
            reading = Reading(outcome="inconclusive", summary=f"no number from {where}", output=theirs.last.output)
        elif failed:
            reading = self._no_number(ours.last)
        elif self._options.compares:
            problem = self._shortfall(ours.numbers, theirs.numbers)
            against = f", against {median(theirs.numbers):.6g} at {where}{problem}"
            reading = self._reading(ours, against, passed=not problem)
            reading = reading.but(output=f"{reading.output}\nAt {where}: {_listed(theirs.numbers)}")
        else:
            reading = self._reading(ours, "", passed=True)
        return reading.as_a_whole(self._check.name, case.before)

    async def _sample(self, sides: list[_Series], runs: int) -> _Series | None:
        """Take turns, changing who goes first, so that drift falls on both. Returns a side that gave no number."""
        for turn in range(runs):
            for series in sides[:: -1 if turn % 2 else 1]:
                shell = await series.subject.shell()
                # Warnings hold numbers too, so only standard output is read.
                errors = f"{shell.new_folder()}.errors"
                command = f"exec 2>{shlex.quote(errors)}; {self._check.run}"
                ran = await shell.run(command, timeout_seconds=self._check.timeout_seconds)
                number = self._number(ran.output) if ran.exit_code == 0 else None
                warnings = clip((await shell.read(errors) or b"").decode(errors="replace"), 100_000)
                series.last = ran._replace(output=warnings + ran.output)
                if number is None:
                    return series
                series.numbers.append(number)
        return None

    def _printed(self, output: str) -> str:
        if self._options.pattern:
            matches = list(re.finditer(self._options.pattern, output, re.MULTILINE))
            output = (matches[-1][min(1, matches[-1].re.groups)] or "") if matches else ""
        numbers: list[str] = _NUMBER.findall(output.strip().rpartition("\n")[2])
        return numbers[-1] if numbers else ""

    def _number(self, output: str) -> float | None:
        number = float(self._printed(output).replace(",", "") or "nan")
        return number if math.isfinite(number) else None

    def _no_number(self, ran: Ran) -> Reading:
        reading = by_exit_code(self._check, ran)
        return reading.but(outcome="fail", summary="it printed no finite number") if ran.exit_code == 0 else reading

    def _shortfall(self, ours: list[float], theirs: list[float]) -> str:
        sign, margin = -1 if self._options.lower_is_better else 1, self._options.margin or "0"
        needed = float(margin.rstrip("% ")) * (abs(median(theirs)) / 100 if margin.endswith("%") else 1)
        gain = sign * (median(ours) - median(theirs))
        if gain <= 0:
            return "; that is no better"
        if gain < needed and not math.isclose(gain, needed):
            return f"; that is short of the margin of {margin}"
        wins = sum(sign * (mine - other) > 0 for mine in ours for other in theirs)
        return "" if wins >= _CLEAR_WIN * len(ours) * len(theirs) else "; the runs overlap, so that may be noise"

    def _reading(self, series: _Series, remark: str, *, passed: bool) -> Reading:
        number, options = median(series.numbers), self._options
        if options.at_most is not None and number > options.at_most:
            remark, passed = f"{remark}; it must be at most {options.at_most:g}", False
        if options.at_least is not None and number < options.at_least:
            remark, passed = f"{remark}; it must be at least {options.at_least:g}", False
        return Reading(
            outcome="pass" if passed else "fail",
            summary=f"{'median ' * (len(series.numbers) > 1)}{number:.6g}{remark}",
            output=f"{series.last.output}\nEach run: {_listed(series.numbers)}",
            number=number,
        )


def _listed(numbers: list[float]) -> str:
    return ", ".join(f"{number:.6g}" for number in numbers)
