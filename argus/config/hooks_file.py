"""`argus_hooks.yaml`, in the shape that Claude Code's settings have."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict

from argus.config.documents import Listed, Seconds, Section, Short, read, text_of, validated
from argus.config.limits import LONGEST_COMMAND
from argus.core.errors import InputError
from argus.core.kit import Hook, HookEvent
from argus.core.text import headline
from argus.core.values import AnyCase

_EVENTS: dict[str, HookEvent] = {event.lower(): event for event in get_args(HookEvent)}
_OF_OTHER_PROGRAMS = re.compile(r"notification|subagent.*|p(re|ost)compact|sessionend|permission.*|posttoolusefailure")
_TOKEN = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|<>()"'])+|\d?[<>]+&?|[;&|(\n]+""")
_STARTS_ANOTHER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl|deno|bun|uv|run|env|exec|source|\.|\w+=.*")
_LONGEST_LINE = 2 * LONGEST_COMMAND + 1
"""An MCP server's `command` with its `args`. A file that holds a longer one is refused, so nothing in it runs."""


def _matcher(written: str) -> str:
    try:
        re.compile("" if written.strip() == "*" else written)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return written


class CommandEntry(Section):
    model_config = ConfigDict(extra="ignore")

    type: Annotated[Literal["command"], AnyCase] = "command"
    command: Annotated[Short, BeforeValidator(lambda word: str(word).lower() if isinstance(word, bool) else word)]
    timeout: Seconds = 600

    @classmethod
    def _expand(cls, written: Any) -> Any:
        return {"command": written} if isinstance(written, str) else written


class GroupEntry(Section):
    matcher: Annotated[Short, AfterValidator(_matcher)] = ""
    hooks: Annotated[tuple[CommandEntry, ...], Listed]


class HooksFile(Section):
    hooks: dict[str, Annotated[tuple[GroupEntry, ...], Listed]] = {}


def load(file: Path, notices: list[str]) -> list[Hook]:
    """A misspelt event is an error, because its guards would otherwise be silently absent."""
    hooks, written = [], document(file)
    if isinstance(written, dict) and "hooks" in map(_squeezed, written) and (others := _other_settings(written)):
        notices.append(f"{file}: only `hooks` is read, and not: {headline(', '.join(map(str, others)), 200)}.")
        written = {key: written[key] for key in written.keys() - others}
    for name, groups in validated(HooksFile, written, str(file)).hooks.items():
        key = _squeezed(name)
        if _OF_OTHER_PROGRAMS.fullmatch(key):
            notices.append(f"{file}: Argus has no {name} event, so those hooks are not run.")
        elif key not in _EVENTS:
            raise InputError(
                f"{file}: {headline(name)!r} is not an event. The events are: {', '.join(_EVENTS.values())}."
            )
        else:
            hooks += [
                Hook(event=_EVENTS[key], matcher=group.matcher, command=each.command, timeout_seconds=each.timeout)
                for group in groups
                for each in group.hooks
            ]
    return hooks


def document(file: Path) -> object:
    """JSON is YAML too, unless it is indented with tabs."""
    try:
        return read(file)
    except InputError as error:
        if "\\t" in str(error) and text_of(file).lstrip().startswith("{"):
            return read(file, ".json")
        raise


def _squeezed(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _other_settings(written: dict[object, object]) -> list[object]:
    """The file may be a whole `settings.json`. An event that has slipped out of `hooks` is not one of these."""
    return [key for key in written if not get_close_matches(_squeezed(key), ["hooks", *_EVENTS], cutoff=0.8)]


def scripts(command: str, root: Path, env: Mapping[str, str]) -> Iterator[tuple[str, Path]]:
    """The words that name a script which the command runs, as they are spelt in it, and their files."""
    runs, variables = True, {**env, "CLAUDE_PROJECT_DIR": str(root), "ARGUS_PROJECT_DIR": str(root)}
    for word in _TOKEN.findall(command[:_LONGEST_LINE]):
        if word[0] in ";&|(\n":
            runs = True
        elif runs and not (word.startswith("-") and word not in ("-m", "-c", "-e")):
            with suppress(ValueError, OSError, RuntimeError):
                plain = Template(shlex.split(word)[0]).safe_substitute(variables)
                runs = bool(_STARTS_ANOTHER.fullmatch(plain.rpartition("/")[2]))
                if not runs and (file := root / Path(plain).expanduser()).is_file() and _is_script(file):
                    yield word, file


def _is_script(file: Path) -> bool:
    """One that is part of an installed toolchain needs its neighbours, and is left where it is."""
    installed = any(part in ("bin", ".bin", "node_modules") for part in file.parts[-3:-1]) and not file.suffix
    with file.open("rb") as stream:
        return not installed and b"\0" not in stream.read(8_000)
