"""A run of any suite: a folder under the home, which a later process can pick up where this one was killed.

    evaluations/RUN/run.json       the format, the suite and the settings that it began with
    evaluations/RUN/cases/*.json   a record for each finished case, written whole or not at all
    evaluations/RUN/results.json   the latest summary

A case with no record is not finished, whatever the reason, and is worked on again. The choice of cases and the number
of workers are not settings, so a run can be widened later.
"""

import hashlib
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from queue import SimpleQueue
from typing import Generic, Literal, NamedTuple, TypeVar

from filelock import FileLock, Timeout
from pydantic import JsonValue, ValidationError
from pydantic_core import to_json, to_jsonable_python

from argus.core.errors import ArgusError, InputError
from argus.core.text import count, headline
from argus.core.values import Value
from argus.system.files import write_whole
from argus.system.home import Home

R = TypeVar("R", bound=Value)
V = TypeVar("V", bound=Value)

MOST_WORKERS = 64
_MOST_ERRORS_IN_A_ROW = 5


class Selection(NamedTuple):
    """A case is taken if any id or pattern names it, in any letter case, or if there is none of either."""

    ids: Sequence[str] = ()
    patterns: Sequence[str] = ()
    limit: int | None = None

    def of(self, cases: Iterable[str]) -> list[str]:
        """In the suite's own order."""
        known = list(cases)
        ids = {each.strip().lower() for written in self.ids for each in written.split(",")} - {""}
        if unknown := sorted(ids - {case.lower() for case in known}):
            raise InputError(f"There is no case {headline(unknown[0])!r}. The ids begin: {', '.join(known[:5])}.")
        patterns = [each.strip().lower() for each in self.patterns]
        chosen = [
            case
            for case in known
            if not (ids or patterns) or case.lower() in ids or any(fnmatchcase(case.lower(), each) for each in patterns)
        ]
        if patterns and not chosen:
            raise InputError(f"No case matches {' or '.join(patterns)}. The ids begin: {', '.join(known[:5])}.")
        return chosen[: self.limit]


class _Header(Value):
    format: Literal[1] = 1
    suite: str
    settings: dict[str, JsonValue]


class EvaluationRun(Generic[R]):
    def __init__(self, folder: Path, record: type[R], tell: Callable[[str], None]) -> None:
        self.id, self.folder, self.tell = folder.name, folder, tell
        self._record = record
        self.errors: dict[str, str] = {}
        """Why each case that this process could not finish has no record."""

    def record(self, case: str) -> R | None:
        return read_record(self._file(case), self._record)

    def records(self, cases: Iterable[str]) -> dict[str, R]:
        """Those of the cases that are finished."""
        return {case: record for case in cases if (record := self.record(case))}

    def save(self, case: str, record: R) -> None:
        write_whole(self._file(case), record.model_dump_json().encode())

    def publish(self, results: object) -> Path:
        write_whole(file := self.folder / "results.json", to_json(results, indent=2))
        return file

    def work(
        self,
        cases: Sequence[str],
        solve: Callable[[str], R],
        describe: Callable[[R], str],
        *,
        workers: int = 1,
        among: Sequence[str] | None = None,
    ) -> dict[str, R]:
        """Solve each case that has no record, and return the records. For a part, progress counts `among` all.

        An `ArgusError` leaves one case unfinished. An `InputError` would spoil them all, and so ends the work, as do
        several errors in a row.
        """
        waiting = [case for case in cases if not self._file(case).exists()]
        total, failures = len(among or cases), 0
        done = sum(self._file(case).exists() for case in among or cases)
        for case, outcome in _in_parallel(waiting, lambda case: self._solved(case, solve), workers):
            if isinstance(outcome, InputError) or not isinstance(outcome, Value | ArgusError):
                raise outcome
            if isinstance(outcome, ArgusError):
                self.errors[case], failures = str(outcome), failures + 1
                self.tell(f"[{done}/{total}] {case}: error: {headline(str(outcome), 300)}")
            else:
                done, failures = done + 1, 0
                self.tell(f"[{done}/{total}] {case}: {describe(outcome)}")
            if failures >= _MOST_ERRORS_IN_A_ROW:
                raise ArgusError(
                    f"{count(failures, 'case')} in a row ended in an error. The last: {headline(str(outcome), 300)} "
                    f"When that is mended, add `--run-id {self.id}` to go on."
                )
        return self.records(cases)

    def _solved(self, case: str, solve: Callable[[str], R]) -> R:
        self.save(case, record := solve(case))
        return record

    def _file(self, case: str) -> Path:
        return self.folder / "cases" / f"{file_name(case)}.json"


