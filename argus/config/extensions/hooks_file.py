"""`argus_hooks.yaml`, in the shape that Claude Code's settings have."""

import re
import shlex
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from argus.config.documents import Listed, Seconds, Section, Short, read, short, text_of, validated
from argus.core.errors import InputError
from argus.core.extensions import Hook, HookEvent
from argus.core.session.hooks import GUARDS, matches
from argus.core.text import headline
from argus.core.values import AnyCase

_EVENTS: dict[str, HookEvent] = {event.lower(): event for event in get_args(HookEvent)}
_TOOL_EVENTS = ("PreToolUse", "PostToolUse")
_TOOL_NAMES = """
    Agent Bash Edit Glob Grep LS Read Task TodoWrite WebFetch WebSearch Write apply_patch bash decide delegate
    edit_file explain give_verdict glob grep install keep_file load_skill ls memory propose_contract propose_items
    propose_plan read_file read_many_files read_output reply request_amendment request_call request_effect
    run_checks shell start_job stop_job submit task think todo update_inquiry update_plan wait_job web_fetch
    web_search write_file
"""
TOOL_NAMES = frozenset(_TOOL_NAMES.split())
"""What a matcher is tried against. The tools are the worker's code, so a test keeps this equal to them."""
_PLACEHOLDER = re.compile(r"(\$\{(?:CLAUDE|ARGUS)_PROJECT_DIR\})")
_WITHOUT_EFFECT = {"statusmessage", "once", "description"}
"""The format itself ignores `once` in a file of settings."""


def _matcher(written: str) -> str:
    written = unicodedata.normalize("NFKC", written)
    try:
        re.compile("" if written.strip() == "*" else written)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return written


def _rule(written: str) -> str:
    rule = " ".join(written.split())
    if rule and (not re.fullmatch(r"[\w*-]+(\(.*\))?", rule, re.DOTALL) or re.search(r"\)\s*[,|&]+\s*\w+\(", rule)):
        raise ValueError("should be one permission rule, such as `Bash(git push *)` or `Edit(*.ts)`")
    return rule


def _word(written: object) -> object:
    return str(written).lower() if isinstance(written, bool) else written


def command_line(program: str, args: Iterable[str]) -> str:
    """The shell's spelling of a program that is run with no shell: only the project's placeholder expands."""

    def quoted(word: str) -> str:
        parts = filter(None, _PLACEHOLDER.split(word))
        return "".join(f'"{part}"' if _PLACEHOLDER.fullmatch(part) else shlex.quote(part) for part in parts) or "''"

    return " ".join(["exec", *map(quoted, (program, *args))])


class HandlerEntry(Section):
    model_config = ConfigDict(extra="allow")

    type: Annotated[Short, AnyCase] = "command"
    command: Annotated[Short, BeforeValidator(_word)] = ""
    args: tuple[Annotated[str, BeforeValidator(_word)], ...] | None = None
    shell: Annotated[Literal["bash", "powershell"], AnyCase] = "bash"
    timeout: Seconds = 600
    condition: Annotated[Short, AfterValidator(_rule)] = Field("", alias="if")
    background: bool = Field(False, alias="async")
    rewake: bool = Field(False, validation_alias=AliasChoices("asyncrewake", "async_rewake"))
    short_key = "command"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type == "command" and not self.command.strip():
            raise ValueError("has no `command`")
        short(" ".join(self.args or ()))
        return self

    @property
    def line(self) -> str:
        if self.args is not None:
            return command_line(self.command, self.args)
        return self.command if self.shell == "bash" else shlex.join(["pwsh", "-NoProfile", "-Command", self.command])


class GroupEntry(Section):
    matcher: Annotated[Short, AfterValidator(_matcher)] = ""
    hooks: Annotated[tuple[HandlerEntry, ...], Listed]
    description: str = ""


class HooksFile(Section):
    hooks: dict[str, Annotated[tuple[GroupEntry, ...], Listed]] = {}


def load(file: Path, notices: list[str]) -> list[Hook]:
    """A misspelt event is an error, because its guards would otherwise be silently absent."""
    hooks, written = list[Hook](), document(file)
    if isinstance(written, dict) and "hooks" in map(_normalised, written) and (others := _other_settings(written)):
        notices.append(f"{file}: only `hooks` is read, and not: {headline(', '.join(map(str, others)), 200)}.")
        written = {key: written[key] for key in written.keys() - others}
    for name, groups in validated(HooksFile, written, str(file)).hooks.items():
        if event := _EVENTS.get(_normalised(name)):
            if event in _TOOL_EVENTS:
                notices += [
                    f"{file}: the {event} matcher `{headline(group.matcher)}` matches none of Argus's tools, so its "
                    "hooks run only if a plugin or an MCP server has such a tool."
                    for group in groups
                    if "mcp_" not in group.matcher.lower() and not matches(group.matcher, TOOL_NAMES)
                ]
            entries = ((group.matcher, entry) for group in groups for entry in group.hooks)
            hooks += filter(None, (_hook(file, event, matcher, entry, notices) for matcher, entry in entries))
        elif near := get_close_matches(_normalised(name), _EVENTS, 1, cutoff=0.8):
            raise InputError(f"{file}: {headline(name)!r} is not an event. Did you mean {_EVENTS[near[0]]}?")
        else:
            notices.append(f"{file}: Argus has no {headline(name)} event, so those hooks are not run.")
    return hooks


def _hook(file: Path, event: HookEvent, matcher: str, entry: HandlerEntry, notices: list[str]) -> Hook | None:
    hook = Hook(
        event=event,
        matcher=matcher,
        command=entry.line,
        timeout_seconds=entry.timeout,
        condition=entry.condition,
        background=entry.background or entry.rewake,
    )
    which = f"{file}: the {event} hook `{headline(entry.command or entry.type)}`"
    if hook.condition and event not in _TOOL_EVENTS:
        notices.append(f"{which} is not run, because `if` can only match a tool call.")
        return None
    if entry.type != "command":
        problem = f"{file}: Argus runs only `command` hooks, so the `{headline(entry.type)}` hook for {event}"
        if event not in GUARDS or hook.background:
            notices.append(f"{problem} is not run.")
            return None
        notices.append(problem := f"{problem} blocks all that it guards. Make it a command, or remove it.")
        return hook.but(command="", cannot_run=problem)
    if entry.rewake:
        notices.append(f"{which} runs in the background, but `asyncRewake` does not wake the agent.")
    elif hook.background and event in GUARDS:
        notices.append(f"{which} is `async`, so it cannot block anything.")
    if unused := sorted(key for key in entry.model_extra or () if _normalised(key) not in _WITHOUT_EFFECT):
        notices.append(f"{which} has keys that are not used: {headline(', '.join(unused), 200)}.")
    return hook


def document(file: Path) -> object:
    """JSON is YAML too, unless it is indented with tabs."""
    try:
        return read(file)
    except InputError as error:
        if "\\t" in str(error) and text_of(file).lstrip().startswith("{"):
            return read(file, ".json")
        raise


def _normalised(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _other_settings(written: dict[object, object]) -> list[object]:
    """The file may be a whole `settings.json`. An event that has slipped out of `hooks` is not one of these."""
    return [key for key in written if not get_close_matches(_normalised(key), ["hooks", *_EVENTS], cutoff=0.8)]
