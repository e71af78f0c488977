"""For what runs outside the sandbox: its environment, and which of the repository's files are its program."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import dropwhile, groupby, pairwise

from argus.core.workspace import SandboxSpec

_SHELL = re.compile(r"(ba|da|z|k)?sh")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|deno|bun|pwsh|source|\.")
_LAUNCHER = re.compile(r"env|exec|nice|nohup|sudo|time|timeout|if|then|else|while|do|!|\{")
_PROJECT_TOOL = re.compile(r"(uv|poetry|pipenv|pdm|hatch) run|bundle exec")
_NOT_A_COMMAND = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SEPARATORS = "();|&\n"
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MOST_LINKS = 40


def environment(sandbox_spec: SandboxSpec) -> dict[str, str]:
    """The user's, as far as the mission brought it. A relative `PATH` entry would find the agent's files."""
    path = os.pathsep.join(entry for entry in sandbox_spec.path.split(os.pathsep) if os.path.isabs(entry))
    return {
        **sandbox_spec.toolchain_env,
        "PATH": path,
        "HOME": sandbox_spec.user_home,
        "ARGUS_MISSION": sandbox_spec.mission,
    }


def programs(words: Sequence[str], files: Collection[str], links: Mapping[str, str]) -> set[str]:
    """`files` are the paths of the base and of the snapshot. `links` are the base's symlinks, with their targets."""

    def is_file(word: str) -> bool:
        return _way_to(word, links)[-1] in files

    return {path for word in _run_by(words, is_file) for path in _way_to(word, links) if path in files}


def _run_by(words: Sequence[str], is_file: Callable[[str], bool]) -> Iterator[str]:
    if not (words := list(dropwhile(_NOT_A_COMMAND.fullmatch, words))):
        return
    name, arguments = posixpath.basename(words[0]), words[1:]
    yield words[0]
    if _LAUNCHER.fullmatch(name):
        yield from _run_by(arguments, is_file)
    elif _PROJECT_TOOL.fullmatch(" ".join([name, *arguments[:1]])):
        yield from _run_by(arguments[1:], is_file)
    elif name == "make":
        yield from (*_MAKEFILES, *_after(arguments, "-f|--file|--makefile"))
    elif (is_shell := bool(_SHELL.fullmatch(name))) or _INTERPRETER.fullmatch(name):
        # Options end at the script: what follows it is the script's own, even if it looks like one.
        script = next((index for index, word in enumerate(arguments) if is_file(word)), len(arguments))
        options = arguments[: script + 1]
        if is_shell and (text := _after(options, r"-[a-z]*c[a-z]*")):
            yield from (program for command in simple_commands(text[0]) for program in _run_by(command, is_file))
        elif not is_shell and (module := _after(options, "-m")):
            yield from (module[0].replace(".", "/") + ending for ending in (".py", "/__main__.py"))
        elif is_shell or not _after(options, "-c|-e|--eval"):
            yield from arguments[script : script + 1]


def _after(words: Sequence[str], option: str) -> list[str]:
    return [value for word, value in pairwise(words) if re.fullmatch(option, word)]


def simple_commands(script: str, *, strict: bool = False) -> list[list[str]]:
    """The simple commands of a shell script, as far as it can be read without running it."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    try:
        words.extend(lexer)
    except ValueError:  # an unclosed quote, as in a comment
        if strict:
            raise
    runs = groupby(words, key=lambda word: bool(word.strip(_SEPARATORS)))
    return [list(run) for is_command, run in runs if is_command]


def _way_to(word: str, links: Mapping[str, str]) -> list[str]:
    """Each symlink on the way to a file, and then the file."""
    way, path = [], posixpath.normpath(word)
    for _ in range(_MOST_LINKS):
        if not (link := next((link for link in links if f"{path}/".startswith(f"{link}/")), None)):
            break
        way.append(link)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), links[link]) + path.removeprefix(link))
    return [*way, path]
