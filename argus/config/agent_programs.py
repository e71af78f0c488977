"""The `programs` section: how an agent program is started, what it gets of the user's shell, and who pays for it."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from argus.config.documents import Argv, Section, Variables
from argus.core.errors import InputError, NoModel

Login: TypeAlias = Literal["subscription", "key", "signed out", "unknown"]

_OF_THE_USER = (
    *("HOME", "PATH", "USER", "LOGNAME", "LANG", "TZ", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
)
"""Enough to find a login, in a file or a keyring. A key would turn a subscription into API bills."""
_LOGIN_TOKENS = ("CLAUDE_CODE_OAUTH_TOKEN", "CODEX_ACCESS_TOKEN")
_STATUS_SECONDS = 30


class ProgramEntry(Section):
    run: Argv = ()
    env: Variables = ()
    """All of these must be set."""
    set: dict[str, str] = {}


def _claude_login(done: subprocess.CompletedProcess[str]) -> Login:
    status = json.loads(done.stdout)
    if not status["loggedIn"]:
        return "signed out"
    return "subscription" if status["authMethod"] == "claude.ai" and not status.get("apiKeySource") else "key"


def _codex_login(done: subprocess.CompletedProcess[str]) -> Login:
    said = done.stdout + done.stderr
    if done.returncode:
        return "signed out" if "Not logged in" in said else "unknown"
    return "subscription" if "using ChatGPT" in said else "key"


class Preset(NamedTuple):
    run: tuple[str, ...]
    model: str
    """The one to offer."""
    folders: tuple[str, ...] = ()
    """Variables that say where its login is kept."""
    sign_in: str = ""
    status: tuple[str, ...] = ()
    login: Callable[[subprocess.CompletedProcess[str]], Login] | None = None


PRESETS = {
    "claude-code": Preset(
        run=("claude",),
        model="claude-code:sonnet",
        folders=("CLAUDE_CONFIG_DIR",),
        sign_in="claude auth login",
        status=("--setting-sources=", "auth", "status"),
        login=_claude_login,
    ),
    "codex": Preset(
        run=("codex",),
        model="codex:default",
        folders=("CODEX_HOME",),
        sign_in="codex login",
        status=("login", "status"),
        login=_codex_login,
    ),
    "opencode": Preset(run=("opencode",), model="acp:opencode/PROVIDER/MODEL"),
}


class AgentProgram:
    """One program, as the settings and the user's shell now have it."""

    def __init__(self, name: str, configured: Mapping[str, ProgramEntry], env: Mapping[str, str]) -> None:
        entry = configured.get(name, ProgramEntry())
        self.name, self.preset = name, PRESETS.get(name, Preset(run=(), model=f"acp:{name}"))
        self.command = entry.run or self.preset.run
        if not self.command:
            raise InputError(
                f"There is no agent program {name!r}. Give it a `run` under `programs` in the configuration."
            )
        if tokens := [each for each in _LOGIN_TOKENS if each in (*entry.env, *entry.set)]:
            raise InputError(
                f"{tokens[0]} is a login's token, which Argus does not pass on. Sign in with {name} itself."
            )
        if missing := [each for each in entry.env if not env.get(each)]:
            raise InputError(f"The program {name} needs {missing[0]}, which is not set. Export it.")
        folders = {each: os.path.abspath(env[each]) for each in self.preset.folders if env.get(each)}
        self.env = {each: env[each] for each in (*_OF_THE_USER, *entry.env) if env.get(each)} | folders | entry.set
        self.path = shutil.which(os.path.expanduser(self.command[0]), path=self.env.get("PATH", os.defpath))

    def argv(self) -> tuple[str, ...]:
        if not self.path:
            raise InputError(f"`{self.command[0]}` is not on PATH. Install {self.name}, or choose another --model.")
        return os.path.abspath(self.path), *self.command[1:]

    def login(self) -> Login:
        """The program itself is asked, so that Argus never opens what it keeps."""
        if not self.preset.login:
            return "unknown"
        with (
            suppress(OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError),
            tempfile.TemporaryDirectory() as empty,
        ):
            done = subprocess.run(
                [*self.argv(), *self.preset.status],
                env=self.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_STATUS_SECONDS,
            )
            return self.preset.login(done)
        return "unknown"


def installed(configured: Mapping[str, ProgramEntry], env: Mapping[str, str]) -> list[AgentProgram]:
    found = []
    for name in dict.fromkeys([*PRESETS, *configured]):
        with suppress(InputError):
            found.append(AgentProgram(name, configured, env))
    return [program for program in found if program.path]


def no_model(programs: Iterable[AgentProgram]) -> NoModel:
    ready = [each for each in programs if each.login() in ("subscription", "key")]
    offered = "".join(f"{each.name} is signed in: to use it, pass --model {each.preset.model}. " for each in ready)
    return NoModel(
        f"No model is chosen. {offered}{'Or export' if offered else 'Export'} ANTHROPIC_API_KEY or OPENAI_API_KEY, "
        "pass --model PROVIDER:NAME, or run `argus init` and name one in the configuration.",
        tuple(each.preset.model for each in ready),
    )
