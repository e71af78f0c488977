"""Validating what the operator wrote beside a check's `kind`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from argus.core.mission.contract import Check
from argus.verifiers.protocol import CannotRun


def _relative(path: str) -> str:
    if not path or path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"{path!r} must be a path inside the repository, relative to its root")
    return path.removeprefix("./")


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


OneOrMore = BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
RepoPath = Annotated[str, AfterValidator(_relative)]
RepoPaths = Annotated[tuple[RepoPath, ...], OneOrMore]
Regex = Annotated[str, AfterValidator(_compiles)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, check: Check) -> Self:
        try:
            return cls.model_validate(check.options)
        except ValidationError as error:
            faults = "; ".join(
                f"`{fault['loc'][0]}` is not an option"
                if fault["type"] == "extra_forbidden"
                else "".join(f"`{key}`: " for key in fault["loc"][:1]) + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            )
            known = ", ".join(field.alias or name for name, field in cls.model_fields.items()) or "no options"
            raise CannotRun(f"{faults}. The kind `{check.kind}` takes {known}.") from None


def require_command(check: Check) -> None:
    if not check.run.strip():
        raise CannotRun("it has no command. Give it one under `run`.")


def refuse_command(check: Check) -> None:
    if check.run:
        raise CannotRun(f"the kind `{check.kind}` runs no command. Take `run` out, or make it a check of its own.")
