"""Tool calls as fenced blocks: how each is written, and how a model's text is read for them.

A block is named for its tool. It holds `name: value` lines or one JSON object, except for the three tools whose
arguments are code, which stands as it is.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from argus.core.session.conversation import ToolSpec

Arguments: TypeAlias = dict[str, Any]

BLANK = "..."
"""Stands for a value in a form. Weak models copy forms whole, so a call that still has one is no call."""
_SHELLS = {"sh", "shell", "zsh"}
_OPENING = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_EDIT = re.compile(r"\s*<{5,}.*?\n(.*?)^={5,} *\n(.*?)^>{5,}[^\n]*\s*", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"[-* ]*(\w+)\**:\** *(.*)")
_VETO = re.compile(r"\A\s*(revise|reject):(?!.*verdict)", re.DOTALL | re.IGNORECASE)
"""A verdict that is written as the name of its reason. `accept: no` is not read so."""


class Block(NamedTuple):
    body: str
    label: str = ""
    """What follows the opening fence."""
    before: str = ""
    """The text since the last block."""
    whole: bool = True
    """It is closed, and no other block seems to open inside it."""


class Unreadable(ValueError):
    """The message tells the model what to mend."""


def blocks(text: str) -> Iterator[Block]:
    lines, before = iter(text.replace("\r\n", "\n").split("\n")), list[str]()
    for line in lines:
        if not (opening := _OPENING.fullmatch(line)):
            before.append(line)
            continue
        indent, fence, label = opening.groups()
        body, closed, nested = [], False, False
        for inner in lines:
            if closed := inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            nested |= inner.lstrip().startswith(fence)
            body.append(inner.removeprefix(indent) + "\n")
        yield Block("".join(body), label.strip(), "\n".join(before).strip(), closed and not nested)
        before = []


def fenced(label: str, body: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{fence}{label}\n{_ended(body)}{fence}"


def written(name: str, arguments: Arguments) -> str:
    match name, arguments:
        case "bash", {"command": str(command), **rest} if not rest:
            return fenced(name, command)
        case "write_file", {"path": str(path), "content": str(content), **rest} if not rest:
            return fenced(f"{name} {path}", content)
        case "edit_file", {"path": str(path), "old": str(old), "new": str(new), **rest} if not rest:
            return fenced(f"{name} {path}", f"<<<<<<< old\n{_ended(old)}=======\n{_ended(new)}>>>>>>> new")
    lines = (f"{key}: {value if _is_one_line(value) else _json(value)}" for key, value in arguments.items())
    return fenced(name, "\n".join(lines))


def required(tool: ToolSpec) -> list[str]:
    """A plan may leave out its tasks, and then has one."""
    schema: Arguments = tool.parameters
    return [name for name in schema.get("required", ()) if (tool.name, name) != ("propose_plan", "tasks")]


def form(tool: ToolSpec) -> str:
    """The call with its required arguments left to fill in."""
    schema: Arguments = tool.parameters
    choices = {name: schema.get("properties", {}).get(name, {}).get("enum", ()) for name in required(tool)}
    return written(tool.name, {name: " or ".join(map(str, each)) or BLANK for name, each in choices.items()})


def tool_of(block: Block, tools: Mapping[str, ToolSpec]) -> ToolSpec | None:
    word = re.split(r"[\s:]", block.label)[0]
    return tools.get(word) or tools.get("bash" if word.lower() in _SHELLS else word.lower())


def arguments_of(block: Block, tool: ToolSpec) -> Arguments:
    subject = block.label.partition(" ")[2].strip().removeprefix("path:").strip(" '\"")
    if subject and tool.name == "write_file":
        return {"path": subject, "content": block.body}
    if subject and tool.name == "edit_file":
        return {"path": subject, **_replacement(block.body)}
    found = json_object(block.body)
    if tool.name == "bash" and "command" not in (found or ()):
        return {"command": block.body.strip() or subject}
    body = _VETO.sub(r"verdict: \1\nreason:", block.body) if tool.name == "give_verdict" else block.body
    found = fields(body, tool, subject) if found is None else found
    if tool.name == "propose_plan" and isinstance(found.get("approach"), str):
        found.setdefault("tasks", [{"id": "work", "goal": found["approach"]}])
    return found


def fields(text: str, tool: ToolSpec, subject: str = "") -> Arguments:
    """A value runs on until the next name. What has no name fills the required arguments that are left, in order."""
    schema: Arguments = tool.parameters
    kinds = schema.get("properties", {})
    names = {name.lower(): name for name in kinds}
    found, loose = dict[str, list[str]](), list[str]()
    lines = loose
    for line in text.split("\n"):
        if (field := _FIELD.fullmatch(line)) and (name := names.get(field[1].lower())) and name not in found:
            lines = found[name] = [field[2]]
        else:
            lines.append(line)
    left = (name for name in required(tool) if name not in found)
    given = dict(zip(left, filter(None, (subject, "\n".join(loose).strip())), strict=False))
    given |= {name: "\n".join(lines).strip() for name, lines in found.items()}
    return {name: _typed(value, kinds.get(name, {})) for name, value in given.items()}


def _typed(text: str, schema: Arguments) -> Any:
    if "enum" in schema and text.strip("*`.").lower() in schema["enum"]:
        return text.strip("*`.").lower()
    with suppress(ValueError, RecursionError):
        value = json.loads(text.lower() if text in ("True", "False") else text)
        return value if schema.get("type") != "string" or isinstance(value, str) else text
    return text


def json_object(text: str) -> Arguments | None:
    with suppress(ValueError, RecursionError):
        return found if isinstance(found := json.loads(text), dict) else None
    return None


def _replacement(body: str) -> Arguments:
    parts = _EDIT.fullmatch(body) if len(re.findall(r"(?m)^(?:<{5,}|={5,} *$|>{5,})", body)) == 3 else None
    if not parts:
        raise Unreadable("An edit_file block holds one change: `<<<<<<< old`, `=======` and `>>>>>>> new`, once each.")
    # Less the last line end, `old` can be a part of a line, or the last line of a file that has none.
    old, new = (part.removesuffix("\n") if parts[2] else part for part in parts.groups())
    return {"old": old, "new": new}


def _is_one_line(value: Any) -> bool:
    return isinstance(value, str) and value == value.strip() and "\n" not in value and not value.startswith('"')


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"
