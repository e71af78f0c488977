"""The three ways to a new mission: from scratch, as a follow-up, and as a replay."""

import os
from collections.abc import Callable
from pathlib import Path

from argus.client import repository
from argus.client.apply import repository_of
from argus.client.control import Control
from argus.client.launch import follow_up, replay
from argus.client.launch.spec import SpecBuilder
from argus.client.records import Records
from argus.client.views import MissionView
from argus.config.contract_file import ContractFile
from argus.config.settings import Bounds, Overrides, Settings
from argus.core.errors import InputError
from argus.system.files import work_tree_of


class Launcher:
    def __init__(self, records: Records, control: Control, tell: Callable[[str], None], api_key: str | None) -> None:
        self._records, self._control, self._tell, self._api_key = records, control, tell, api_key

    def start(
        self, repo: str | os.PathLike[str] | None, written: ContractFile, file: Path | None, flags: Overrides
    ) -> MissionView:
        builder = self._builder(repo or ".", written, flags)
        return self._control.launch(builder.spec(written, file), builder.secrets)

    def follow_up(
        self,
        mission: str,
        repo: str | os.PathLike[str] | None,
        written: ContractFile,
        file: Path | None,
        flags: Overrides,
    ) -> MissionView:
        earlier = follow_up.finished(self._records, mission)
        root = repository_of(earlier, repository.root_of(repo) if repo else self._records.repository)
        builder = self._builder(repo or ("." if work_tree_of(".") == root else root), written, flags)
        routes, named = builder.models_again(earlier.spec, flags)
        checks = () if written.verify else earlier.contract.visible.goal_checks
        spec = builder.spec(follow_up.with_earlier_terms(written, earlier), file, routes=routes, earlier_checks=checks)
        spec = spec if spec.playbook else spec.but(named_models=named)
        spec = follow_up.followed_up(spec, earlier, written, old_tests_given=bool(builder.settings.old_tests))
        return self._control.launch(spec, builder.secrets)

    def replay(self, mission: str, step: str, edits: replay.Edits) -> MissionView:
        self._records.deployment.require("replay")
        original = self._records.entry(mission).mission
        if not (root := Path(original.spec.sandbox_spec.repo)).is_dir():
            raise InputError(f"Mission {original.id} worked on {root}, which is gone. Put it back to replay it.")
        builder = self._builder(root, edits.flags)
        spec, seed = replay.draft(self._records, original, step, edits, builder)
        return self._control.launch(spec, builder.secrets, seed)

    def _builder(self, repo: str | os.PathLike[str], *layers: Bounds) -> SpecBuilder:
        home = self._records.home
        settings = Settings.of_repository(home, repository.root_of(repo), self._tell, *layers)
        settings = settings.with_key(self._api_key) if self._api_key else settings
        return SpecBuilder(settings, repository.find(repo, settings.projects), home, os.environ, self._tell)
