"""The `runners` section of the configuration, over the presets in `runners.yaml`."""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from argus.config.documents import Argv, Listed, Seconds, Section, Texts, Variables, read
from argus.core.authority.effects import placeholders
from argus.core.errors import InputError
from argus.core.runners import PLACEHOLDERS
from argus.core.workspace import check_host


class RunnerEntry(Section):
    preset: str = ""
    run: Argv = ()
    args: Argv = ()
    """Added to `run`."""
    env: Variables = ()
    """All of these must be set."""
    keys: Variables = ()
    """Those of these that are set are passed in, and one must be, unless there is an `env`."""
    set: dict[str, str | bool] = {}
    network: Annotated[tuple[Annotated[str, AfterValidator(check_host)], ...], Listed] = ()
    artifacts: Texts = ()
    summary: str = ""
    timeout: Seconds | None = None


@cache
def presets() -> dict[str, RunnerEntry]:
    written = read(Path(__file__).with_name("runners.yaml"))
    assert isinstance(written, dict)
    return {name: RunnerEntry.model_validate(entry) for name, entry in written.items()}


def resolved(name: str, configured: dict[str, RunnerEntry]) -> RunnerEntry:
    """An entry replaces the keys that it gives, of the preset that it names or shares a name with. `set` adds."""
    own = configured.get(name, RunnerEntry())
    if (preset := own.preset.strip().lower()) and preset not in presets():
        raise InputError(f"The runner {name} has the preset {own.preset!r}, which is none of: {', '.join(presets())}.")
    base = presets().get(preset or name, RunnerEntry())
    entry = base.model_copy(
        update={key: getattr(own, key) for key in own.model_fields_set} | {"set": base.set | own.set}
    )
    if not entry.run:
        raise InputError(
            f"There is no runner {name!r} with a `run`. The presets are {', '.join(presets())}, "
            "and others go under `runners` in the configuration."
        )
    words = (*entry.run, *entry.args, *entry.artifacts, entry.summary, *map(str, entry.set.values()))
    if unknown := [each for each in placeholders(*words) if each not in PLACEHOLDERS]:
        raise InputError(f"The runner {name} has {{{unknown[0]}}}, which is none of: {', '.join(PLACEHOLDERS)}.")
    return entry
