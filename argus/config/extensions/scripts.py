"""The files that a command runs, and those that they load in turn, as far as reading them can tell."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from argus.config.limits import LONGEST_COMMAND

_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_SUBSTITUTION = re.compile(rf"\${_PARENTHESES}|`[^`]*+`")
_TOKEN = re.compile(
    rf"""\#[^\n]*|\\\n|(?P<separator>[;&|()\n]+)|(?P<redirection>\d?[<>]+&?)"""
    rf"""|(?P<word>(?:"(?:{_SUBSTITUTION.pattern}|\\.|[^"])*+"|'[^']*+'|{_SUBSTITUTION.pattern}|\\.|[^\s;&|<>()"'])++)"""
)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*)|[^{}]*)\})")
_THE_ROOT = re.compile(r"--show-toplevel|^\W*pwd\W*$")
_SHELL = re.compile(r"(ba|da|z|k)?sh|eval")
_INTERPRETER = re.compile(
    rf"{_SHELL.pattern}|source|\.|python[\d.]*|pypy3?|node(js)?|tsx|ts-node|ruby|perl|php|lua|deno|bun|pwsh|fish|g?awk"
)
_LAUNCHER = re.compile(
    r"env|exec|command|builtin|nice|nohup|setsid|stdbuf|sudo|time|timeout|flock|xargs|uvx?|poetry|pipenv|pdm|hatch|pipx"
    r"|npx|bunx|bundle|mise|direnv|go"
)
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_MANIFESTS = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",)),
}
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^()]*\)|[\w., ]+)", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"""\b(?:require(?:_relative)?|import|from|load)[ (]*["']([\w./-]+)["']""")
_MODULE_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".rb", "/index.js", "/index.ts")
_FILE_NAME = re.compile(r"[\w./-]+")
_CODE = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".awk", ".jq")
_UNKNOWN = "\0"
"""Stands for a part of a word that only running the command would tell."""
_LONGEST_LINE = 2 * LONGEST_COMMAND + 1
"""An MCP server's `command` with its `args`. A file that holds a longer one is refused, so nothing in it runs."""
_LONGEST_SCRIPT_BYTES = 500_000
_DEEPEST = 4


class Mention(NamedTuple):
    file: Path
    span: tuple[int, int] | None = None
    """The word that names it, if another path could be put in that word's place."""


class Scripts:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._root = root
        self._variables = {**env, **dict.fromkeys(("CLAUDE_PROJECT_DIR", "ARGUS_PROJECT_DIR", "PWD"), str(root))}

    def run_by(self, command: str) -> list[Mention]:
        return list(_ShellReader(self._root, self._variables, None).read(command[:_LONGEST_LINE]))

    def reached_by(self, command: str) -> list[Path]:
        return self.with_all_loaded(each.file for each in self.run_by(command))

    def with_all_loaded(self, scripts: Iterable[Path]) -> list[Path]:
        files = list(dict.fromkeys(scripts))
        for file in files:
            files += dict.fromkeys(each.file for each in self.loaded_by(file) if each.file not in files)
        return files

    def loaded_by(self, script: Path) -> list[Mention]:
        text, folder = source_of(script), script.parent
        first_line = text.partition("\n")[0] if text.startswith("#!") else ""
        if script.suffix == ".py" or "python" in first_line:
            found = list(map(Mention, _python_imports(text, folder)))
        elif script.suffix in (".sh", ".bash", ".zsh", "") and (not first_line or re.search(r"sh\b", first_line)):
            found = list(_ShellReader(self._root, self._variables, folder).read(text))
        else:
            names = (name + ending for name in _OTHER_IMPORT.findall(text) for ending in _MODULE_ENDINGS)
            found = [Mention(_tidy(folder / name)) for name in names]
        found += (Mention(file) for file in self.named_beside(script) if file.suffix in _CODE)
        return [each for each in found if _is_own(each.file, self._root)]

    def named_beside(self, script: Path) -> list[Path]:
        """Files in its folder that it mentions. At the top of a project or a home, those are not its own."""
        if (folder := script.parent) in (self._root, Path(self._variables.get("HOME", "/"))):
            return []
        names = dict.fromkeys(name.lstrip("/").rstrip(".") for name in _FILE_NAME.findall(source_of(script)))
        files = (_tidy(folder / name) for name in names if "." in name)
        return [file for file in files if file.is_relative_to(folder) and _is_own(file, self._root)]


