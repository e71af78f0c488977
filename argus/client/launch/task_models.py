"""What a mission's tasks call for: the compiled playbook, outside runners, and models of their own."""

import shutil
from pathlib import Path

from argus.client.launch.secrets import Secrets
from argus.config import runners
from argus.config.contract_file import ContractFile
from argus.config.playbook_file import Playbook
from argus.config.routing import real_key
from argus.config.settings import Settings
from argus.config.terms import CheckEntry
from argus.core.authority.effects import Effect
from argus.core.errors import InputError
from argus.core.mission.contract import Check
from argus.core.plan.compiler import Setting
from argus.core.plan.graph import Plan
from argus.core.runners import Runner
from argus.core.workspace import SandboxSpec


def setting(settings: Settings, written: ContractFile | None) -> Setting:
    """Without a contract, effects and limits are not known."""
    names = list(dict.fromkeys([*runners.presets(), *settings.runners]))
    if written is None:
        return Setting(runners=names)
    effects = {name: Effect(name=name, run=each.run, probe=each.probe) for name, each in written.effects.items()}
    requested = {name: effect for name, effect in effects.items() if written.effects[name].when == "requested"}
    return Setting(effects=requested, runners=names, limits=settings.limits)


def checked(file: Path, settings: Settings, written: ContractFile | None) -> Plan:
    """Compile a playbook without starting a mission."""

    def check(entry: CheckEntry) -> Check:
        return Check(name=entry.name or entry.run or entry.kind, kind=entry.kind, run=entry.run)

    return Playbook.load(file).compile(setting(settings, written), check)


def runner(name: str, settings: Settings, sandbox_spec: SandboxSpec, secrets: Secrets) -> Runner:
    entry = runners.resolved(name, settings.runners)
    if settings.permission_mode not in (None, "yolo"):
        raise InputError(f"Argus cannot hold the runner {name} to `{settings.permission_mode}` mode. Use yolo.")
    keys = {
        each: credential
        for each in entry.keys
        if (credential := secrets.optional(each, real_key(secrets.env.get(each))))
    }
    if secrets.deployment.shares_this_machine:
        program = Path(sandbox_spec.repo, entry.run[0]) if "/" in entry.run[0] else entry.run[0]
        if sandbox_spec.sandbox != "docker" and not shutil.which(program, path=sandbox_spec.path):
            raise InputError(f"The runner {name} runs {entry.run[0]}, which is missing or not executable. Install it.")
        unset = [each for each in entry.env if each not in secrets.env]
        if missing := unset or ([] if keys or entry.env else entry.keys):
            raise InputError(f"The runner {name} cannot see your logins, and needs {' or '.join(missing)}. Export it.")
    made = Runner(
        name=name,
        run=entry.run + entry.args,
        env=keys | secrets.variables(entry.env),
        settings={key: str(value).lower() if isinstance(value, bool) else value for key, value in entry.set.items()},
        network=entry.network,
        artifacts=entry.artifacts,
        summary=entry.summary,
    )
    return made.but(timeout_seconds=entry.timeout or made.timeout_seconds)
