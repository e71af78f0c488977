"""Rules that allow a call without asking: `edit`, `web_fetch(docs.python.org)`, `bash(git status)`.

A call is made of parts, and every one must be covered. A command's parts are its simple commands, and a rule covers
those that begin with its words. One that `shell.py` cannot take apart is a single part, which only a rule for
that very text covers. This is a convenience, not a security boundary: an allowed program may run others.
"""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

_RULE = re.compile(r"\s*([\w*-]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_SYNONYMS = {"shell": "bash", "write": "edit", "webfetch": "web_fetch", "websearch": "web_search"}
_RUNS_ANYTHING = re.compile(
    r"(ba|da|z|k|fi)?sh|python[\d.]*|node|ruby|perl|php|deno|npx|uvx|sudo|doas|env|xargs|find|eval|exec|source|\.|time"
    r"|timeout|nice|nohup|command|builtin|watch|ssh|awk|sed|rm|mv|cp|dd|tee|chmod|curl|wget|export|alias|trap"
    r"|if|then|else|elif|for|while|until|do|case"
)
_HAS_SUBCOMMANDS = re.compile(r"git|gh|npm|pnpm|yarn|bun|cargo|go|uv|pip3?|poetry|docker|kubectl|make|ruff|brew|apt")
_EXACTLY = "= "


class CallPart(NamedTuple):
    kind: str
    words: tuple[str, ...] = ()
    whole: str = ""
    """A command that could not be taken apart."""

    @property
    def rule(self) -> str:
        """What to remember when the user says to allow this always."""
        if self.whole or not self.words:
            return f"{self.kind}({_EXACTLY}{self.whole})" if self.whole else self.kind
        program, rest = self.words[0].rpartition("/")[2], self.words[1:]
        if self.kind != "bash" or not (_RUNS_ANYTHING.fullmatch(program) or _HAS_SUBCOMMANDS.fullmatch(program)):
            return f"{self.kind}({shlex.quote(self.words[0])})"
        if _HAS_SUBCOMMANDS.fullmatch(program) and rest and not rest[0].startswith("-"):
            return f"bash({shlex.join(self.words[: 3 if rest[0] in ('run', 'exec') else 2])})"
        if program.startswith("python") and rest[:1] == ("-m",):
            return f"bash({shlex.join(self.words[:3])})"
        return f"bash({_EXACTLY}{shlex.join(self.words)})"


def checked(rule: str) -> str:
    """Raises `ValueError` for what is no rule."""
    _parsed(rule)
    return rule


def uncovered(parts: Iterable[CallPart], rules: Iterable[str]) -> list[CallPart]:
    parsed = [_parsed(rule) for rule in rules]
    return [part for part in parts if not any(_covers(rule, part) for rule in parsed)]


def _parsed(rule: str) -> CallPart:
    if not (found := _RULE.fullmatch(rule)):
        raise ValueError(f"{rule!r} is not a rule such as `edit` or `bash(git status)`")
    kind, detail = _SYNONYMS.get(found[1].lower(), found[1].lower()), found[2] or ""
    if detail.startswith(_EXACTLY):
        return CallPart(kind, whole=detail.removeprefix(_EXACTLY))
    return CallPart(kind, tuple(shlex.split(re.sub(r"^domain:|[: ]?\*$", "", detail))))


def _covers(rule: CallPart, part: CallPart) -> bool:
    kind = part.kind.lower()
    if kind != rule.kind and not (rule.kind.endswith("*") and kind.startswith(rule.kind[:-1])):
        return False
    if rule.whole:
        return rule.whole == (part.whole or shlex.join(part.words))
    return not rule.words or (not part.whole and part.words[: len(rule.words)] == rule.words)
