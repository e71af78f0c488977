"""The `tasks` suite: a user's folder, in which each task has a `project/`, a contract and perhaps `held_out/`."""

import shutil
from pathlib import Path
from typing import NamedTuple, Self

from argus.config import contract_file
from argus.config.contract_file import ContractFile
from argus.config.terms import HeldOutEntry
from argus.core.errors import ArgusError, InputError
from argus.core.mission.spec import MissionSpec
from argus.evaluation import comparison, grading
from argus.evaluation.comparison import TaskSetup
from argus.evaluation.driver import MissionDriver
from argus.evaluation.outcomes import Grade
from argus.evaluation.scores import ComparisonResults
from argus.system.git import Git
from argus.system.home import Home

_CONTRACTS = ("contract.yaml", "contract.yml", "contract.toml", "contract.json")
_HELD_OUT = ("held_out", "held-out")
_LAYOUT = "A task is a folder with project/ and contract.yaml."


class FolderTask(NamedTuple):
    id: str
    project: Path
    file: Path
    terms: ContractFile
    home: Home

    @classmethod
    def load(cls, folder: Path, home: Home) -> Self:
        project, file = _child(folder, "project"), _child(folder, *_CONTRACTS)
        if not (project and project.is_dir() and file):
            raise InputError(f"{folder} has no {'project/' if file else 'contract'}. {_LAYOUT}")
        terms = contract_file.load(file)
        if not terms.intent.strip() or not terms.verify:
            raise InputError(f"{file} needs an `intent`, and under `verify` a check that the agent may see.")
        if used := [key for key in ("effects", "leases", "playbook", "runner") if getattr(terms, key)]:
            raise InputError(f"{file} has `{used[0]}`, which an evaluation cannot use. Take it out.")
        if not terms.held_out and (files := _child(folder, *_HELD_OUT)):
            again = (each.model_dump() | {"name": "held out", "files": files.name} for each in terms.verify if each.run)
            terms = terms.model_copy(update={"held_out": tuple(map(HeldOutEntry.model_validate, again))})
        for held in (folder / Path(each.files).expanduser() for each in terms.held_out if each.files):
            if not held.is_dir() or held.resolve().is_relative_to(project.resolve()):
                raise InputError(f"{file}: the held-out files must be in a folder outside project/, unlike {held}.")
        return cls(folder.name, project, file, terms, home)

    def stage(self, driver: MissionDriver, repo: Path) -> tuple[MissionSpec, dict[str, str]]:
        try:
            shutil.copytree(self.project, repo, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        except OSError as error:
            raise ArgusError(f"{self.project} cannot be copied: {error}") from None
        for path in (repo, *repo.rglob("*")):  # the folder may well be kept read-only
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | 0o200)
        Git.unconfigured(repo).init_with_files("The base")
        return driver.build_spec(repo, self.terms.model_copy(update={"held_out": ()}), self.file)

    def grade(self, driver: MissionDriver, repo: Path, patch: bytes) -> Grade:
        return grading.grade(self.home, *driver.build_spec(repo, self.terms, self.file), patch)


def evaluate(folder: Path, setup: TaskSetup) -> ComparisonResults:
    found = find(folder := folder.expanduser().resolve())
    tasks = [FolderTask.load(found[name], setup.choices.home) for name in setup.selection.of(found)]
    settings = {"folder": str(folder), "wave_size": setup.wave_size, **setup.choices.recorded()}
    with comparison.opened("tasks", setup, settings) as compared:
        compared.run_all(tasks)
        return compared.results([task.id for task in tasks], setup.arms)


def find(folder: Path) -> dict[str, Path]:
    """By name. The folder may itself be one task."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    within = sorted(each for each in folder.iterdir() if each.is_dir() and not each.name.startswith("."))
    found = {each.name: each for each in within if _child(each, "project") or _child(each, *_CONTRACTS)}
    if _child(folder, *_CONTRACTS):
        return {folder.name: folder}
    if not found:
        raise InputError(f"{folder} holds no task. {_LAYOUT}")
    return found


def _child(folder: Path, *names: str) -> Path | None:
    """In any letter case."""
    found = sorted(each for each in folder.iterdir() if each.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None
