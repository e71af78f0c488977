"""The hook protocol that Claude Code and Codex speak, with one difference: here a guard that fails, blocks."""

import json
import re
from collections.abc import Iterable
from typing import Any, Self

from pydantic import JsonValue

from argus.core.authority.permissions import Ruling
from argus.core.extensions import Hook, HookEvent
from argus.core.text import clip, headline
from argus.core.values import Value

GUARDS: tuple[HookEvent, ...] = ("PreToolUse", "UserPromptSubmit")

_TAKES_PLAIN_CONTEXT: tuple[HookEvent, ...] = ("SessionStart", "UserPromptSubmit")
_STRENGTH: tuple[Ruling | None, ...] = (None, "allow", "ask", "deny")
_DECISIONS: dict[object, Ruling | None] = {None: None, "approve": "allow", "block": "deny"}
_LONGEST = 10_000
_PART_MISSING = re.compile(
    r"^.*(: command not found|\d: [^:]+: not found|\.: (cannot open|Can't open) .*"
    r"|(\.(ba)?sh|/hook-files/[^:]*): No such file or directory)$",
    re.MULTILINE,
)
"""A shell goes on after these, so a guard can exit with 0 and have checked nothing."""


class HookResult(Value):
    """What hooks said. For Stop, `deny` means that the agent must go on; after a tool, that it must hear why."""

    ruling: Ruling | None = None
    reason: str = ""
    context: tuple[str, ...] = ()
    updated_input: dict[str, JsonValue] | None = None
    halt: str | None = None
    """Set if the session must end, and why."""
    warnings: tuple[str, ...] = ()

    @property
    def blocks(self) -> bool:
        return self.ruling == "deny" or self.halt is not None

    def plus(self, other: Self) -> Self:
        """Deny beats ask, and ask beats allow."""
        stronger = max(self, other, key=lambda each: _STRENGTH.index(each.ruling))
        return stronger.but(
            context=self.context + other.context,
            updated_input=self.updated_input if other.updated_input is None else other.updated_input,
            halt=other.halt if self.halt is None else self.halt,
            warnings=self.warnings + other.warnings,
        )


def matches(matcher: str, names: Iterable[str]) -> bool:
    """Empty or `*` for all, names joined by `|` or commas, or else a regular expression."""
    if matcher.strip() in ("", "*"):
        return True
    if re.fullmatch(r"[\w|,\s-]+", matcher):
        return any(name.lower() in re.split(r"\s*[|,]\s*", matcher.strip().lower()) for name in names)
    return any(re.search(matcher, name) for name in names)


def read_hook_result(hook: Hook, exit_code: int | None, stdout: str, stderr: str) -> HookResult:
    stdout, stderr = stdout.removeprefix("\ufeff").strip(), clip(stderr.strip(), _LONGEST)
    if exit_code == 2 and hook.event != "SessionStart":
        return HookResult(ruling="deny", reason=stderr or f"The hook `{headline(hook.command)}` blocked this.")
    if exit_code is None:
        return broken(hook, f"took over {hook.timeout_seconds:g} s")
    if exit_code:
        return broken(hook, f"exited with code {exit_code}. {headline(stderr, 500)}".strip(". "))
    if hook.event in GUARDS and (missing := _PART_MISSING.search(stderr)):
        return broken(hook, f"could not run in full: {headline(missing[0], 500)}")
    try:
        return _decoded(json.loads(stdout)) if stdout else HookResult()
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        if hook.event in _TAKES_PLAIN_CONTEXT and not stdout.startswith("{"):
            return HookResult(context=(clip(stdout, _LONGEST),))
        if hook.event not in GUARDS and not stdout.startswith("{"):
            return HookResult()
        return broken(hook, f"printed {headline(stdout)!r}, which is not the protocol's JSON. Send logs to stderr")


def broken(hook: Hook, problem: str) -> HookResult:
    said = f"The {hook.event} hook `{headline(hook.command)}` {problem}."
    return HookResult(ruling="deny", reason=said) if hook.event in GUARDS else HookResult(warnings=(said,))


def _decoded(said: dict[str, Any]) -> HookResult:
    specific = said.get("hookSpecificOutput") or {}
    older = HookResult(ruling=_DECISIONS[said.get("decision")], reason=clip(str(said.get("reason") or ""), _LONGEST))
    newer = HookResult(
        ruling=specific.get("permissionDecision"),
        reason=clip(str(specific.get("permissionDecisionReason") or ""), _LONGEST),
        context=(clip(str(specific["additionalContext"]), _LONGEST),) if specific.get("additionalContext") else (),
        updated_input=specific.get("updatedInput"),
        halt=headline(str(said.get("stopReason") or "A hook said so."), 1_000)
        if said.get("continue") is False
        else None,
        warnings=(headline(str(said["systemMessage"]), 1_000),) if said.get("systemMessage") else (),
    )
    hook_result = newer.plus(older)
    return (
        hook_result.but(reason=hook_result.reason or "A hook blocked this.")
        if hook_result.ruling == "deny"
        else hook_result
    )
