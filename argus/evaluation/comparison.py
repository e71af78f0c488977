"""Tasks against arms: each pair is a case, and a mission in a repository of its own.

Beside what every run keeps, the folder has these, each under the case's name:

    tickets/    the mission in flight
    repos/      its repository, until the case is finished
    patches/    what the arm handed in
"""

import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from argus.core.mission.spec import MissionSpec
from argus.evaluation import arms, runs, scores
from argus.evaluation.arms import Arm
from argus.evaluation.driver import MissionDriver
from argus.evaluation.outcomes import NOTHING_TO_GRADE, CaseOutcome, Grade
from argus.evaluation.runs import EvaluationRun, file_name
from argus.evaluation.scores import ComparisonResults
from argus.evaluation.settings import EvaluationSettings
from argus.system.files import write_whole


class EvaluationTask(Protocol):
    @property
    def id(self) -> str: ...

    def stage(self, driver: MissionDriver, repo: Path) -> tuple[MissionSpec, dict[str, str]]:
        """Make the repository, and draft a mission on it that holds nothing of the grading."""

    def grade(self, driver: MissionDriver, repo: Path, patch: bytes) -> Grade | None:
        """None leaves it to a later step."""


class TaskSetup(NamedTuple):
    """The command line's options for a comparison, whatever its suite."""

    choices: EvaluationSettings
    arms: Sequence[Arm]
    selection: runs.Selection
    wave_size: int
    workers: int
    run_id: str | None
    force: bool
    tell: Callable[[str], None]


def case_of(task: str, arm: Arm) -> str:
    return f"{task} {arm}"


class ArmComparison:
    def __init__(self, suite: str, setup: TaskSetup, run: EvaluationRun[CaseOutcome], driver: MissionDriver) -> None:
        self.run, self._suite, self._setup, self._driver = run, suite, setup, driver
        # Made afresh with the folder, so that a run which is begun again inherits no knowledge.
        write_whole(stem := run.folder / "project", f"eval-{secrets.token_hex(4)}".encode(), replace=False)
        self.project = stem.read_text()

    def run_all(self, tasks: Sequence[EvaluationTask]) -> None:
        """A wave begins when the one before has ended, so it has all that was learned there."""
        size = self._setup.wave_size
        cases = {
            case_of(task.id, arm): (task, arm, at // size + 1)
            for at, task in enumerate(tasks)
            for arm in self._setup.arms
        }
        for wave in sorted({wave for _, _, wave in cases.values()}):
            self.run.work(
                [case for case, (_, _, its) in cases.items() if its == wave],
                lambda case: self._run_case(*cases[case]),
                lambda outcome: outcome.line,
                workers=self._setup.workers,
                among=list(cases),
            )

    def patch(self, task: str, arm: Arm) -> bytes:
        return self._place("patches", task, arm).with_suffix(".diff").read_bytes()

    def results(self, tasks: Sequence[str], among: Sequence[Arm]) -> ComparisonResults:
        cases = [case_of(task, arm) for task in tasks for arm in among]
        finished = self.run.records(cases)
        results = ComparisonResults(
            run=self.run.id,
            suite=self._suite,
            folder=str(self.run.folder),
            tasks=len(tasks),
            arms=scores.of(among, list(finished.values())),
            errors=self.run.errors,
            cases=tuple(finished.values()),
        )
        self.run.publish(results)
        return results

    def _run_case(self, task: EvaluationTask, arm: Arm, wave: int) -> CaseOutcome:
        driver, file, repo = self._driver, self._place("tickets", task.id, arm), self._repo(task.id, arm)
        if not (started := driver.in_flight(file)):
            shutil.rmtree(repo, ignore_errors=True)
            repo.parent.mkdir(exist_ok=True)
            spec, keys = task.stage(driver, repo)
            started = driver.send(arms.spec_for_arm(spec, arm, f"{self.project}-{arm}"), keys, wave, file)
        outcome, patch = driver.wait_for_outcome(task.id, arm, started, file)
        write_whole(self._place("patches", task.id, arm).with_suffix(".diff"), patch)
        outcome = outcome.but(grade=task.grade(driver, repo, patch) if patch else NOTHING_TO_GRADE)
        self.run.save(case_of(task.id, arm), outcome)  # before the repository goes, since grading needs it
        file.unlink()
        shutil.rmtree(repo, ignore_errors=True)
        return outcome

    def _repo(self, task: str, arm: Arm) -> Path:
        """The agent sees this path, so it names neither the task nor the arm."""
        return self.run.folder / "repos" / file_name(case_of(task, arm))[-8:]

    def _place(self, kind: str, task: str, arm: Arm) -> Path:
        return self.run.folder / kind / file_name(case_of(task, arm))


@contextmanager
def opened(suite: str, setup: TaskSetup, settings: Mapping[str, object]) -> Iterator[ArmComparison]:
    driver = MissionDriver(setup.choices, setup.tell)

    def abandon(folder: Path) -> None:
        for started in folder.glob("tickets/[!.]*"):
            driver.abandon(started)

    home, run_id, force = setup.choices.home, setup.run_id, setup.force
    with runs.opened(
        home, suite, settings, CaseOutcome, run_id=run_id, force=force, tell=setup.tell, abandon=abandon
    ) as run:
        yield ArmComparison(suite, setup, run, driver)
