"""The keys of a contract that a configuration file can hold too, as defaults."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field

from argus.config.documents import Argv, Count, Listed, Seconds, Section, Texts, Variables, key_of
from argus.core.values import AnyCase
from argus.core.workspace import check_host

_NEED_NO_TRUST = {"constraints", "verify", "quick", "must_pass", "setup", "services"}
"""These do no more than the repository's own tests and install scripts can, in the same sandbox."""


class CheckEntry(Section):
    """A command, or a mapping. Keys other than these belong to the verifier."""

    model_config = ConfigDict(extra="allow")

    run: str = ""
    kind: Annotated[str, AnyCase] = "auto"
    name: str = ""
    timeout: Seconds | None = None

    @classmethod
    def _expand(cls, written: Any) -> Any:
        if isinstance(written, bool):
            return {"run": str(written).lower()}
        return {"run": written} if isinstance(written, str) else written


class HeldOutEntry(CheckEntry):
    files: str | None = None
    """A folder outside the repository, whose content is laid over the snapshot."""


class EffectEntry(Section):
    run: Annotated[Argv, Field(min_length=1)]
    probe: Argv = ()
    description: str = ""
    when: Annotated[Literal["requested", "accepted"], AnyCase] = "requested"
    timeout: Seconds | None = None
    env: Variables = ()


class LeaseEntry(Section):
    effect: str
    args: dict[str, str] = {}
    uses: Count = 1
    expires: Seconds | None = None
    short_key = "effect"


class Terms(Section):
    constraints: Texts = ()
    verify: Annotated[tuple[CheckEntry, ...], Listed] = ()
    quick: Annotated[tuple[CheckEntry, ...], Listed] = ()
    held_out: Annotated[tuple[HeldOutEntry, ...], Listed] = ()
    must_pass: Texts = ()
    may_change: Texts = ()
    standards: bool = True
    playbook: str = ""
    runner: Annotated[str, AnyCase] = ""
    image: str | None = None
    setup: Texts = ()
    services: Texts = ()
    network: Annotated[tuple[Annotated[str, AfterValidator(check_host)], ...], Listed] = ()
    env: Variables = ()
    carry: Texts = ()
    effects: dict[Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")], EffectEntry] = {}
    leases: Annotated[tuple[LeaseEntry, ...], Listed] = ()

    def anchored_at(self, folder: Path) -> Self:
        """With its paths made absolute, so that they mean the same among another file's keys."""

        def absolute(path: str) -> str:
            return str(folder.absolute() / Path(path).expanduser())

        held_out = [
            each.model_copy(update={"files": absolute(each.files)}) if each.files else each for each in self.held_out
        ]
        paths = {"playbook": self.playbook and absolute(self.playbook), "held_out": tuple(held_out)}
        return self.model_copy(update={key: value for key, value in paths.items() if value})

    @property
    def commands(self) -> set[str]:
        return {*(check.run for check in (*self.verify, *self.quick)), *self.setup, *self.services}


def without_trust(written: Mapping[str, object]) -> dict[str, object]:
    """The part of a repository's configuration that is used before the user has trusted it."""
    return {
        key: value
        for key, value in written.items()
        if key_of(key) in _NEED_NO_TRUST or (key_of(key), key_of(value)) == ("old_tests", "strict")
    }
