"""What a mission is for, and how it will be judged.

The intent is the user's words and never changes. A model may tighten the rest; only the operator loosens it.
"""

from typing import Literal, Self

from pydantic import JsonValue

from argus.core.authority.effects import Effect
from argus.core.errors import InputError
from argus.core.text import clip
from argus.core.values import Ref, Value


class Check(Value):
    name: str
    """Unique in its contract. Unless the operator gave one, the command."""
    kind: str = "auto"
    """The verifier. `auto` reads per-test results from a runner that it knows, and else goes by the exit code."""
    run: str = ""
    timeout_seconds: float = 3_600
    options: dict[str, JsonValue] = {}
    """The verifier's own settings, which it validates."""
    held_out: bool = False
    """No role learns more of it than that it passed or failed."""
    files: dict[str, Ref] = {}
    """Laid over the snapshot, by path, for this check alone."""
    author: Literal["operator", "manager", "runtime"] = "operator"
    """The runtime's own choice is the project's usual tests, and tolerates whatever failed at the base."""
    fallbacks: tuple[str, ...] = ()
    """For the runtime's own choice, the commands to try if this one runs no test at the base."""

    @property
    def is_standard(self) -> bool:
        """Whether it is one of the project's own linters, which the runtime added. It says nothing of the goal."""
        return self.author == "runtime" and self.kind == "lint"


class Contract(Value):
    intent: str
    background: str = ""
    """What was known before the mission, such as a chat's findings. It asks for nothing."""
    objective: str = ""
    constraints: tuple[str, ...] = ()
    """The operator's."""
    added_constraints: tuple[str, ...] = ()
    """The Manager's."""
    checks: tuple[Check, ...] = ()
    quick: tuple[Check, ...] = ()
    """The checks that judge a task in mid-plan, in place of `checks`. The final snapshot must pass both."""
    must_pass: tuple[str, ...] = ()
    """If given, these tests and all that passed at the base are required, and other old failures do not block."""
    added_must_pass: tuple[str, ...] = ()
    """The Manager's. These tests, or whole checks, are required too, and naming them excuses no other failure."""
    old_tests: Literal["review", "strict"] = "strict"
    """Under `review` a test that passed at the base may change, if an independent Reviewer agrees."""
    standards: bool = False
    """Whether the project's own lint, format and type checks are added when the base is measured."""
    may_change: tuple[str, ...] = ()
    """Globs of protected files that the operator has released, with their test ids."""
    provisional: tuple[str, ...] = ()
    """Globs that are treated as released while the work goes on. The operator is asked before it is delivered."""
    effects: dict[str, Effect] = {}

    @property
    def short_intent(self) -> str:
        """As much of it as a later mission is told."""
        return clip(self.intent, 8_000)

    @property
    def all_checks(self) -> tuple[Check, ...]:
        return self.quick + self.checks

    @property
    def goal_checks(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if not check.is_standard)

    @property
    def required_tests(self) -> tuple[str, ...]:
        return self.must_pass + self.added_must_pass

    @property
    def tolerates_failures(self) -> bool:
        """Whether a test that fails at the base may go on failing, unless it is named."""
        return bool(self.must_pass) or any(check.author == "runtime" for check in self.goal_checks)

    @property
    def released(self) -> tuple[str, ...]:
        return self.may_change + self.provisional

    @property
    def visible(self) -> Self:
        """The contract without its held-out checks."""
        return self.but(checks=tuple(check for check in self.checks if not check.held_out))

    @property
    def mid_plan_checks(self) -> tuple[Check, ...]:
        return self.quick or self.visible.goal_checks

    @property
    def keeps_improving(self) -> bool:
        """Whether a verified result is only the one to beat, until the budget ends."""
        return any(check.options.get("keep_improving") is True for check in self.checks)

    @property
    def requestable_effects(self) -> dict[str, Effect]:
        return {name: effect for name, effect in self.effects.items() if effect.when == "requested"}

    def holds_out(self, check: str) -> bool:
        return any(each.held_out for each in self.all_checks if each.name == check)

    def by_model(self, check: str) -> bool:
        """A task's own check is in no contract, and counts as a model's."""
        return all(each.author == "manager" for each in self.all_checks if each.name == check)

    def requestable(self, name: str) -> Effect:
        if name not in self.requestable_effects:
            declared = ", ".join(self.requestable_effects) or "none"
            raise InputError(f"There is no effect {name[:80]!r} to request. The contract declares: {declared}.")
        return self.effects[name]

    def only(self, checks: tuple[Check, ...]) -> Self:
        """For judging a task by its own checks, all of whose tests are required."""
        return self.but(checks=(), quick=checks, must_pass=(), added_must_pass=(), standards=False)

    def releasing(self, globs: tuple[str, ...]) -> Self:
        return self.but(may_change=tuple(dict.fromkeys(self.may_change + globs)))
