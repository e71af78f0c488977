"""Whether this machine is ready for a mission, and what to do where it is not."""

import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from argus.activities.sandbox import sandbox_of
from argus.client.deployment import deployment_of
from argus.client.launch.sandbox import usual_sandbox
from argus.client.records import Records
from argus.config.agent_programs import Login, installed
from argus.config.fleet import located
from argus.config.routing import unpriced_notice
from argus.config.settings import Settings
from argus.core.errors import ArgusError, InputError
from argus.core.text import count
from argus.core.values import Value
from argus.core.workspace import SandboxSpec
from argus.store.s3 import S3
from argus.system import programs
from argus.system.git import Git
from argus.system.home import Home
from argus.temporal.cluster import ATTRIBUTES, WANTED_RETENTION
from argus.temporal.local import Local
from argus.temporal.relay import protection
from argus.verifiers.watch import embeddings

_LOW_DISK_BYTES = 2_000_000_000
_LOGINS: dict[Login, str] = {
    "subscription": "is signed in to a subscription, for --model {model}",
    "key": "is signed in, and billed by use, for --model {model}",
    "signed out": "is signed out: run `{sign_in}`",
    "unknown": "is installed, for --model {model}; its login is not known",
}


class Diagnosis(Value):
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str


class _Note(Exception):
    """Worth knowing, and no obstacle."""


def examine(home: Home) -> list[Diagnosis]:
    probes: dict[str, Callable[[Home], str]] = {
        "git": _git,
        "home": _home,
        "configuration": _configuration,
        "models": _models,
        "programs": _agent_programs,
        "sandbox": _sandbox,
        "temporal": _temporal,
        "store": _store,
        "watch": _watch,
    }
    return [_diagnosis(name, probe, home) for name, probe in probes.items()]


def _diagnosis(name: str, probe: Callable[[Home], str], home: Home) -> Diagnosis:
    try:
        return Diagnosis(name=name, status="ok", detail=probe(home))
    except _Note as note:
        return Diagnosis(name=name, status="note", detail=str(note))
    except ArgusError as error:
        return Diagnosis(name=name, status="problem", detail=str(error))


def _settings(home: Home) -> Settings:
    try:
        return Settings.load(home, os.environ)
    except InputError:
        raise _Note("Not checked, because the configuration cannot be read.") from None


def _git(home: Home) -> str:
    return Git.unconfigured(Path("/")).text("--version")


def _home(home: Home) -> str:
    home.create()
    free = shutil.disk_usage(home.path).free
    if free < _LOW_DISK_BYTES:
        raise _Note(f"{home.path} has only {free / 1e9:.1f} GB free. `argus gc` may help.")
    return f"{home.path}, with {free / 1e9:.0f} GB free"


def _configuration(home: Home) -> str:
    Settings.load(home, os.environ)
    return str(home.config) if home.config.exists() else "The defaults. `argus init` writes a file to edit."


def _models(home: Home) -> str:
    routes = deployment_of(located(home.path)).router(_settings(home), os.environ, "doctor").routes()
    roles: dict[str, list[str]] = {}
    for role, route in routes.items():
        roles.setdefault(", then ".join(model.label for model in route), []).append(role)
    summary = "; ".join(f"{models} ({', '.join(names)})" for models, names in roles.items())
    if notice := unpriced_notice(routes.values()):
        raise _Note(f"{summary}. {notice}")
    return f"{summary}. Keys are present, and have not been tried."


def _agent_programs(home: Home) -> str:
    found = [
        f"{each.name} {_LOGINS[each.login()].format(model=each.preset.model, sign_in=each.preset.sign_in)}."
        for each in installed(_settings(home).programs, os.environ)
    ]
    return " ".join(found) or "No agent program is on PATH. None is needed with an API key."


def _sandbox(home: Home) -> str:
    kind = _settings(home).sandbox or usual_sandbox()
    if problem := sandbox_of(SandboxSpec(mission="", repo="", path="", user_home="", sandbox=kind)).diagnose():
        raise InputError(problem)
    if kind == "host":
        raise _Note("host, which isolates nothing: an agent's commands run as you.")
    return kind


def _temporal(home: Home) -> str:
    if (home := located(home.path)).cluster:
        return _cluster(home)
    protection.required(home)
    if server := Local(home).server():
        return f"Running at {server.address}, with its UI at {server.ui}"
    if program := programs.find("temporal"):
        return f"{program}, started when a mission needs it"
    raise _Note("Not here yet. The first mission fetches it from conda-forge.")


def _cluster(home: Home) -> str:
    records = Records(home)
    found = records.remote.survey()
    about = f"{records.local.address()}, namespace {found.namespace}, with {count(len(found.workers), 'worker')}."
    lacks = {
        "No worker polls the task queue. Start one with `argus worker`.": home.bucket and not found.workers,
        f"It lacks the Keyword search attributes {' and '.join(ATTRIBUTES)}, so its UI cannot filter missions by them; "
        "`argus up` asks for them.": not found.searchable,
        "It keeps closed workflows for less than a month, or will not say; each mission's history is exported to the "
        "store when it ends.": not found.retention or found.retention < WANTED_RETENTION,
    }
    if notes := [note for note, applies in lacks.items() if applies]:
        raise _Note(" ".join([about, *notes]))
    return about


def _store(home: Home) -> str:
    if not (home := located(home.path)).bucket:
        return str(home.store)
    medium, key = S3(home.bucket), f"v1/trials/{secrets.token_hex(8)}"
    for content in (b"first", b"second"):
        medium.write_once(key, content)
    kept = medium.read(key)
    medium.delete(key)
    if kept != b"first":
        raise InputError(
            f"{home.bucket} ignores `If-None-Match` on a write, so an action could run twice. Use another."
        )
    return home.bucket


def _watch(home: Home) -> str:
    try:
        embedder = embeddings.find(_settings(home).watch)
    except embeddings.Unavailable as reason:
        raise _Note(f"Paraphrases are not caught, and candidates merge by their letters alone. {reason}") from None
    embedder.similarity("a damaged model", "fails here, and not in a mission")
    return f"Every layer is on. Paraphrases are caught with {embedder.weights}"
