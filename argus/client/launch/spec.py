"""From what the user typed and wrote to a charter. All that can be refused without running anything is refused here."""

import os
import posixpath
import secrets
import shlex
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from argus.client.launch import sandbox, task_models
from argus.client.launch.extensions import ExtensionLoader
from argus.client.launch.model_keys import ModelResolver
from argus.client.repository import Repository, files_of
from argus.config.contract_file import ContractFile
from argus.config.documents.limits import LARGEST_HELD_OUT_BYTES
from argus.config.extensions.trust import Trust
from argus.config.playbook_file import Playbook
from argus.config.routing import Router, unpriced_notice
from argus.config.settings import Overrides, Settings
from argus.config.terms import CheckEntry, EffectEntry, HeldOutEntry
from argus.core.authority.effects import Effect, placeholders
from argus.core.authority.leases import Grant
from argus.core.authority.waits import Resume
from argus.core.budget import DEFAULT_LIMITS
from argus.core.errors import InputError
from argus.core.extensions import Extensions
from argus.core.mission.contract import Check, Contract
from argus.core.mission.spec import MissionSpec, ModelRoute, Notify
from argus.core.mission.state import Mission
from argus.core.models import ModelSettings
from argus.core.plan.compiler import PlanProblem
from argus.core.plan.graph import Plan
from argus.core.session.proposals import Role
from argus.core.text import headline, sendable
from argus.core.workspace import CACHE_VARIABLES, TOOLCHAIN_VARIABLES, Registries, SandboxSpec
from argus.projects import registries, suites
from argus.store.content import Store
from argus.store.credentials import Credentials
from argus.system.home import Home

_DESKTOP_VARIABLES = "DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR"
_MOST_HELD_OUT_FILES = 2_000
_MOST_SUITES = 12


