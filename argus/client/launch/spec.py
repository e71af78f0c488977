"""From what the user typed and wrote to a spec. All that can be refused without running anything is refused here."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from argus.client.deployment import deployment_of
from argus.client.launch import notify, sandbox, task_models
from argus.client.launch.checks import CheckBuilder
from argus.client.launch.extensions import ExtensionLoader
from argus.client.launch.model_keys import ModelResolver
from argus.client.launch.secrets import Secrets
from argus.client.repository import Repository
from argus.config.contract_file import ContractFile
from argus.config.extensions.trust import Trust
from argus.config.playbook_file import Playbook
from argus.config.routing import unpriced_notice
from argus.config.settings import Overrides, Settings
from argus.config.terms import EffectEntry
from argus.core.authority.effects import Effect, placeholders
from argus.core.authority.leases import Grant
from argus.core.authority.waits import Resume
from argus.core.budget import DEFAULT_LIMITS
from argus.core.errors import InputError
from argus.core.extensions import Extensions
from argus.core.mission.contract import Check, Contract
from argus.core.mission.spec import MissionSpec, ModelRoute
from argus.core.mission.state import Mission
from argus.core.models import ModelSettings
from argus.core.plan.compiler import PlanProblem
from argus.core.plan.graph import Plan
from argus.core.session.proposals import Role
from argus.core.text import headline, sendable
from argus.core.workspace import CACHE_VARIABLES, TOOLCHAIN_VARIABLES, Registries, SandboxSpec
from argus.projects import registries, suites
from argus.store.content import Store
from argus.system.home import Home


class SpecBuilder:
    """Builds one mission's spec."""

    def __init__(
        self,
        settings: Settings,
        repository: Repository,
        home: Home,
        env: Mapping[str, str],
        tell: Callable[[str], None],
        mission: str | None = None,
    ) -> None:
        """Given a `mission`, it builds that one's spec again."""
        self.settings, self._repo, self._home, self._env, self._tell = settings, repository, home, env, tell
        self._store = Store.of(home)
        self._id = mission or token_hex(4)
        self._path = env.get("PATH", os.defpath)
        self._deployment = deployment_of(home)
        self.kept = Secrets(self._id, env, self._deployment)
        self._router = self._deployment.router(settings, env, self._id)

    @property
    def root(self) -> Path:
        return self._repo.root

    @property
    def secrets(self) -> dict[str, str]:
        """What must reach the worker and stay out of history, by the names that the spec has for it."""
        return self._router.keys | self.kept.values

    def spec(
        self,
        written: ContractFile,
        file: Path | None,
        *,
        as_written: bool = False,
        routes: dict[Role, ModelRoute] | None = None,
        earlier_checks: Sequence[Check] = (),
    ) -> MissionSpec:
        """`file` is the contract's, which its own paths start from. `as_written` fills in no missing key.

        `routes` and `earlier_checks` take the place of the configured ones.
        """
        settings, folder = self.settings, file.parent if file else Path()
        if file and written.effects:
            self._require_trust(file.resolve())
        infers_setup = not as_written and "setup" not in written.model_fields_set | settings.model_fields_set
        written = written if as_written else written.over(settings)
        if settings.permission_mode == "planning":
            raise InputError("A mission in `planning` mode could change nothing. Use yolo, edit-only or locked.")
        router = self._router
        if not routes:
            routes = router.routes()
            if not settings.model and not settings.roles:
                self._tell(f"No model is configured, so this mission uses {routes['engineer'][0].label}.")
        if settings.max_cost:
            require_prices(routes.values())
        elif notice := unpriced_notice(routes.values()):
            self._tell(notice)
        named = {} if settings.model_is_imposed else router.named_models()
        named = {name: model for name, model in named.items() if model.price or not settings.max_cost}
        checks = CheckBuilder(self._repo, folder, self._store, self._path, self._tell)
        contract = self._contract(written, checks, as_written, earlier_checks)
        playbook, of_tasks = self._playbook(written, folder, checks, routes["engineer"])
        sandbox_spec = sandbox.sandboxed(
            self._sandbox_spec(written, contract, playbook),
            settings,
            written,
            self._tell,
            here=self._deployment.shares_this_machine,
        )
        sandbox_spec = sandbox_spec.but(infers_setup=infers_setup, registries=self._registries(sandbox_spec))
        wanted = [written.runner, *(task.runner for task in (playbook.tasks if playbook else ()))]
        spec = MissionSpec(
            id=self._id,
            project=self._repo.project,
            contract=contract,
            sandbox_spec=sandbox_spec,
            routes=routes,
            named_models=named | of_tasks,
            extensions=self._extensions(),
            playbook=playbook,
            runners={
                name: task_models.runner(name, settings, sandbox_spec, self.kept) for name in filter(None, wanted)
            },
            runner=written.runner,
            limits=settings.limits,
            policy=settings.policy.but(notify=notify.channels(self.settings, self.kept)),
            watch=settings.watch.policy(),
        )
        for effect in contract.effects.values():
            if effect.when == "accepted":
                spec.acceptance_action(effect)
        return spec.but(
            grants=tuple(grant_for(spec, each.effect, each.args, each.uses, each.expires) for each in written.leases)
        )

    def renewed(self, original: Mission, flags: Overrides) -> MissionSpec:
        """The same terms for a new mission. It has no grant and no campaign, and every secret is read afresh."""
        old = original.spec
        routes, named = self.models_again(old, flags)
        resume = Resume(max_tokens=flags.max_tokens, max_cost_usd=flags.max_cost, max_seconds=flags.max_time)
        limits = resume.applied_to(original.budget.limits)
        if flags.max_cost or (flags.model and limits.cost_usd != DEFAULT_LIMITS.cost_usd):
            require_prices(routes.values())
        effects = {name: each.but(env=self.kept.variables(each.env)) for name, each in old.contract.effects.items()}
        return old.but(
            id=self._id,
            contract=old.contract.but(effects=effects),
            sandbox_spec=old.sandbox_spec.but(
                mission=self._id,
                start=None,
                env=self.kept.variables(old.sandbox_spec.env),
                registries=self._registries(old.sandbox_spec),
            ),
            routes=routes,
            named_models=named,
            limits=limits,
            policy=old.policy.but(notify=notify.channels(self.settings, self.kept)),
            watch=self.settings.watch.policy(),
            grants=(),
            extensions=self._extensions(),
            runners={name: each.but(env=self.kept.variables(each.env)) for name, each in old.runners.items()},
            campaign=None,
            destination=None,
        )

    def models_again(
        self, old: MissionSpec, flags: Overrides
    ) -> tuple[dict[Role, ModelRoute], dict[str, ModelSettings]]:
        resolver = ModelResolver(self._router)
        routes = resolver.renewed(old.routes, flags)
        of_tasks = {task.model for task in (old.playbook.tasks if old.playbook else ())}
        named = {name: resolver.afresh(model) for name, model in old.named_models.items() if name in of_tasks}
        for name, model in () if flags.model else old.named_models.items():
            with suppress(InputError):  # a missing key troubles only a routing rule that asks for it
                named[name] = resolver.afresh(model)
        return routes, named

    def _require_trust(self, file: Path) -> None:
        if file.is_relative_to(self._repo.root) and not Trust(self._home, self._repo.root).covers(file):
            raise InputError(
                f"{file} comes from the repository and declares effects, which run outside the sandbox. "
                f"Read it, and then run `argus trust {shlex.quote(str(file))}`."
            )

    def _extensions(self) -> Extensions:
        loader = ExtensionLoader(self._home, self._repo.root, self.settings, self.kept)
        extensions = loader.extensions(sandboxed=True)
        for notice in loader.notices:
            self._tell(notice)
        return extensions

    def _contract(
        self, written: ContractFile, make: CheckBuilder, as_written: bool, earlier: Sequence[Check]
    ) -> Contract:
        if not written.intent.strip():
            raise InputError('The mission has no intent. Say what you want: argus run "Fix the failing test".')
        checks = tuple(map(make.adopted, earlier)) or tuple(map(make.check, written.verify))
        if written.was_typed("verify") and not earlier:
            checks = tuple(check.but(run=suites.run_in(self._repo.folder, check.run)) for check in checks)
        if not checks and not as_written:
            checks = make.usual()
        if written.must_pass and not checks:
            raise InputError("--must-pass names tests, but there is no check that runs any. Add --verify.")
        must_pass = map(make.test_from_root, written.must_pass) if written.was_typed("must_pass") else written.must_pass
        return Contract(
            intent=written.intent,
            background=written.background,
            constraints=written.constraints,
            checks=(*checks, *map(make.check, written.held_out)),
            quick=tuple(map(make.check, written.quick)),
            must_pass=tuple(must_pass),
            old_tests=self.settings.old_tests or ("strict" if as_written else "review"),
            standards=written.standards and not as_written,
            may_change=written.may_change,
            effects={name: self._effect(name, entry) for name, entry in written.effects.items()},
        )

    def _playbook(
        self, written: ContractFile, folder: Path, checks: CheckBuilder, usual: ModelRoute
    ) -> tuple[Plan | None, dict[str, ModelSettings]]:
        """The compiled plan, and the models that its tasks name."""
        if not written.playbook:
            return None, {}
        playbook = Playbook.load(folder / Path(written.playbook).expanduser())
        plan = playbook.compile(task_models.setting(self.settings, written), checks.check)
        models = {}
        for at, entry in enumerate(playbook.entries):
            try:
                if name := entry.model.strip():
                    models[name] = self._router.model(self.settings.entry_for(name))
                if entry.max_cost or (name and self.settings.max_cost):
                    require_prices([(models[name],) if name else usual])
                if written.runner and not name and (entry.inquiry or entry.max_tokens or entry.max_cost):
                    raise InputError("A runner cannot be held to an inquiry or a budget. Give the task a `model`.")
            except InputError as error:
                playbook.refuse([PlanProblem(at, f"Task {entry.id!r}: {error}")])
        return plan, models

    def _effect(self, name: str, entry: EffectEntry) -> Effect:
        for program in (entry.run[0], *entry.probe[:1]):
            if placeholders(program):
                raise InputError(f"The effect {name} leaves its program, {program}, to the model. Name the program.")
            if ("/" in program or self._deployment.shares_this_machine) and not shutil.which(
                self._repo.root / program if "/" in program else program, path=self._path
            ):
                raise InputError(f"The effect {name} runs {headline(program)}, which is missing or not executable.")
        effect = Effect(
            name=name,
            run=entry.run,
            probe=entry.probe,
            description=entry.description,
            when=entry.when,
            env=self.kept.variables(entry.env),
        )
        return effect.but(timeout_seconds=entry.timeout or effect.timeout_seconds)

    def _sandbox_spec(self, written: ContractFile, contract: Contract, playbook: Plan | None) -> SandboxSpec:
        checks = (*contract.all_checks, *(playbook.checks if playbook else ()))
        # A path in a command is mounted in the sandbox, so one that a model wrote must not count.
        commands = [check.run for check in checks if not check.held_out and check.author != "manager"]
        commands += [task.run for task in (playbook.tasks if playbook else ())]
        return SandboxSpec(
            mission=self._id,
            repo=str(self._repo.root),
            folder=self._repo.folder,
            path=sendable(self._path),
            user_home=self._env.get("HOME") or str(Path.home()),
            toolchain_env=self._exported(TOOLCHAIN_VARIABLES),
            cache_env=self._exported(CACHE_VARIABLES),
            commands=tuple(filter(None, commands)),
            untrusted=tuple(sorted(self.settings.untrusted_commands)),
            setup=written.setup,
            services=written.services,
            network=written.network,
            env=self.kept.variables(written.env),
            carry=written.carry,
            max_file_bytes=self.settings.max_file_mb * 1_000_000,
        )

    def _registries(self, sandbox_spec: SandboxSpec) -> Registries:
        """A fleet's workers have their own. A proxy's address may hold a password, so it is kept as a credential."""
        if not self._deployment.shares_this_machine:
            return Registries()
        found = registries.of_user(self._env, named=sandbox_spec.env, in_container=sandbox_spec.sandbox == "docker")
        return found.but(
            proxies=self.kept.variables([name for name in registries.PROXY_VARIABLES if self._env.get(name)])
        )

    def _exported(self, variables: Iterable[str]) -> dict[str, str]:
        return {name: sendable(self._env[name]) for name in variables if name in self._env}


def require_prices(routes: Iterable[ModelRoute]) -> None:
    if unpriced := next((model for route in routes for model in route if model.price is None), None):
        raise InputError(
            f"A cost cap cannot be held, because the price of {unpriced.label} is not known. "
            "Give the model a `price` in the configuration, or set the budget in tokens instead."
        )


def grant_for(spec: MissionSpec, name: str, args: Mapping[str, str], uses: int, seconds: float | None) -> Grant:
    if uses < 1:
        raise InputError(f"--uses must be at least 1, not {uses}.")
    effect = spec.contract.effects.get(name)
    if effect and effect.when == "accepted":
        action = spec.acceptance_action(effect)
    else:
        action = spec.contract.requestable(name).action({key: sendable(value) for key, value in args.items()})
    return Grant(action=action, uses=uses, expires_in_seconds=seconds)
