"""Generating predictions, grading them, or both."""

from collections.abc import Mapping, Sequence

from argus.activities.sandbox.docker.engine import Engine, docker_errors
from argus.core.errors import ArgusError, InputError
from argus.core.text import count, headline
from argus.evaluation import comparison, runs
from argus.evaluation.arms import Arm
from argus.evaluation.comparison import ArmComparison, TaskSetup, case_of
from argus.evaluation.outcomes import CaseOutcome
from argus.evaluation.scores import ComparisonResults
from argus.evaluation.swebench import harness, instances
from argus.evaluation.swebench.instances import Instance
from argus.evaluation.swebench.missions import InstanceTask
from argus.system.sandboxes import docker_host

_MODES = ("generate", "grade", "both")


def evaluate(source: str, mode: str, checks: Sequence[str], setup: TaskSetup) -> ComparisonResults:
    if mode not in _MODES:
        raise InputError(f"--mode must be generate, grade or both, not {headline(mode)!r}.")
    settings = _settings(source := instances.located(source), mode, checks, setup)
    known = instances.load(source)
    chosen = {name: known[name] for name in setup.selection.of(known)}
    if mode != "generate":
        harness.require_gradable(chosen.values())
    engine = Engine(docker_host())
    with docker_errors("SWE-bench needs Docker, which does not answer"):
        engine.api.ping()
    with comparison.opened("swebench", setup, settings) as compared:
        try:
            if mode != "grade":
                compared.run_all([InstanceTask(each, checks, engine) for each in chosen.values()])
        finally:
            for arm in setup.arms:
                _write_predictions(compared, arm, known)
        arms = [arm for arm in setup.arms if mode != "grade" or _finished(compared, arm, chosen)]
        if not arms:
            raise InputError(f"The run {compared.run.id} has no prediction for these instances. Use `--mode both`.")
        for arm in arms if mode != "generate" else ():
            _grade(compared, arm, chosen, engine.host, setup.workers)
        return compared.results(list(chosen), arms)


def _settings(source: str, mode: str, checks: Sequence[str], setup: TaskSetup) -> dict[str, object]:
    if mode != "grade":
        return {"instances": source, "verify": checks, "wave_size": setup.wave_size, **setup.choices.recorded()}
    if setup.run_id is None or setup.force:
        raise InputError("`--mode grade` needs the --run-id of a run that has predictions, and no --force.")
    return {**runs.settings_of(setup.choices.home, setup.run_id), "instances": source}


def _finished(compared: ArmComparison, arm: Arm, among: Mapping[str, Instance]) -> list[CaseOutcome]:
    return list(compared.run.records(case_of(name, arm) for name in among).values())


def _write_predictions(compared: ArmComparison, arm: Arm, known: Mapping[str, Instance]) -> None:
    """Of all that the run has finished, whatever was chosen this time."""
    if patches := {each.task: compared.patch(each.task, arm) for each in _finished(compared, arm, known)}:
        file, for_pro = (
            compared.run.folder / "predictions" / f"{arm}.jsonl",
            any(known[each].is_pro for each in patches),
        )
        harness.write_predictions(file, f"{compared.run.id}.{arm}", patches, for_pro=for_pro)
        compared.run.tell(f"Wrote {count(len(patches), 'prediction')} to {file}.")


def _grade(compared: ArmComparison, arm: Arm, chosen: Mapping[str, Instance], host: str, workers: int) -> None:
    run, waiting = compared.run, [each for each in _finished(compared, arm, chosen) if not each.grade]
    if not waiting:
        return
    official = harness.Harness(run.folder / "harness" / arm, f"{compared.project}-{arm}", host)
    run.tell(f"The official harness grades {count(len(waiting), 'prediction')}. Its log is in {official.folder}.")
    patches = {each.task: compared.patch(each.task, arm) for each in waiting}
    official.run([chosen[name] for name in patches], patches, workers)
    for outcome in waiting:
        case = case_of(outcome.task, arm)
        try:
            run.save(case, graded := outcome.but(grade=official.grade(outcome.task)))
            run.tell(f"{case}: {graded.line}")
        except ArgusError as error:
            run.errors[case] = str(error)
            run.tell(f"{case}: error: {error}")
