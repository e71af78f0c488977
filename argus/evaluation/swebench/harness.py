"""Predictions in the official format, and grading by the official `swebench` package, in a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from argus.core.errors import ArgusError, InputError
from argus.core.text import headline
from argus.evaluation.outcomes import Grade
from argus.evaluation.swebench.instances import Instance, require_extra
from argus.system.files import write_whole

_NEEDED = ("repo", "version", "FAIL_TO_PASS", "PASS_TO_PASS", "log_parser", "eval_type", "eval_script")
_PATCH_FAILURES = {">>>>> Patch Apply Failed": "The patch does not apply.", "Test timed out": "The tests timed out."}
"""The harness writes no report after these, and says so only in its log."""


def require_gradable(instances: Iterable[Instance]) -> None:
    require_extra("swebench", "Grading")
    for instance in instances:
        if instance.is_pro:
            raise InputError(
                "SWE-bench Pro has a harness of its own, which Argus does not run. "
                "Use `--mode generate`, and give that harness the predictions."
            )
        if missing := [key for key in _NEEDED if instance.row.get(key.lower()) is None]:
            raise InputError(
                f"The instance {instance.id} has no {', '.join(missing)}, which the official harness needs. "
                "Use a current copy of the data set, or `--mode generate`."
            )


def write_predictions(file: Path, name: str, patches: Mapping[str, bytes], *, for_pro: bool) -> None:
    """Pro's harness takes a list, with other keys."""
    texts = {instance: patch.decode(errors="replace") for instance, patch in patches.items()}
    rows = [{"instance_id": each, "model_name_or_path": name, "model_patch": text} for each, text in texts.items()]
    _write_lines(file, rows)
    if for_pro:
        rows = [{"instance_id": each, "prefix": name, "patch": text} for each, text in texts.items()]
        write_whole(file.with_suffix(".json"), json.dumps(rows, indent=2).encode())


class Harness(NamedTuple):
    folder: Path
    """Its working folder. It keeps a report there for each instance, and so is itself resumable."""
    name: str
    """Of the predictions, and of its run. Its containers are named by this, so no other run may share it."""
    docker_host: str

    def run(self, instances: Sequence[Instance], patches: Mapping[str, bytes], workers: int) -> None:
        data, predictions = self.folder / "instances.jsonl", self.folder / "predictions.jsonl"
        _write_lines(data, map(_official, instances))
        write_predictions(predictions, self.name, {each.id: patches[each.id] for each in instances}, for_pro=False)
        for instance in instances:  # or an earlier try's log would be read as this one's
            (self._logs(instance.id) / "run_instance.log").unlink(missing_ok=True)
        command = [sys.executable, "-P", "-m", "swebench.harness.run_evaluation", f"--run_id={self.name}"]
        command += [f"--dataset_name={data}", f"--predictions_path={predictions}", f"--max_workers={workers}"]
        env = os.environ | ({"DOCKER_HOST": self.docker_host} if self.docker_host else {})
        with (self.folder / "harness.log").open("wb") as log:
            subprocess.run(command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def grade(self, instance: str) -> Grade:
        """What the harness found. Where that says nothing of the patch, it raises, and the next run tries again."""
        file, log = self._logs(instance) / "report.json", self._logs(instance) / "run_instance.log"
        try:
            report = json.loads(file.read_bytes())[instance]
        except (FileNotFoundError, ValueError):
            file.unlink(missing_ok=True)
            log = log if log.exists() else self.folder / "harness.log"
            said = log.read_text(errors="replace")
            if fault := next((detail for sign, detail in _PATCH_FAILURES.items() if sign in said), None):
                return Grade(resolved=False, detail=fault)
            raise ArgusError(f"The harness gave no report. See {log}.") from None
        if report.get("infra_failure"):
            file.unlink()
            raise ArgusError(f"The harness blames its environment: {report.get('infra_failure_reason')}. See {log}.")
        if "tests_status" not in report:
            return Grade(resolved=False, detail="The harness found no test results in the output.")
        failing = [test for tests in report["tests_status"].values() for test in tests["failure"]]
        detail = f"Failing: {headline(', '.join(failing), 500)}" if failing else ""
        return Grade(resolved=report["resolved"], detail=detail)

    def _logs(self, instance: str) -> Path:
        return self.folder / "logs" / "run_evaluation" / self.name / self.name / instance


def _official(instance: Instance) -> dict[str, object]:
    spelt = {key: instance.row[key.lower()] for key in _NEEDED}
    return {**instance.row, **spelt, "instance_id": instance.id, "image": instance.image}


def _write_lines(file: Path, rows: Iterable[Mapping[str, object]]) -> None:
    write_whole(file, "".join(json.dumps(row, default=str) + "\n" for row in rows).encode())
