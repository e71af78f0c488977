"""A contract as the user writes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from argus.config.documents import from_flags, read, validated
from argus.config.limits import require_fit_for_an_intent
from argus.config.settings import Bounds, ResourcesEntry
from argus.config.terms import CheckEntry, Terms
from argus.core.text import sendable


class ContractFile(Bounds, Terms):
    intent: str = ""
    background: str = ""
    resources: ResourcesEntry = ResourcesEntry()

    _typed: frozenset[str] = frozenset()

    def was_typed(self, key: str) -> bool:
        """Whether a flag gave it, so that its paths start where the user is and not at the repository's root."""
        return key in self._typed

    def over(self, defaults: Terms) -> Self:
        """A key that is written here, even as an empty list, replaces its default whole."""
        unset = Terms.model_fields.keys() - self.model_fields_set
        return self.model_copy(update={key: getattr(defaults, key) for key in unset})


def load(
    file: Path | None,
    *,
    intent: str | None = None,
    background: str | None = None,
    verify: Sequence[str] = (),
    must_pass: Sequence[str] = (),
    may_change: Sequence[str] = (),
    network: Sequence[str] = (),
    playbook: Path | None = None,
    runner: str | None = None,
) -> ContractFile:
    """The file, if there is one, with what the flags give in place of its own."""
    require_fit_for_an_intent(intent, "The intent")
    require_fit_for_an_intent(background, "The background")
    written = validated(ContractFile, read(file), str(file)) if file else ContractFile()
    commands, tests = ([each] if isinstance(each, str) else each for each in (verify, must_pass))
    lists = from_flags(Terms, may_change=may_change, network=network)
    flags = {
        "intent": sendable(intent or ""),
        "background": sendable(background or ""),
        "verify": tuple(CheckEntry(run=sendable(command)) for command in commands),
        "must_pass": tuple(map(sendable, tests)),
        "may_change": tuple(map(sendable, lists.may_change)),
        "network": lists.network,
        "playbook": str(playbook.absolute()) if playbook else "",
        "runner": (runner or "").strip().lower(),
    }
    given = {name: value for name, value in flags.items() if value}
    written = written.model_copy(update=given)
    written._typed = frozenset(given)
    return written
