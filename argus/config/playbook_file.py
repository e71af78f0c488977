"""A playbook as the user writes it, and its way through the compiler."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue
from ruamel.yaml import SequenceNode
from ruamel.yaml.error import YAMLError

from argus.config.documents import (
    Count,
    Listed,
    Number,
    Seconds,
    Section,
    Texts,
    key_of,
    read,
    text_of,
    validated,
    yaml,
)
from argus.config.settings import Dollars
from argus.config.terms import CheckEntry
from argus.core.errors import InputError
from argus.core.mission.contract import Check
from argus.core.plan.compiler import MOST_TASKS, PlanError, PlanProblem, Setting, compile_plan
from argus.core.plan.graph import END, FAIL, NEXT, FanOut, Plan, Route, Source, Task
from argus.core.plan.outputs import parse_type
from argus.core.text import headline

_MOST_PROBLEMS = 20


def _word(written: object) -> str:
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,63}", word := str(written).strip().lower()):
        raise ValueError(f"must be one word of letters, digits, hyphens and underscores, not {headline(word)!r}")
    return word


def _variable(written: object) -> str:
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,63}", name := key_of(written)):
        raise ValueError(f"must be a name of letters, digits and underscores, not {headline(name)!r}")
    return name


Word = Annotated[str, BeforeValidator(_word)]
Name = Annotated[str, BeforeValidator(_variable)]
Whole = Annotated[int, Number]
TypeName = Annotated[str, AfterValidator(parse_type)]
Text = Annotated[str, BeforeValidator(lambda written: str(written).lower() if isinstance(written, bool) else written)]


class InputEntry(Section):
    from_: str = Field(alias="from", description="TASK.OUTPUT")
    type: TypeName | None = Field(None, description="The type that it must have.")
    default: JsonValue = Field(None, description="Stands in when that task has not run.")
    short_key = "from"


class RouteEntry(Section):
    to: str = Field(description="A task, `next`, `end` or `fail`.")
    max: Whole | None = Field(None, description="Makes it a loop back, taken at most so many times.")
    then: str = Field(FAIL, description="Where a loop leads once it is used up.")

    @classmethod
    def _expand(cls, written: Any) -> Any:
        return written if isinstance(written, Mapping) else {"to": written}


class TaskEntry(Section):
    id: str = Field(description="Unique in the playbook.")
    needs: Texts = Field((), description="The tasks that must be accepted first.")
    goal: str = Field("", description="Work for an Engineer.")
    inquiry: bool | str = Field(False, description="Open-ended work, as a loop over hypotheses: its goal, or true.")
    runner: str = Field("", description="An outside runner, to be this task's Engineer.")
    run: Text = Field("", description="A shell command, in the sandbox.")
    ask: str = Field("", description="A question for the operator.")
    effect: str = Field("", description="One of the contract's effects.")
    args: dict[str, Text] = Field({}, description="The effect's arguments. Inputs fill the rest.")
    artifacts: Texts = Field((), description="Files that a runner or a command must write.")
    verify: Annotated[tuple[CheckEntry, ...], Listed] = Field((), description="Checks that this task must pass.")
    defer_checks: bool = Field(False, description="Leave the checks to a task that needs this one.")
    model: str = Field("", description="PROVIDER:NAME, or a name under `models` in the configuration.")
    max_tokens: Count | None = Field(None, description="For one try.")
    max_cost: Dollars | None = Field(None, description="For one try, in dollars.")
    timeout: Seconds | None = Field(None, description="For one try, such as 30m.")
    retries: Whole | None = Field(None, description="Further tries after a failure: of each item, in a fan-out.")
    inputs: dict[Name, InputEntry] = Field({}, description="Earlier tasks' outputs, by the names that they have here.")
    outputs: dict[Name, TypeName] = Field({}, description="text, integer, number, boolean, json or list[TYPE].")
    each: str | list[JsonValue] | None = Field(None, description="Fan out over a list, or over TASK.OUTPUT.")
    concurrency: Whole | None = Field(None, description="How many items run at once.")
    queue: Whole | None = Field(None, description="How far started items may run ahead of merged ones.")
    outcomes: Annotated[tuple[Word, ...], Listed] = Field((), description="The ways in which it can succeed.")
    on: dict[Word, RouteEntry] = Field({}, description="Where each outcome leads.")


class PlaybookFile(Section):
    """An Argus playbook."""

    schema_: str = Field("", alias="$schema")
    description: str = Field("", description="The approach, as every Engineer is told it.")
    concurrency: Whole = Field(4, description="How many tasks may be open at once.")
    tasks: Annotated[tuple[JsonValue, ...], Listed]


class Playbook(NamedTuple):
    file: Path
    written: PlaybookFile
    entries: tuple[TaskEntry, ...]

    @classmethod
    def load(cls, file: Path) -> "Playbook":
        written = validated(PlaybookFile, read(file), str(file))
        if len(written.tasks) > MOST_TASKS:
            raise InputError(f"{file}: A plan has from 1 to {MOST_TASKS} tasks, and this one has {len(written.tasks)}.")
        entries, problems = [], []
        for at, each in enumerate(written.tasks):
            name = next((v for k, v in each.items() if key_of(k) == "id"), None) if isinstance(each, dict) else None
            try:
                entries.append(validated(TaskEntry, each, f"Task {repr(headline(str(name))) if name else at + 1}"))
            except InputError as error:
                problems.append(PlanProblem(at, str(error)))
        playbook = cls(file, written, tuple(entries))
        return playbook.refuse(problems) if problems else playbook

    def compile(self, setting: Setting, check: Callable[[CheckEntry], Check]) -> Plan:
        tasks, problems = [], []
        for at, entry in enumerate(self.entries):
            try:
                tasks.append(self._task(entry, check))
            except InputError as error:
                problems.append(PlanProblem(at, f"Task {headline(entry.id)!r}: {error}"))
        if problems:
            self.refuse(problems)
        approach = self.written.description or "Do its tasks as they are written."
        try:
            return compile_plan(approach, tasks, self.written.concurrency, setting)
        except PlanError as error:
            self.refuse(list(error.problems))

    def refuse(self, problems: list[PlanProblem]) -> NoReturn:
        lines = dict(enumerate(_lines_of_tasks(self.file)))
        placed = [
            f"{self.file}{f', line {lines[at]}' if at in lines else ''}: {text}"
            for at, text in problems[:_MOST_PROBLEMS]
        ]
        more = [f"... and {len(problems) - _MOST_PROBLEMS:,} more."] * (len(problems) > _MOST_PROBLEMS)
        raise InputError("\n".join(placed + more)) from None

    def _task(self, entry: TaskEntry, check: Callable[[CheckEntry], Check]) -> Task:
        worded = isinstance(entry.inquiry, str) and entry.inquiry.strip().lower() not in ("yes", "no", "true", "false")
        if worded and entry.goal:
            raise InputError("It has a `goal`, so `inquiry` must be true or false.")
        return Task(
            **entry.model_dump(include={"run", "ask", "effect", "args", "artifacts", "defer_checks", "max_tokens"}),
            **entry.model_dump(include={"retries", "outputs", "outcomes"}),
            id=self._id(entry.id),
            needs=tuple(map(self._id, entry.needs)),
            goal=str(entry.inquiry) if worded else entry.goal,
            inquiry=str(entry.inquiry).strip().lower() not in ("no", "false"),
            runner=entry.runner.strip().lower(),
            model=entry.model.strip(),
            checks=tuple(map(check, entry.verify)),
            max_cost_usd=entry.max_cost,
            timeout_seconds=entry.timeout,
            inputs={name: self._output(each) for name, each in entry.inputs.items()},
            each=self._fan_out(entry),
            on={key: Route(to=self._id(on.to), most=on.max, then=self._id(on.then)) for key, on in entry.on.items()},
        )

    def _id(self, written: str) -> str:
        """The spelling of the first task that has this id, in whatever letter case."""
        names = (NEXT, END, FAIL, *(entry.id.strip() for entry in self.entries))
        return next((name for name in names if name.casefold() == written.strip().casefold()), written.strip())

    def _output(self, entry: InputEntry) -> Source:
        task, dot, output = entry.from_.rpartition(".")
        if not dot:
            raise InputError(f"Write {headline(entry.from_)!r} as TASK.OUTPUT.")
        default = None if entry.default is None else (entry.default,)
        return Source(task=self._id(task), output=key_of(output), type=entry.type, default=default)

    def _fan_out(self, entry: TaskEntry) -> FanOut | None:
        if entry.each is None:
            if entry.concurrency is not None or entry.queue is not None:
                raise InputError("`concurrency` and `queue` go only with `each`.")
            return None
        fan_out = FanOut(over=())
        at_once = fan_out.concurrency if entry.concurrency is None else entry.concurrency
        if isinstance(entry.each, str):
            fan_out = fan_out.but(over=self._output(InputEntry.model_validate(entry.each)))
        else:
            fan_out = fan_out.but(over=tuple(item for item in entry.each if item not in (None, "")))
        return fan_out.but(concurrency=at_once, queue=4 * at_once if entry.queue is None else entry.queue)


def _lines_of_tasks(file: Path) -> list[int]:
    """JSON is YAML too, but for its tabs."""
    text = text_of(file)
    if file.suffix.lower() == ".toml":
        return [number for number, line in enumerate(text.split("\n"), 1) if line.strip().lower() == "[[tasks]]"]
    with suppress(YAMLError):
        document = yaml.compose(text.expandtabs() if file.suffix.lower() == ".json" else text)
        for key, tasks in document.value if document else ():
            if key_of(key.value) == "tasks":
                rows = tasks.value if isinstance(tasks, SequenceNode) else [tasks]
                return [row.start_mark.line + 1 for row in rows if row.value and not row.tag.endswith(":null")]
    return []
