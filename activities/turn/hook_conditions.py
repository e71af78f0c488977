"""A hook's `if`: one permission rule, such as `Bash(git push *)` or `Edit(*.ts)`."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from argus.activities.workspace.programs import simple_commands
from argus.core.authority.shell import command_parts
from argus.core.plan.outputs import Values
from argus.verifiers import globs

Match: TypeAlias = Literal["no", "partly", "wholly"]
"""`partly` also stands for a call that cannot be analysed. The hook then runs, but it cannot allow the call."""

_RUNS_ITS_ARGUMENTS = re.compile(
    r"(ba|da|z|k)?sh|eval|env|exec|command|builtin|nice|nohup|setsid|stdbuf|sudo|doas|time|timeout|watch|xargs|find"
    r"|if|then|elif|else|while|until|do|!|\{"
)
_PREFIX = re.compile(r"\w+=.*|\d*[<>].*", re.DOTALL)
_DEEPEST = 4


class Folders(NamedTuple):
    working: str
    project: str
    home: str


def match(rule: str, names: Sequence[str], given: Values, folders: Folders) -> Match:
    """`names` are the tool's, and `given` is the hook's `tool_input`."""
    tool, _, pattern = rule.removesuffix(")").partition("(")
    known = [name.lower() for name in names] + ["edit"] * ("Write" in names)
    if not any(fnmatchcase(name, tool.lower()) or name.startswith(f"{tool.lower()}__") for name in known):
        return "no"
    if pattern in ("", "*"):
        return "wholly"
    if "bash" in known:
        return _command(pattern, given.get("command"))
    if isinstance(path := given.get("file_path"), str):
        return "wholly" if _path(pattern, path, folders) else "no"
    if pattern.startswith("domain:") and isinstance(url := given.get("url"), str):
        try:
            host = (urlsplit(url).hostname or "").rstrip(".")
        except ValueError:
            return "partly"
        return "wholly" if fnmatchcase(host, pattern.removeprefix("domain:").lower()) else "no"
    return "partly"


def _command(pattern: str, command: object) -> Match:
    if not isinstance(command, str):
        return "partly"
    stem = re.sub(r"[: ]\*$", "", pattern)
    literal = re.sub(r"[?[]", r"[\g<0>]", stem)

    def fits(words: Sequence[str]) -> bool:
        lines = (" ".join(words), shlex.join(words))
        return any(
            fnmatchcase(line, literal) or (stem != pattern and fnmatchcase(line, f"{literal} *")) for line in lines
        )

    if all(not part.whole and fits(part.words) for part in command_parts(command)):
        return "wholly"
    if fits([command.strip()]) or (" " in stem and re.search(r"[$`]", command)):
        return "partly"
    try:
        commands = list(_commands(command))
    except ValueError:
        return "partly"
    possible = (
        re.search(r"[$*?]", words[0]) or fits(words) or fits([posixpath.basename(words[0]), *words[1:]])
        for words in commands
    )
    return "partly" if any(possible) else "no"


def _commands(script: str, depth: int = 0) -> Iterator[list[str]]:
    """Every command that it may run, those in substitutions and behind wrappers too. Raises if that is unclear."""
    if depth > _DEEPEST:
        raise ValueError("nested too deeply")
    for written in simple_commands(script.replace("\\\n", "").replace("`", ";"), strict=True):
        words = list(dropwhile(_PREFIX.fullmatch, written))
        wraps = bool(words) and bool(_RUNS_ITS_ARGUMENTS.fullmatch(posixpath.basename(words[0])))
        redirected = next((at for at, word in enumerate(words) if re.match(r"\d*[<>]", word)), len(words))
        for start in range(len(words) if wraps or words != written else min(len(words), 1)):
            yield from filter(None, [words[start:], words[start:redirected]])
        for word in written:
            if "$(" in word or (wraps and re.search(r"[\s;&|]", word)):
                yield from _commands(word, depth + 1)


def _path(pattern: str, path: str, folders: Folders) -> bool:
    """`//` starts at the file system's root, `~/` at the home and `/` at the project. A bare name is at any depth."""
    starts = {"//": ["/"], "~/": [folders.home], "/": [folders.project], "": [folders.working, folders.project]}
    prefix = next(prefix for prefix in starts if pattern.startswith(prefix))
    glob = pattern.removeprefix(prefix) if "/" in pattern.rstrip("/") else f"**/{pattern}"
    inside = (posixpath.relpath(path, start) for start in starts[prefix])
    return any(not each.startswith("../") and globs.matches(each, [glob]) for each in inside)
