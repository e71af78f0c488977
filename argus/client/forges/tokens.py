"""Finding the user's token for a forge. One that is meant for one host is never sent to another."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from argus.config.forges import ForgeEntry
from argus.core.errors import InputError

_PUBLIC_VARIABLES = {"github.com": ("GH_TOKEN", "GITHUB_TOKEN"), "gitlab.com": ("GITLAB_TOKEN",)}
_OWN_VARIABLES = {
    "github": ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    "gitlab": (),
    "gitea": ("GITEA_TOKEN", "FORGEJO_TOKEN"),
}
_COMMANDS = {"github": ("gh", "auth", "token", "--hostname"), "gitlab": ("glab", "config", "get", "token", "--host")}


def token_for(forge: ForgeEntry, configured: Iterable[ForgeEntry], env: Mapping[str, str]) -> str:
    """Empty if there is none."""
    taken = {each.token_env for each in configured if each.url != forge.url}
    if (other := env.get("GITLAB_HOST") or env.get("GL_HOST")) and not forge.url.endswith(other.rstrip("/")):
        taken.add("GITLAB_TOKEN")
    variables = [forge.token_env] if forge.token_env else [each for each in _variables(forge) if each not in taken]
    token = next(filter(None, (env.get(each, "").strip() for each in variables)), "") or _from_command(
        forge, env, taken
    )
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise InputError(f"The token for {forge.url} has a space or another character that no token has.")
    return token


def missing(forge: ForgeEntry) -> InputError:
    variables = [forge.token_env] if forge.token_env else _variables(forge)
    ways = [f"export {variables[0]}" if variables else "name its variable with `token_env` under `forges`"]
    ways += [f"run `{_COMMANDS[forge.kind][0]} auth login`"] if forge.kind in _COMMANDS else []
    return InputError(f"There is no token for {forge.url}: {', or '.join(ways)}.")


def _variables(forge: ForgeEntry) -> tuple[str, ...]:
    return _PUBLIC_VARIABLES.get(forge.host) or _OWN_VARIABLES[forge.kind]


def _from_command(forge: ForgeEntry, env: Mapping[str, str], taken: set[str | None]) -> str:
    """`glab` would answer for any host with the token in its variable, so it gets none."""
    command = _COMMANDS.get(forge.kind)
    if not (command and (program := shutil.which(command[0], path=env.get("PATH", os.defpath)))):
        return ""
    hidden = {*taken, "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"}
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [program, *command[1:], urlsplit(forge.url).netloc],
            env={name: value for name, value in env.items() if name not in hidden},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=30,
            check=True,
        ).stdout.strip()
    return ""
