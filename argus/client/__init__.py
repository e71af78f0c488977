"""The Python client. The command line is one face of it.

Reading needs only the journal and the store, so it works with Temporal down. Whatever changes a
mission starts the server and a worker if need be, and returns once `mission()` reflects the change.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from argus.client.reading import log_lines
from argus.client.steering import ANSWER_SECONDS, Steerer, overrides
from argus.client.views import LogLine, MissionView, PlaybookView
from argus.core.errors import InputError
from argus.core.mission.replay_seed import ReplaySeed
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.store.content import STARTED
from argus.system.files import work_tree_of


class Client(Steerer):
    """A mission is named by its id, a unique prefix of that, or `last`. Bad input raises `InputError`."""

    def start(
        self,
        intent: str | None = None,
        *,
        repo: str | os.PathLike[str] | None = None,
        follows: str | None = None,
        verify: Sequence[str] = (),
        must_pass: Sequence[str] = (),
        may_change: Sequence[str] = (),
        network: Sequence[str] = (),
        old_tests: str | None = None,
        contract: str | os.PathLike[str] | None = None,
        playbook: str | os.PathLike[str] | None = None,
        runner: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        sandbox: str | None = None,
        review: str | None = None,
        permission_mode: str | None = None,
        max_attempts: int | str | None = None,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
    ) -> MissionView:
        """Start a mission, and return once it has its copy of the working tree. Arguments override the contract.

        `follows` names a mission that has ended, whose result or draft this one goes on from.
        """
        from argus.client import repository
        from argus.client.launch import follow_up
        from argus.client.launch.spec import SpecBuilder
        from argus.config import contract_file
        from argus.config.settings import Settings

        flags = overrides(
            model=model,
            base_url=base_url,
            sandbox=sandbox,
            review=review,
            old_tests=old_tests,
            permission_mode=permission_mode,
            max_attempts=max_attempts,
            max_tokens=max_tokens,
            max_cost=max_cost,
            max_time=max_time,
        )
        file = Path(contract).expanduser() if contract else None
        written = contract_file.load(
            file,
            intent=intent,
            verify=verify,
            must_pass=must_pass,
            may_change=may_change,
            network=network,
            playbook=Path(playbook).expanduser() if playbook else None,
            runner=runner,
        )
        earlier = follow_up.finished(self._records, follows) if follows else None
        if earlier:
            root = self._repository_of(earlier, repository.root_of(repo) if repo else self._records.repository)
            repo = repo or ("." if work_tree_of(".") == root else root)
        repo = repo or "."
        settings = Settings.of_repository(self._home, repository.root_of(repo), self._tell, written, flags)
        settings = settings.with_key(api_key) if api_key else settings
        found = repository.find(repo, settings.projects)
        builder = SpecBuilder(settings, found, self._home, os.environ, self._tell)
        if not earlier:
            return self._launch(builder.spec(written, file), builder.secrets)
        routes, named = builder.models_again(earlier.spec, flags)
        spec = builder.spec(follow_up.with_earlier_terms(written, earlier), file, routes=routes)
        spec = spec if spec.playbook else spec.but(named_models=named)
        spec = follow_up.followed_up(spec, earlier, written, old_tests_given=bool(settings.old_tests))
        return self._launch(spec, builder.secrets)

    def replay(
        self,
        mission: str,
        step: str,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        text: str | None = None,
        inputs: Mapping[str, str] | None = None,
        max_tokens: int | str | None = None,
        max_cost: float | str | None = None,
        max_time: float | str | None = None,
    ) -> MissionView:
        """Start a new mission from one of `MissionView.steps`, and return once it has the snapshots.

        `text` replaces a task's goal, command or question, or for a stage the intent. `inputs` replace a task's.
        """
        from argus.client import repository
        from argus.client.launch import replay
        from argus.client.launch.spec import SpecBuilder
        from argus.config.settings import Settings

        if self._home.bucket:
            raise InputError("A fleet's missions cannot be replayed. Start a new one with `argus run`.")
        original = self._records.entry(mission).mission
        flags = overrides(model=model, base_url=base_url, max_tokens=max_tokens, max_cost=max_cost, max_time=max_time)
        if not (root := Path(original.spec.sandbox_spec.repo)).is_dir():
            raise InputError(f"Mission {original.id} worked on {root}, which is gone. Put it back to replay it.")
        settings = Settings.of_repository(self._home, root, self._tell, flags)
        settings = settings.with_key(api_key) if api_key else settings
        builder = SpecBuilder(settings, repository.find(root, settings.projects), self._home, os.environ, self._tell)
        edits = replay.Edits(text, inputs or {}, flags)
        spec, replay_seed = replay.draft(self._records, original, step, edits, builder)
        return self._launch(spec, builder.secrets, replay_seed)

    def follow(
        self,
        mission: str,
        *,
        on_line: Callable[[LogLine], None] = lambda line: None,
        until: Callable[[MissionView], bool] = lambda view: view.status != "running",
    ) -> MissionView:
        """Block until the mission ends, waits or is paused. `on_line` hears its log, from the start."""
        first, position = self.mission(mission), 0
        if not first.ended_at and not until(first):
            self._up()

        def look() -> MissionView | None:
            nonlocal position
            view = self.mission(first.id)  # before the log, so that the log holds all that led to it
            done = until(view) or view.ended_at
            for arrival, envelope in self._records.journal.events(first.id, position):
                position = arrival
                for line in log_lines(envelope):
                    on_line(line)
            return view if done else None

        view = self._poll(first.id, look, None)
        try:
            return self.fetch(view.id) if view.branch and self._records.expects(view.id) else view
        except InputError as error:
            self._tell(f"{error}\nThe work is kept: `argus fetch {view.id} [--repo DIR]` makes its branch.")
            return view

    def fetch(self, mission: str, *, repo: str | os.PathLike[str] | None = None) -> MissionView:
        """Make a fleet's result a branch in the repository that it began from, or in another clone of that."""
        from argus.client import repository
        from argus.client.launch import fleet

        state = self._records.entry(mission).mission
        if not self._home.bucket:
            raise InputError(f"Only a fleet's results need fetching. `argus show {state.id}` names this one's branch.")
        root = repository.find(repo, {}).root if repo else Path(state.spec.sandbox_spec.repo)
        for note in fleet.make_branch(self._records, state, root).notes:
            self._tell(note)
        return self.mission(state.id)

    def playbook(self, file: str | os.PathLike[str], *, contract: str | os.PathLike[str] | None = None) -> PlaybookView:
        """Compile a playbook, and run nothing. With a contract, its effects and limits are checked too."""
        from argus.client.launch import task_models
        from argus.config import contract_file

        written = contract_file.load(Path(contract).expanduser()) if contract else None
        settings = self._settings(*filter(None, [written]))
        return PlaybookView.of(task_models.checked(Path(file).expanduser(), settings, written))

    def apply(self, mission: str, *, partial: bool = False, draft: bool = False) -> bool:
        """Put the patch into the working tree; False if it is there already.

        For a mission with no result, `draft` takes its best attempt and `partial` only its accepted tasks.
        """
        from argus.client import apply

        state = self._records.entry(mission).mission
        root = self._repository_of(state, self._records.repository)
        return apply.apply(self._records, state, root, apply.chosen(state, partial=partial, draft=draft))

    def _repository_of(self, mission: Mission, here: Path | None) -> Path:
        root = Path(mission.spec.sandbox_spec.repo)
        if here not in (None, root):
            raise InputError(
                f"Mission {mission.id} worked on {root}, and this is {here}. Nothing was changed. Run the command "
                f"there, or take the patch from `argus diff {mission.id}`."
            )
        return root

    def _launch(
        self, spec: MissionSpec, secrets: Mapping[str, str], replay_seed: ReplaySeed | None = None
    ) -> MissionView:
        from argus.core.activities import MissionId

        self._records.open()
        if self._home.bucket:
            from argus.client.launch import fleet

            fleet.check(spec)
            fleet.send_base(self._records, spec.sandbox_spec)
        self._up()
        self._keep(secrets)
        self._records.store.remember(f"{STARTED}/{spec.id}", MissionId(mission=spec.id))
        self._records.remote.start(spec, replay_seed)
        try:
            self._poll(spec.id, lambda: self._records.journal.entry(spec.id), ANSWER_SECONDS)
            return self._until(spec.id, lambda mission: mission.base or mission.waits, None)
        except KeyboardInterrupt:
            self._tell(f"Mission {spec.id} has started, and goes on. `argus cancel {spec.id}` ends it.")
            raise
