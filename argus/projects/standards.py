"""The commands with which a repository may hold itself to its lint, format and type standards, the likeliest first."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from argus.projects import ci
from argus.projects.files import Files, at, items, strings, table
from argus.projects.linters import BY_NAME, Purpose, recognise

_ENTRY_POINTS: dict[Purpose, str] = {
    "lint": r"lint(?:[-_:]check)?",
    "format": r"(?:check[-_:])?(?:format|fmt|style|prettier)(?:[-_:]check)?",
    "types": r"(?:check[-_:])?types|type[-_:]?check|typing|mypy|pyright|tsc",
}
_HOOKS = {"ruff": "ruff check", "clippy": "cargo clippy", "fmt": "cargo fmt", "golangci-lint": "golangci-lint run"}
_HOOKS |= {"go-fmt": "gofmt"} | {name.replace(" ", "-"): name for name in BY_NAME}
_SECTIONS = {"ruff": "ruff check", **{name: name for name in ("black", "isort", "pylint", "mypy", "pyright")}}
_OWN_FILES = {"ruff.toml": "ruff check", ".ruff.toml": "ruff check", ".flake8": "flake8", "mypy.ini": "mypy"}
_PRE_COMMIT = ".pre-commit-config.yaml"
_MOST_CI_STEPS = 200


class Candidate(NamedTuple):
    folder: str
    command: str
    purpose: Purpose | None = None
    """Of a Makefile target or package script, by its name. Such a one counts even if its tools are unknown."""
    files: str = ""
    exclude: str = ""
    """Regular expressions for the paths that the project holds to it, and those that it does not."""


def candidates(files: Files, folders: Iterable[str]) -> list[Candidate]:
    """`folders` are those of the projects in use. A command that names its files comes before a bare tool."""
    places = list(dict.fromkeys(["", *folders]))
    steps = [step for step in ci.steps(files) if step.is_plain and step.folder in places][:_MOST_CI_STEPS]
    return [
        *(each for folder in places for each in _entry_points(files, folder)),
        *(Candidate(step.folder, step.command) for step in steps),
        *_hooks(files),
        *(Candidate(folder, _whole(files, folder, name)) for folder in places for name in _configured(files, folder)),
    ]


def _entry_points(files: Files, folder: str) -> Iterator[Candidate]:
    targets = re.findall(r"^([\w-]+)\s*:(?!=)", files.text(posixpath.join(folder, "Makefile")), re.M)
    scripts = table(files.json(posixpath.join(folder, "package.json")), "scripts")
    for purpose, pattern in _ENTRY_POINTS.items():
        for program, names in (("make", targets), ("npm run", scripts)):
            yield from (
                Candidate(folder, f"{program} {name}", purpose) for name in names if re.fullmatch(pattern, name)
            )


def hooks_not_run(files: Files) -> list[str]:
    """The ids of pre-commit's hooks that stand for no known tool."""
    return [str(at(hook, "id")) for hook in _automatic_hooks(files) if not _hook_command(files, hook)]


def _hooks(files: Files) -> Iterator[Candidate]:
    """pre-commit itself would fetch its tools, and lets them write. So its hooks stand for the tools that they run."""
    config = files.yaml(_PRE_COMMIT)
    for hook in _automatic_hooks(files):
        if command := _hook_command(files, hook):
            exclude = "|".join(_scoped(each) for owner in (config, hook) if (each := at(owner, "exclude")))
            wanted = at(hook, "files") or at(config, "files")
            yield Candidate("", command, files=_scoped(wanted) if wanted else "", exclude=exclude)


def _automatic_hooks(files: Files) -> Iterator[object]:
    hooks = (hook for repo in items(files.yaml(_PRE_COMMIT), "repos") for hook in items(repo, "hooks"))
    return (hook for hook in hooks if strings(hook, "stages") != ["manual"])


def _hook_command(files: Files, hook: object) -> str:
    """A local hook has any id, and says in its `entry` what it runs."""
    arguments = strings(hook, "args")
    if not (entry := str(at(hook, "entry") or "").strip()):
        name = _HOOKS.get(str(at(hook, "id")))
        return _whole(files, "", name, arguments) if name else ""
    words = [posixpath.basename(word) for word in entry.split()]
    if not (known := next(filter(None, (recognise(words[start:]) for start in range(len(words)))), None)):
        return ""
    targets = "" if at(hook, "pass_filenames") is False else known[0].targets
    return " ".join(filter(None, (entry, shlex.join(arguments), targets)))


def _scoped(pattern: object) -> str:
    """A leading `(?x)` is allowed only at the start of the whole expression."""
    text = str(pattern).strip()
    return f"(?x:{text.removeprefix('(?x)')}\n)" if text.startswith("(?x)") else text


def _configured(files: Files, folder: str) -> Iterator[str]:
    tools = table(files.toml(posixpath.join(folder, "pyproject.toml")), "tool")
    yield from (name for section, name in _SECTIONS.items() if section in tools)
    yield from ["ruff format"] * ("format" in table(tools, "ruff"))
    yield from (name for file, name in _OWN_FILES.items() if posixpath.join(folder, file) in files.paths)
    for file in ("setup.cfg", "tox.ini"):
        yield from (name for name in ("flake8", "mypy") if name in files.ini(posixpath.join(folder, file)))


def _whole(files: Files, folder: str, name: str, arguments: Iterable[str] = ()) -> str:
    """The tool on the whole project, or on the files that its settings name."""
    settings = [table(files.toml(posixpath.join(folder, "pyproject.toml")), "tool", name)]
    settings += [table(files.ini(posixpath.join(folder, file)), name) for file in (f"{name}.ini", "setup.cfg")]
    names_files = any(each.keys() & {"files", "packages", "modules"} for each in settings)
    return " ".join(filter(None, (name, shlex.join(arguments), "" if names_files else BY_NAME[name].targets)))