class SpecBuilder:
    """Drafts one mission's charter. `secrets` gathers what must reach the worker and stay out of history."""

    def __init__(
        self,
        settings: Settings,
        repository: Repository,
        home: Home,
        env: Mapping[str, str],
        tell: Callable[[str], None],
    ) -> None:
        self._settings, self._repo, self._home, self._env, self._tell = settings, repository, home, env, tell
        self._store = Store.of(home)
        self._id = secrets.token_hex(4)
        self._path = env.get("PATH", os.defpath)
        self.secrets: dict[str, str] = {}

    def spec(
        self,
        written: ContractFile,
        file: Path | None,
        *,
        as_written: bool = False,
        routes: dict[Role, ModelRoute] | None = None,
    ) -> MissionSpec:
        """`file` is the contract's, which its own paths start from. `as_written` fills in no missing key.

        `routes` take the place of the configured ones.
        """
        settings, folder = self._settings, file.parent if file else Path()
        if file and written.effects:
            self._require_trust(file.resolve())
        infers_setup = not as_written and "setup" not in written.model_fields_set | settings.model_fields_set
        written = written if as_written else written.over(settings)
        if settings.permission_mode == "planning":
            raise InputError("A mission in `planning` mode could change nothing. Use yolo, edit-only or locked.")
        router = Router(settings, self._env, self._id, fleet=bool(self._home.bucket))
        router.keys |= self.secrets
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
        contract = self._contract(written, folder, as_written)
        playbook, own = self._playbook(written, folder, contract, router, routes["engineer"])
        self.secrets |= router.keys
        sandbox_spec = sandbox.sandboxed(
            self._sandbox_spec(written, contract, playbook), settings, written, self._tell, here=not self._home.bucket
        )
        sandbox_spec = sandbox_spec.but(infers_setup=infers_setup, registries=self._registries(sandbox_spec))
        wanted = [written.runner, *(task.runner for task in (playbook.tasks if playbook else ()))]
        spec = MissionSpec(
            id=self._id,
            project=self._repo.project,
            contract=contract,
            sandbox_spec=sandbox_spec,
            routes=routes,
            named_models=named | own,
            extensions=self._extensions(),
            playbook=playbook,
            runners={
                name: task_models.runner(
                    name, settings, sandbox_spec, None if self._home.bucket else self._env, self._variables
                )
                for name in filter(None, wanted)
            },
            runner=written.runner,
            limits=settings.limits,
            policy=settings.policy.but(notify=self._notify()),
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
        effects = {name: each.but(env=self._variables(each.env)) for name, each in old.contract.effects.items()}
        return old.but(
            id=self._id,
            contract=old.contract.but(effects=effects),
            sandbox_spec=old.sandbox_spec.but(
                mission=self._id,
                start=None,
                env=self._variables(old.sandbox_spec.env),
                registries=self._registries(old.sandbox_spec),
            ),
            routes=routes,
            named_models=named,
            limits=limits,
            policy=old.policy.but(notify=self._notify()),
            watch=self._settings.watch.policy(),
            grants=(),
            extensions=self._extensions(),
            runners={name: each.but(env=self._variables(each.env)) for name, each in old.runners.items()},
            campaign=None,
        )

    def models_again(
        self, old: MissionSpec, flags: Overrides
    ) -> tuple[dict[Role, ModelRoute], dict[str, ModelSettings]]:
        resolver = ModelResolver(self._settings, self._env, self._id)
        routes = resolver.renewed(old.routes, flags)
        own = {task.model for task in (old.playbook.tasks if old.playbook else ())}
        named = {name: resolver.afresh(model) for name, model in old.named_models.items() if name in own}
        for name, model in () if flags.model else old.named_models.items():
            with suppress(InputError):  # a missing key troubles only a routing rule that asks for it
                named[name] = resolver.afresh(model)
        self.secrets |= resolver.keys
        return routes, named

    def _require_trust(self, file: Path) -> None:
        if file.is_relative_to(self._repo.root) and not Trust(self._home, self._repo.root).covers(file):
            raise InputError(
                f"{file} comes from the repository and declares effects, which run outside the sandbox. "
                f"Read it, and then run `argus trust {shlex.quote(str(file))}`."
            )

    def _extensions(self) -> Extensions:
        loader = ExtensionLoader(self._home, self._repo.root, self._settings, self._env, self._id)
        extensions = loader.extensions(sandboxed=True)
        self.secrets |= loader.secrets
        for notice in loader.notices:
            self._tell(notice)
        return extensions

    def _contract(self, written: ContractFile, folder: Path, as_written: bool) -> Contract:
        if not written.intent.strip():
            raise InputError('The mission has no intent. Say what you want: argus run "Fix the failing test".')
        names: set[str] = set()
        checks = tuple(self._check(entry, folder, names) for entry in written.verify)
        if written.was_typed("verify"):
            checks = tuple(check.but(run=suites.run_in(self._repo.folder, check.run)) for check in checks)
        if not checks and not as_written:
            checks = self._usual_checks(names)
        if written.must_pass and not checks:
            raise InputError("--must-pass names tests, but there is no check that runs any. Add --verify.")
        return Contract(
            intent=written.intent,
            constraints=written.constraints,
            checks=(*checks, *(self._check(entry, folder, names) for entry in written.held_out)),
            quick=tuple(self._check(entry, folder, names) for entry in written.quick),
            must_pass=tuple(map(self._from_root, written.must_pass))
            if written.was_typed("must_pass")
            else written.must_pass,
            old_tests=self._settings.old_tests or ("strict" if as_written else "review"),
            may_change=written.may_change,
            effects={name: self._effect(name, entry) for name, entry in written.effects.items()},
        )

    def _usual_checks(self, taken: set[str]) -> tuple[Check, ...]:
        root, start = self._repo.root, self._repo.folder
        has_python = shutil.which("python", path=self._path) or any(root.glob("*/pyvenv.cfg"))
        found = suites.find(files_of(root), start, "python" if has_python else "python3")
        used = " and ".join(f"`{sendable(commands[0])}`" for commands in found[:_MOST_SUITES])
        self._tell(
            f"No check was given, so this mission uses {used}."
            if found
            else "No check was given and no test command was found, so the Manager will propose one."
        )
        if len(found) > _MOST_SUITES:
            self._tell(f"{len(found) - _MOST_SUITES} more suites are left out. Start in a package, or pass --verify.")
        return tuple(
            self._check(CheckEntry(run=sendable(first)), root, taken).but(
                author="runtime", fallbacks=tuple(map(sendable, others))
            )
            for first, *others in found[:_MOST_SUITES]
        )

    def _from_root(self, test: str) -> str:
        """The id of a test that was typed in a folder, as reports have it."""
        path = posixpath.normpath(posixpath.join(self._repo.folder, file := test.partition("::")[0]))
        return path + test[len(file) :] if self._repo.folder and os.path.exists(self._repo.root / path) else test

    def _playbook(
        self, written: ContractFile, folder: Path, contract: Contract, router: Router, usual: ModelRoute
    ) -> tuple[Plan | None, dict[str, ModelSettings]]:
        """The compiled plan, and the models that its tasks name."""
        if not written.playbook:
            return None, {}
        playbook = Playbook.load(folder / Path(written.playbook).expanduser())
        taken = {check.name for check in contract.all_checks}
        plan = playbook.compile(
            task_models.setting(self._settings, written), lambda each: self._check(each, folder, taken)
        )
        models = {}
        for at, entry in enumerate(playbook.entries):
            try:
                if name := entry.model.strip():
                    models[name] = router.model(self._settings.entry_for(name))
                if entry.max_cost or (name and self._settings.max_cost):
                    require_prices([(models[name],) if name else usual])
                if written.runner and not name and (entry.inquiry or entry.max_tokens or entry.max_cost):
                    raise InputError("A runner cannot be held to an inquiry or a budget. Give the task a `model`.")
            except InputError as error:
                playbook.refuse([PlanProblem(at, f"Task {entry.id!r}: {error}")])
        return plan, models

    def _check(self, entry: CheckEntry, folder: Path, taken: set[str]) -> Check:
        if entry.kind == "auto" and not entry.run.strip():
            raise InputError("A check needs a command. Give `run`, or a `kind` that needs none.")
        stem = name = entry.name or entry.run.strip() or entry.kind
        while name in taken:
            name = f"{stem} ({len(taken) + 1})" if name == stem else f"{name}'"
        taken.add(name)
        check = Check(name=name, kind=entry.kind, run=entry.run, options=entry.model_extra or {})
        if isinstance(entry, HeldOutEntry):
            check = check.but(
                held_out=True,
                files=self._held_out_files(folder / Path(entry.files).expanduser()) if entry.files else {},
            )
        return check.but(timeout_seconds=entry.timeout or check.timeout_seconds)

    def _held_out_files(self, folder: Path) -> dict[str, str]:
        folder = folder.resolve()
        if folder.is_relative_to(self._repo.root):
            raise InputError(
                f"{folder} is inside the repository, where the Engineer would see it. Move held-out files out."
            )
        files = [file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
        if not 0 < len(files) <= _MOST_HELD_OUT_FILES:
            raise InputError(
                f"{folder} must be a folder of 1 to {_MOST_HELD_OUT_FILES:,} held-out files, and has {len(files):,}."
            )
        if sum(file.stat().st_size for file in files) > LARGEST_HELD_OUT_BYTES:
            raise InputError(f"{folder} holds over {LARGEST_HELD_OUT_BYTES // 1_000_000} MB, which is the limit.")
        return {
            sendable(file.relative_to(folder).as_posix()): self._store.put(file.read_bytes()) for file in sorted(files)
        }

    def _effect(self, name: str, entry: EffectEntry) -> Effect:
        for program in (entry.run[0], *entry.probe[:1]):
            if placeholders(program):
                raise InputError(f"The effect {name} leaves its program, {program}, to the model. Name the program.")
            if ("/" in program or not self._home.bucket) and not shutil.which(
                self._repo.root / program if "/" in program else program, path=self._path
            ):
                raise InputError(f"The effect {name} runs {headline(program)}, which is missing or not executable.")
        effect = Effect(
            name=name,
            run=entry.run,
            probe=entry.probe,
            description=entry.description,
            when=entry.when,
            env=self._variables(entry.env),
        )
        return effect.but(timeout_seconds=entry.timeout or effect.timeout_seconds)

    def _sandbox_spec(self, written: ContractFile, contract: Contract, playbook: Plan | None) -> SandboxSpec:
        checks = (*contract.all_checks, *(playbook.checks if playbook else ()))
        commands = [check.run for check in checks if not check.held_out]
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
            untrusted=tuple(sorted(self._settings.untrusted_commands)),
            setup=written.setup,
            services=written.services,
            network=written.network,
            env=self._variables(written.env),
            carry=written.carry,
            max_file_bytes=self._settings.max_file_mb * 1_000_000,
        )

    def _registries(self, sandbox_spec: SandboxSpec) -> Registries:
        """A fleet's workers have their own. A proxy's address may hold a password, so it is kept as a credential."""
        if self._home.bucket:
            return Registries()
        found = registries.of_user(self._env, named=sandbox_spec.env, in_container=sandbox_spec.sandbox == "docker")
        return found.but(proxies=self._variables([name for name in registries.PROXY_VARIABLES if self._env.get(name)]))

    def _notify(self) -> Notify | None:
        notify = self._settings.notify
        if not notify or not (notify.command or notify.webhook or notify.urls):
            return None
        if notify.command and not shutil.which(notify.command[0], path=self._path):
            raise InputError(
                f"The notify command {notify.command[0]} is missing or not executable. Mend it in the configuration."
            )
        for number, url in enumerate(notify.urls, 1):
            import apprise

            if not apprise.Apprise().add(url):
                raise InputError(f"Number {number} of `notify.urls` is not a URL that Apprise knows, or lacks a part.")
        return Notify(
            command=notify.command,
            desktop_env=self._exported(_DESKTOP_VARIABLES.split()),
            webhook=self._channel("url", notify.webhook or "", "ARGUS_WEBHOOK"),
            urls=self._channel("urls", " ".join(notify.urls), "ARGUS_NOTIFY_URLS"),
        )

    def _channel(self, label: str, secret: str, variable: str) -> str | None:
        """The name of its credential. A fleet's workers have theirs in the variable."""
        if not secret:
            return None
        if self._home.bucket:
            return Credentials.of_worker(variable, optional=True)
        self.secrets[name := Credentials.name(self._id, "webhook", label)] = secret
        return name

    def _exported(self, variables: Iterable[str]) -> dict[str, str]:
        return {name: sendable(self._env[name]) for name in variables if name in self._env}

    def _variables(self, variables: Collection[str]) -> dict[str, str]:
        if self._home.bucket:
            return {variable: Credentials.of_worker(variable) for variable in variables}
        if missing := [name for name in variables if name not in self._env]:
            raise InputError(
                f"The contract passes in {', '.join(missing)}, which is not set. Export it, or take it out of `env`."
            )
        names = {variable: Credentials.name(self._id, "env", variable) for variable in variables}
        self.secrets |= {name: self._env[variable] for variable, name in names.items()}
        return names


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