class _ShellReader:
    def __init__(self, root: Path, variables: Mapping[str, str], beside: Path | None) -> None:
        self._root, self._variables, self._beside = root, dict(variables), [beside] if beside else []
        self._folders = [root]

    def read(self, text: str, start: int = 0, end: int | None = None, depth: int = 0) -> Iterator[Mention]:
        if depth > _DEEPEST:
            return
        words: list[re.Match[str]] = []
        is_output = False
        for token in _TOKEN.finditer(text, start, len(text) if end is None else end):
            if token["separator"]:
                yield from self._command(words, depth)
                words = []
            elif token["word"]:
                for inner in _SUBSTITUTION.finditer(text, *token.span()):
                    yield from self.read(text, inner.start() + 1 + (inner[0][0] == "$"), inner.end() - 1, depth + 1)
                words += [] if is_output else [token]
            is_output = ">" in (token["redirection"] or "")
        yield from self._command(words, depth)

    def _command(self, words: list[re.Match[str]], depth: int) -> Iterator[Mention]:
        """The first file that a launcher or an interpreter is given is the script. What follows is the script's."""
        plain, runner = [self._expanded(word[0]) for word in words], ""
        self._remember(plain)
        for at, (word, value) in enumerate(zip(words, plain, strict=True)):
            name, option = value.rpartition("/")[2], plain[at - 1] if at else ""
            if _ASSIGNMENT.fullmatch(value) or (not runner and value in _KEYWORDS):
                continue
            if runner == "eval" or (_SHELL.fullmatch(runner) and re.fullmatch(r"-\w*c", option)):
                quoted = word[0][0] in "'\"" and word[0][-1] == word[0][0]
                yield from self.read(word.string, word.start() + quoted, word.end() - quoted, depth + 1)
                return
            if runner.startswith("py") and option == "-m":
                yield from (Mention(file) for folder in self._folders for file in self._own(_module(folder, value)))
                return
            if (runner or "/" in value) and (files := self._own(self._paths(value))):
                yield Mention(files[0], None if glob.has_magic(value) else word.span())
                yield from map(Mention, files[1:])
                if option not in ("-r", "--require", "--import", "--env-file"):
                    return
            elif name in _MANIFESTS or _INTERPRETER.fullmatch(name) or _LAUNCHER.fullmatch(name) or value == _UNKNOWN:
                manifests = [folder / each for folder in self._folders for each in _MANIFESTS.get(name, ())]
                yield from map(Mention, self._own(manifests))
                runner = name
            elif not runner:
                # Any other program may run a file that it is given, if the file is made to be run.
                files = [file for each in plain[at + 1 :] for file in self._own(self._paths(each))]
                yield from (Mention(file) for file in files if source_of(file).startswith("#!"))
                return

    def _remember(self, words: list[str]) -> None:
        """The variables that a command sets, and the folders that it changes to."""
        if words[:1] == ["for"] and len(words) > 3:
            self._variables[words[1]] = words[3]
        self._variables |= {found[1]: found[2] for found in map(_ASSIGNMENT.fullmatch, words) if found}
        for word, following in pairwise(words):
            if word in ("cd", "pushd", "--directory", "--project"):
                self._folders = list(dict.fromkeys([*self._paths(following), *self._folders]))

    def _expanded(self, word: str) -> str:
        def variable(found: re.Match[str]) -> str:
            return self._variables.get(found[1] or found[2]) or found[3] or _UNKNOWN

        word = _SUBSTITUTION.sub(lambda found: str(self._root) if _THE_ROOT.search(found[0]) else _UNKNOWN, word)
        for _ in range(_DEEPEST):
            word = _VARIABLE.sub(variable, word)[:_LONGEST_LINE]
        word = re.sub(r"""\\(.)|"([^"]*)"|'([^']*)'""", lambda found: found[found.lastindex or 0], word)
        return self._variables.get("HOME", "~") + word[1:] if word.startswith("~/") else word

    def _paths(self, value: str) -> list[Path]:
        """What a word may name, the likeliest first. An unknown start is most often the script's own folder."""
        _, unknown, known = value.rpartition(_UNKNOWN)
        folders = [*self._beside, *self._folders] if unknown else [*self._folders, *self._beside]
        if not (known := known.lstrip("/") if unknown else known):
            return self._beside
        paths = [folder / known for folder in folders]
        if glob.has_magic(known) and not known.startswith(("/*", "*")):
            paths += (folder / name for folder in folders for name in sorted(glob.glob(known, root_dir=folder)))
        return [path for path in dict.fromkeys(map(_tidy, paths)) if os.path.exists(path)]

    def _own(self, files: list[Path]) -> list[Path]:
        return [file for file in files if _is_own(file, self._root)]


def source_of(file: Path) -> str:
    """Empty for a file that is binary, or too long to have been written as a script."""
    with suppress(OSError), file.open("rb") as stream:
        content = stream.read(_LONGEST_SCRIPT_BYTES + 1)
        if b"\0" not in content and len(content) <= _LONGEST_SCRIPT_BYTES:
            return content.decode(errors="surrogateescape")
    return ""


def _python_imports(text: str, folder: Path) -> Iterator[Path]:
    for package, names in _PYTHON_IMPORT.findall(text):
        start = _tidy(folder / ("../" * (len(package) - len(package.lstrip(".")) - 1)))
        for name in re.findall(r"[\w.]+", names):
            yield from _module(start, f"{package}.{name}")


def _module(folder: Path, name: str) -> list[Path]:
    parts = [part for part in name.split(".") if part]
    places = ("/".join(parts[: count + 1]) for count in range(len(parts)))
    return [folder / f"{place}{ending}" for place in places for ending in (".py", "/__init__.py", "/__main__.py")]


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _is_own(file: Path, root: Path) -> bool:
    """False for what is part of an installed toolchain, which needs its neighbours and is left where it is."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return False
    if file.is_relative_to(root):
        return "node_modules" not in file.relative_to(root).parts and not (file.parent.parent / "pyvenv.cfg").exists()
    installed = any(part in ("bin", ".bin", "node_modules") for part in file.parts[-3:-1]) and not file.suffix
    with file.open("rb") as stream:
        return not installed and file.parts[1] not in ("proc", "sys", "etc") and b"\0" not in stream.read(8_000)
