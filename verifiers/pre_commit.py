"""What it takes to run pre-commit as a check, and to read what it prints."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

CONFIG = ".pre-commit-config.yaml"
PROGRAMS = ("pre-commit", "pre_commit")
STAGE_THE_WORK = "git add --all"
"""pre-commit sees only the files in git's index, and the work's new files are not there."""

_FAILED_HOOK = re.compile(
    r"^.*Failed\n- hook id: (\S+)\n((?:(?!.*\.{3}(?:\(.*\))?(?:Passed|Failed|Skipped)$).*\n?)*)", re.MULTILINE
)
_OBSTACLE = re.compile(
    r"^(?:An (?:unexpected )?error has occurred: .*"
    r"|Executable `.*` (?:not found|is not executable)|No hook with id .*)",
    re.MULTILINE,
)


def local_only(config: bytes) -> bytes:
    """pre-commit fetches every repository that its settings name, whichever hook it is asked to run."""
    settings = _load(config)
    return json.dumps({**settings, "repos": _local_repos(settings)}, default=str).encode()


def local_commands(config: bytes) -> Iterator[str]:
    for hooks in (repo.get("hooks") for repo in _local_repos(_load(config))):
        for hook in hooks if isinstance(hooks, list) else ():
            if isinstance(hook, dict) and hook.get("language") not in ("pygrep", "fail"):
                yield "./" * str(hook.get("language")).endswith("script") + str(hook.get("entry"))


def failed_hooks(output: str) -> list[tuple[str, str]]:
    """The id of each, with what it printed."""
    return _FAILED_HOOK.findall(output)


def obstacle(output: str) -> str:
    """What kept it from running a hook at all. Empty if nothing did."""
    if not (found := _OBSTACLE.search(output)) or not re.search(r"pre-commit\.log|- hook id: |No hook with", output):
        return ""
    if "'fetch'" in found[0]:
        return (
            "pre-commit could not fetch a repository of hooks. List its host with --network, or leave this check out, "
            "and Argus runs the hooks that it can."
        )
    return f"pre-commit could not run a hook: {found[0][:300]}"


def _load(config: bytes) -> dict[str, Any]:
    try:
        settings = YAML(typ="safe", pure=True).load(config)
    except (YAMLError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _local_repos(settings: dict[str, Any]) -> list[dict[str, Any]]:
    repos = settings.get("repos") if isinstance(settings.get("repos"), list) else None
    return [each for each in repos or () if isinstance(each, dict) and each.get("repo") == "local"]
