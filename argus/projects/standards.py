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
_NEEDS_NO_INSTALL = ("system", "script", "unsupported", "unsupported_script", "pygrep", "fail")
_RUNS_TESTS = re.compile(r"\b(?:pytest|unittest|tox|nox|jest|vitest|tests?)\b")
_MOST_CI_STEPS = 200


class Candidate(NamedTuple):
    folder: str
    command: str
    purpose: Purpose | None = None
    """Of a Makefile target or package script, by its name. Such a one counts even if its tools are unknown."""
    files: str = ""
    exclude: str = ""
    """Regular expressions for the paths that the project holds to it, and those that it does not."""
    is_hook: bool = False
    """Whether it has pre-commit run one of the repository's own hooks."""


def candidates(files: Files, folders: Iterable[str]) -> list[Candidate]:
    """`folders` are those of the projects in use. A command that names its files comes before a bare tool."""
    places = list(dict.fromkeys(["", *folders]))
    steps = [step for step in ci.steps(files) if step.is_plain and step.folder in places][:_MOST_CI_STEPS]
    return [
        *(each for folder in places for each in _entry_points(files, folder)),
        *(Candidate(step.folder, step.command) for step in steps),
        *_hooks(files),
        *(Candidate(folder, _whole(files, folder, name)) for folder in places for name in _configured(files, folder)),
        *(Candidate("", _by_pre_commit(hook), is_hook=True) for hook in _own_hooks(files)),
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
    """The ids of pre-commit's hooks that stand for no known tool, and that it cannot run as they are."""
    own = list(_own_hooks(files))
    return [str(at(hook, "id")) for hook in _automatic_hooks(files) if not (hook in own or _hook_command(files, hook))]


def _own_hooks(files: Files) -> Iterator[object]:
    """The local ones that only pre-commit can run. One that runs the tests would repeat the suite."""
    repos = (repo for repo in items(files.yaml(_PRE_COMMIT), "repos") if at(repo, "repo") == "local")
    for hook in (hook for repo in repos for hook in items(repo, "hooks")):
        is_at_commit = not {"commit", "pre-commit"}.isdisjoint(strings(hook, "stages") or ["commit"])
        runs_tests = at(hook, "language") != "pygrep" and _RUNS_TESTS.search(str(at(hook, "entry")))
        if (
            is_at_commit
            and at(hook, "language") in _NEEDS_NO_INSTALL
            and not (runs_tests or _hook_command(files, hook))
        ):
            yield hook


def _by_pre_commit(hook: object) -> str:
    return shlex.join(["pre-commit", "run", str(at(hook, "id")), "--all-files"])


def _hooks(files: Files) -> Iterator[Candidate]:
    """pre-commit would fetch a known tool, and let it write. So such a hook stands for the tool that it runs."""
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
