"""Actions outside the sandbox, which only the operator can declare."""

import re
import shlex
from collections.abc import Mapping
from typing import Literal

from argus.core.errors import InputError
from argus.core.session.conversation import Image
from argus.core.values import Ref, Value

# `${HOME}` in a shell script is the shell's, and `{{name}}` stands for a literal `{name}`.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|(?<!\$)\{([A-Za-z_]\w*)\}")
_LONGEST_ARGUMENT = 4_000


def placeholders(*words: str) -> list[str]:
    return list(dict.fromkeys(match[2] for word in words for match in _PLACEHOLDER.finditer(word) if match[2]))


def filled(word: str, values: Mapping[str, str]) -> str:
    """A value stays inside its own argument, and is not expanded again."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], word)


class Action(Value):
    """One exact thing to do. Two requests are for the same action if their `key` is the same."""

    effect: str
    argv: tuple[str, ...]
    probe: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, tuple[str, ...]]:
        return self.effect, self.argv

    def __str__(self) -> str:
        return shlex.join(self.argv)


class Effect(Value):
    name: str
    run: tuple[str, ...]
    probe: tuple[str, ...] = ()
    """Exit 0 means that the action happened, 1 that it did not, and anything else that nobody knows."""
    description: str = ""
    when: Literal["requested", "accepted"] = "requested"
    timeout_seconds: float = 3_600
    env: dict[str, str] = {}
    """Variables for it alone, each with the name of the credential that holds its value."""

    @property
    def parameters(self) -> list[str]:
        return placeholders(*self.run, *self.probe)

    def action(self, args: Mapping[str, str]) -> Action:
        if set(args) != set(self.parameters):
            wanted, given = ", ".join(self.parameters) or "no arguments", ", ".join(args) or "none"
            raise InputError(f"The effect {self.name} takes {wanted}, and was given {given}.")
        for name, value in args.items():
            if "\0" in value or len(value) > _LONGEST_ARGUMENT:
                raise InputError(f"{name} must be at most {_LONGEST_ARGUMENT:,} characters, with no NUL.")
        argv, probe = (tuple(filled(word, args) for word in words) for words in (self.run, self.probe))
        return Action(effect=self.name, argv=argv, probe=probe)


class EffectResult(Value):
    outcome: Literal["success", "failure", "unknown", "did_not_happen"]
    detail: str
    output: Ref | None = None
    images: tuple[Image, ...] = ()
