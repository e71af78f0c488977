"""The three ways to a new mission: from scratch, as a follow-up, and as a replay."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from argus.client import repository
from argus.client.apply import repository_of
from argus.client.control import Control
from argus.client.launch import follow_up, replay
from argus.client.launch.spec import SpecBuilder
from argus.client.records import Records
from argus.client.views import MissionView
from argus.config.contract_file import ContractFile
from argus.config.forges import looks_like_an_issue
from argus.config.settings import Bounds, Overrides, Settings
from argus.core.errors import InputError
from argus.core.mission.state import Mission
from argus.core.pull_request.destination import Destination, IssueLink
from argus.system.files import work_tree_of


class ForgeFlags(NamedTuple):
    pr: bool = False
    label: str = ""


class Launcher:
    def __init__(
        self,
        records: Records,
        control: Control,
        tell: Callable[[str], None],
        api_key: str | None,
        forge_flags: ForgeFlags = ForgeFlags(),  # noqa: B008 - it is immutable
    ) -> None:
        self._records, self._control, self._tell, self._api_key = records, control, tell, api_key
        self._forge_flags = forge_flags

    def start(
        self, repo: str | os.PathLike[str] | None, written: ContractFile, file: Path | None, flags: Overrides
    ) -> MissionView:
        builder = self._builder(repo or ".", written, flags)
        written, issue, destination = self._on_forge(builder, written)
        spec = builder.spec(written, file).but(issue=issue, destination=destination)
        return self._control.launch(spec, builder.secrets)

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
        written, issue, destination = self._on_forge(builder, written, earlier)
        routes, named = builder.models_again(earlier.spec, flags)
        checks = () if written.verify else earlier.contract.visible.goal_checks
        spec = builder.spec(follow_up.with_earlier_terms(written, earlier), file, routes=routes, earlier_checks=checks)
        spec = spec if spec.playbook else spec.but(named_models=named)
        spec = follow_up.followed_up(spec, earlier, written, old_tests_given=bool(builder.settings.old_tests))
        return self._control.launch(spec.but(issue=issue, destination=destination), builder.secrets)

    def _on_forge(
        self, builder: SpecBuilder, written: ContractFile, earlier: Mission | None = None
    ) -> tuple[ContractFile, IssueLink | None, Destination | None]:
        """Read the issue that the intent names, and find out now if no pull request could be opened."""
        issue, is_issue = earlier.spec.issue if earlier else None, looks_like_an_issue(written.intent)
        if self._forge_flags.label and not is_issue:
            raise InputError("--label goes with the URL of an issue.")
        if not (is_issue or self._forge_flags.pr):
            return written, issue, None
        from argus.client.forges.hosting import Hosting

        hosting = Hosting(builder.root, builder.settings, self._tell)
        if is_issue:
            text = hosting.issue(written.intent, self._forge_flags.label)
            written, issue = written.model_copy(update={"intent": text.intent}), text.link
        branch = earlier.captured.branch if earlier else None
        return written, issue, hosting.destination(builder.kept, branch, issue) if self._forge_flags.pr else None

    def replay(self, mission: str, step: str, edits: replay.Edits) -> MissionView:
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
