"""A tool call in a few words: what it does, and to what."""

import re

from pydantic import JsonValue

from argus.core.plan.outputs import as_text
from argus.core.session.conversation import ToolCall
from argus.core.text import headline

_TITLES: dict[str, tuple[str, ...]] = {
    "apply_patch": ("Patch",),
    "bash": ("Run", "command"),
    "decide": ("Decide", "decision", "reason"),
    "edit_file": ("Edit", "path"),
    "give_verdict": ("Verdict", "verdict", "reason"),
    "glob": ("Find files", "pattern", "path"),
    "grep": ("Search", "pattern", "path"),
    "install": ("Install the dependencies",),
    "keep_file": ("Keep", "path"),
    "load_skill": ("Load a skill", "name"),
    "ls": ("List", "path"),
    "memory": ("Remember", "note"),
    "propose_contract": ("Propose the objective", "objective"),
    "propose_plan": ("Propose a plan", "approach"),
    "read_file": ("Read", "path"),
    "read_many_files": ("Read", "files"),
    "read_output": ("Read earlier output", "id"),
    "request_amendment": ("Ask to change", "paths"),
    "request_effect": ("Ask for an effect", "name", "args"),
    "run_checks": ("Run the checks",),
    "shell": ("Run", "command"),
    "start_job": ("Start a job", "command"),
    "stop_job": ("Stop a job", "job"),
    "submit": ("Submit", "summary"),
    "task": ("Ask a sub-agent", "prompt"),
    "think": ("Think", "thought"),
    "todo": ("Update the checklist",),
    "update_inquiry": ("Update the hypotheses",),
    "update_plan": ("Update the checklist", "explanation"),
    "wait_job": ("Wait for a job", "job"),
    "web_fetch": ("Fetch", "url"),
    "web_search": ("Search the web", "query"),
    "write_file": ("Write", "path"),
}
"""By tool: the title, and then the arguments that make the subject. A model gives them in any order."""
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b/)(.+)", re.MULTILINE)
_LONGEST = 200


def title_of(call: ToolCall) -> tuple[str, str]:
    """A plugin's or an MCP server's tool goes by its name, with all its arguments."""
    title, *names = _TITLES.get(call.name) or (headline(call.name, 40), *call.arguments)
    if call.name == "apply_patch":
        return title, headline(", ".join(_PATCHED.findall(as_text(call.arguments.get("patch", "")))), _LONGEST)
    return title, headline(
        " · ".join(_words(call.arguments[name]) for name in names if call.arguments.get(name)), _LONGEST
    )


def _words(value: JsonValue) -> str:
    return " ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