@contextmanager
def opened(
    home: Home,
    suite: str,
    settings: Mapping[str, object],
    record: type[R],
    *,
    run_id: str | None = None,
    force: bool = False,
    tell: Callable[[str], None] = lambda text: None,
    abandon: Callable[[Path], None] = lambda folder: None,
) -> Iterator[EvaluationRun[R]]:
    """Begin a run, or resume the one with this id. `settings` is all that a result depends on, and holds no secret.

    `force` begins it again, after `abandon` has ended whatever the old folder has in flight.
    """
    name = f"{suite}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}" if run_id is None else run_id.strip()
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise InputError(f"--run-id {headline(name)!r} must be 1 to 100 letters, digits, dots, hyphens or underscores.")
    home.create()
    folder, header = home.evaluations / name, _Header(suite=suite, settings=to_jsonable_python(settings))
    home.evaluations.mkdir(mode=0o700, exist_ok=True)
    try:
        held = FileLock(home.evaluations / f".{name}.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is working on the run {name}. Wait for it, or use another id.") from None
    with held:
        if force and folder.exists():
            abandon(folder)
            shutil.rmtree(folder)
        if began := read_record(folder / "run.json", _Header):
            _require_the_same(name, began, header)
        else:
            write_whole(folder / "run.json", header.model_dump_json(indent=2).encode())
        tell(f"{'Resuming' if began else 'Starting'} the run {name}. If it is stopped, `--run-id {name}` resumes it.")
        yield EvaluationRun(folder, record, tell)


def settings_of(home: Home, run_id: str) -> dict[str, JsonValue]:
    """Those that an existing run began with."""
    if not (began := read_record(home.evaluations / run_id.strip() / "run.json", _Header)):
        raise InputError(f"There is no run {headline(run_id)!r} in {home.evaluations}.")
    return began.settings


def read_record(file: Path, kind: type[V]) -> V | None:
    try:
        return kind.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise InputError(f"{file} is damaged, or from a later release. Add --force to begin the run again.") from None


def file_name(case: str) -> str:
    """Readable, and distinct for distinct ids on a file system that ignores letter case."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', case)[:80]}-{hashlib.sha256(case.encode()).hexdigest()[:8]}"


def _require_the_same(name: str, began: _Header, now: _Header) -> None:
    old, new = ({"suite": each.suite, **each.settings} for each in (began, now))
    if key := next((key for key in old | new if old.get(key) != new.get(key)), None):
        was, wanted = (headline(to_json(each.get(key)).decode(), 200) for each in (old, new))
        raise InputError(
            f"The run {name} began with {key} {was}, and cannot go on with {wanted}. "
            "Use the same settings, another --run-id, or --force to begin it again."
        )


def _in_parallel(cases: Sequence[str], solve: Callable[[str], R], workers: int) -> Iterator[tuple[str, R | Exception]]:
    """A case starts only once the caller has taken an outcome. The threads are daemons, so Ctrl-C waits for none."""
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}.")
    outcomes: SimpleQueue[tuple[str, R | Exception]] = SimpleQueue()

    def one(case: str) -> None:
        try:
            outcomes.put((case, solve(case)))
        except Exception as error:
            outcomes.put((case, error))

    for at, case in enumerate(cases):
        if at >= workers:
            yield outcomes.get()
        threading.Thread(target=one, args=(case,), daemon=True).start()
    for _ in cases[:workers]:
        yield outcomes.get()
