"""What a command leads to, through wrappers, shell scripts, Makefiles and package.json. Nothing is run."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, groupby

from argus.verifiers import makefile, pre_commit
from argus.verifiers.protocol import Subject

_PYTHON = re.compile(r"(python|pypy)[\d.]*")
_SHELLS = {"sh", "bash", "dash", "zsh", "source", "."}
_INTERPRETERS = {"node", "ruby", "perl", "php", "Rscript", "julia", "tsx", "ts-node", "lua", *_SHELLS}
_PREFIXES = {"env", "time", "timeout", "nice", "exec", "npx", "bunx", "uvx", "xvfb-run", "cross-env", "c8", "nyc"}
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{"}
_LAUNCHERS = {"uv", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "conda", "coverage", "bundle"}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_TAKES_A_VALUE = {"--with", "--extra", "--group", "--python", "--project", "--source", "--rcfile", "-n", "-W", "-X"}
_OWN_FOLDER = re.compile(r"""\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{0%/\*\}""")
_ROOT = "@root"
"""Stands for the repository's root in a path, wherever the script has gone since it started."""
_VARIABLE = r"\$(?:\w+|\{[^}]*\})"
_EMPTY_ENVIRONMENT = re.compile(r"\benv (?:-i|-|--ignore-environment) ")
_COMPARERS = {"diff", "cmp", "grep", "test", "[", "[["}
_JUDGE = re.compile(r"test|check|verif|valid|grade|eval|bench|lint|score", re.IGNORECASE)
_ENVIRONMENT_FILES = {"tox": ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"), "nox": ("noxfile.py",)}
_PLUMBING = {"make", "gmake", "set", "export", "echo", "fi", "done", "}", *_SHELLS, *_PACKAGE_MANAGERS}
_MOST_COMMANDS = 2_000


@dataclass
class Reach:
    programs: list[list[str]] = field(default_factory=list)
    """Each simple command's words, from the name of its real program on: `uv run python -m pytest` is `pytest`."""
    scripts: set[str] = field(default_factory=set)
    """The paths that are run as programs, whether or not they exist."""
    observed: set[str] = field(default_factory=set)
    """Those among them whose output a shell script compares with something. They are judged, and do not judge."""
    goals: dict[str, list[str]] = field(default_factory=dict)
    """By Makefile, the targets asked of it."""
    package_scripts: dict[str, set[str]] = field(default_factory=dict)
    """By package.json, the scripts asked of it."""
    folders: set[str] = field(default_factory=set)
    """Those in which programs start."""
    empties_environment: bool = False
    """Whether it has an `env -i`."""

    @property
    def uses_tox_or_nox(self) -> bool:
        return any(map(self.runs, _ENVIRONMENT_FILES))

    @property
    def uses_pre_commit(self) -> bool:
        return any(map(self.runs, pre_commit.PROGRAMS))

    @property
    def steps(self) -> list[list[str]]:
        """The programs that do more than start others."""
        scripts = {posixpath.basename(path) for path in self.scripts if path.endswith(".sh")}
        return [argv for argv in self.programs if argv[0] not in _PLUMBING | scripts]

    @property
    def has_several_steps(self) -> bool:
        return len(self.steps) > 1

    def runs(self, program: str, *words: str) -> bool:
        return any(argv[0] == program and set(words) <= set(argv[1:]) for argv in self.programs)


async def reach_of(subject: Subject, *commands: str) -> Reach:
    tracer = _Tracer(subject)
    for command in commands:
        await tracer.follow(command, "")
    return tracer.reach


class _Tracer:
    def __init__(self, subject: Subject, *, is_in_a_hook: bool = False) -> None:
        self.reach = Reach()
        self._subject, self._is_in_a_hook = subject, is_in_a_hook
        self._seen: set[tuple[str, str]] = set()

    async def follow(self, text: str, folder: str) -> None:
        if (text, folder) in self._seen or len(self.reach.programs) > _MOST_COMMANDS:
            return
        self._seen.add((text, folder))
        for words in _simple_commands(text):
            if words[0] == "cd" and words[1:] and "$" not in words[1]:
                folder = _joined(folder, words[1])
            elif argv := _unwrapped(words):
                self.reach.empties_environment |= bool(_EMPTY_ENVIRONMENT.search(" ".join(words)))
                await self._program(argv, folder)

    async def _program(self, argv: list[str], folder: str) -> None:
        name, operands = posixpath.basename(argv[0]), _without_flags(argv[1:])
        if re.fullmatch(_VARIABLE, argv[0]) and operands and (operands[0] == "-m" or operands[0].endswith(".py")):
            name = "python"  # as in `$PYTHON check.py`
        if _PYTHON.fullmatch(name) and operands[:1] == ["-m"] and operands[1:]:
            await self._module(operands[1], folder)
            if module := _unwrapped(operands[1:]):
                await self._program(module, folder)
            return
        self.reach.programs.append([name, *argv[1:]])
        self.reach.folders.add(folder)
        await self._started_by(name, argv, folder)

    async def _started_by(self, name: str, argv: list[str], folder: str) -> None:
        operands = _without_flags(argv[1:])
        if name in _ENVIRONMENT_FILES:
            await self._environments(name, folder)
        elif name in pre_commit.PROGRAMS:
            await self._hooks()
        elif name in ("make", "gmake"):
            await self._make(argv[1:], folder)
        elif name in _PACKAGE_MANAGERS:
            await self._package_script(operands, folder)
        elif name in _SHELLS and operands[1:] and any(re.fullmatch("-[a-z]*c", word) for word in argv[1:3]):
            await self.follow(operands[-1], folder)
        elif name in _INTERPRETERS or _PYTHON.fullmatch(name):
            await self._script(operands[0] if operands else "", folder, is_shell=name in _SHELLS)
        elif "/" in argv[0] or name.endswith(".py"):
            await self._script(argv[0], folder, is_shell=False)

    async def _environments(self, tool: str, folder: str) -> None:
        """The runners that any of its environments names, whichever of them the command selects."""
        for name in _ENVIRONMENT_FILES[tool]:
            if text := await self._text(_joined(folder, name)):
                self.reach.programs += [[each] for each in ("pytest", "unittest") if re.search(rf"\b{each}\b", text)]
                return

    async def _hooks(self) -> None:
        """Only their scripts count, since pre-commit gives each program its arguments and keeps its output."""
        if self._is_in_a_hook:
            return
        inner = _Tracer(self._subject, is_in_a_hook=True)
        for command in pre_commit.local_commands(await self._subject.read(pre_commit.CONFIG) or b""):
            await inner.follow(command, "")
        self.reach.scripts |= inner.reach.scripts

    async def _module(self, module: str, folder: str) -> None:
        for ending in (".py", "/__main__.py"):
            path = _joined(folder, module.replace(".", "/") + ending)
            if not path.startswith(("/", "..")) and await self._text(path):
                self.reach.scripts.add(path)

    async def _script(self, word: str, folder: str, *, is_shell: bool) -> None:
        path = await self._located(word, folder)
        if not word or word.startswith("-") or path.startswith(("/", "..")):
            return
        self.reach.scripts.add(path)
        self.reach.observed.discard(path)
        text = await self._text(path)
        if "unittest.main(" in text:
            self.reach.programs.append(["unittest"])
        if is_shell or path.endswith(".sh") or re.match(r"#!.*\b(ba|da|z)?sh\b", text):
            await self._shell_script(path, text, folder)

    async def _located(self, word: str, folder: str) -> str:
        """A path that starts with a variable, as `$ROOT/check.sh` does, is taken for the nearest file that ends so."""
        if not (variable := re.match(f"{_VARIABLE}/", word)):
            return _joined(folder, word)
        ending = f"/{posixpath.normpath(word[variable.end() :])}"
        found = [path for path in await self._subject.paths() if f"/{path}".endswith(ending)]
        return min(found, key=len, default=word)

    async def _shell_script(self, path: str, text: str, folder: str) -> None:
        known, first = set(self.reach.scripts), len(self.reach.programs)
        await self.follow(_OWN_FOLDER.sub(lambda _: f"{_ROOT}/{posixpath.dirname(path)}", text), folder)
        if any(argv[0] in _COMPARERS for argv in self.reach.programs[first:]):
            self.reach.observed |= {each for each in self.reach.scripts - known if _is_observed(each, text)}

    async def _make(self, arguments: list[str], folder: str) -> None:
        names, goals, words = list(makefile.NAMES), [], iter(arguments)
        for word in words:
            if word == "-C":
                folder = _joined(folder, next(words, "."))
            elif word == "-f":
                names = [next(words, "")]
            elif not re.search(r"^-|=|^\d+$", word):
                goals.append(word)
        for path in (_joined(folder, name) for name in names):
            if text := await self._text(path):
                parsed = makefile.Makefile(text)
                self.reach.goals.setdefault(path, []).extend(parsed.steps(goals))
                for command in parsed.commands(goals):
                    await self.follow(command, folder)
                return

    async def _package_script(self, operands: list[str], folder: str) -> None:
        words = list(dropwhile(lambda word: word in ("run", "run-script", "exec") or word[:1] == "-", operands))
        path = _joined(folder, "package.json")
        try:
            scripts = dict(json.loads(await self._text(path))["scripts"])
        except (ValueError, KeyError, TypeError):
            scripts = {}
        if words and (name := {"t": "test"}.get(words[0], words[0])) in scripts:
            for each in (f"pre{name}", name, f"post{name}"):
                self.reach.package_scripts.setdefault(path, set()).add(each)
                await self.follow(str(scripts.get(each, "")), folder)
        elif words:
            self.reach.programs.append(words)

    async def _text(self, path: str) -> str:
        content = None if path.startswith(("/", "..")) else await self._subject.read(path)
        return (content or b"").decode("utf-8-sig", errors="replace")


def _is_observed(path: str, script: str) -> bool:
    """Whether the script takes a program's output, and the program is not named like a part of the check."""
    name = re.escape(posixpath.basename(path))
    captured = rf"[$<]\([^)\n]*{name}|{name}[^\n;&|]*(?:\|(?!\|)|(?<![2>])>+(?![>&]|\s*/dev/null))"
    return not _JUDGE.search(path) and bool(re.search(captured, script))


def _simple_commands(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(re.sub(r"(?m)(^|\s)#[^\n\"]*$", "", text).replace("\\\n", " "), None, True, "();&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # an open quote, as in a here-document
        tokens = re.findall(r"[();&|\n]|[^\s();&|]+", text)
    for is_separator, words in groupby(tokens, lambda token: not token.strip("();&|\n")):
        if not is_separator:
            yield list(words)


def _unwrapped(words: list[str]) -> list[str]:
    while words:
        name = posixpath.basename(words[0])
        if re.match(r"\w+=|\d+[smh]?$", words[0]) or name in _KEYWORDS:
            words = words[1:]
        elif name in _PREFIXES:
            words = _without_flags(words[1:])
        elif name in _LAUNCHERS and words[1:2] in (["run"], ["exec"]):
            words = _without_flags(words[2:])
            words = ["python", *words] if words[:1] == ["-m"] else words
        else:
            break
    return words


def _without_flags(words: list[str]) -> list[str]:
    """Drop leading flags, up to one that changes what the next word means."""
    while words and words[0].startswith("-") and words[0] not in ("-m", "-c", "--test", "--eval"):
        words = words[2:] if words[0] in _TAKES_A_VALUE else words[1:]
    return words


def _joined(folder: str, path: str) -> str:
    if path.startswith(f"{_ROOT}/"):
        folder, path = "", f".{path.removeprefix(_ROOT)}"
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
