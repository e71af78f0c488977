"""The values that must reach a worker and stay out of history. A spec holds only their names."""

from collections.abc import Collection, Mapping
from typing import Literal

from argus.client.deployment import Deployment
from argus.core.errors import InputError
from argus.store.credentials import Credentials


class Secrets:
    def __init__(self, owner: str, env: Mapping[str, str], deployment: Deployment) -> None:
        """`owner` is a mission, a campaign or a chat."""
        self._owner, self.env, self.deployment = owner, env, deployment
        self.values: dict[str, str] = {}

    def keep(self, label: str, value: str, kind: Literal["env", "webhook"] = "env") -> str:
        self.values[name := Credentials.name(self._owner, kind, label)] = value
        return name

    def variables(self, variables: Collection[str]) -> dict[str, str]:
        """The name of each one's credential."""
        names = {variable: self.deployment.worker_credential(variable) for variable in variables}
        if missing := [variable for variable, name in names.items() if not name and variable not in self.env]:
            raise InputError(
                f"The contract passes in {', '.join(missing)}, which is not set. Export it, or take it out of `env`."
            )
        return {variable: name or self.keep(variable, self.env[variable]) for variable, name in names.items()}

    def optional(self, variable: str, value: str | None, kind: Literal["env", "webhook"] = "env") -> str | None:
        """`value` is this shell's. A fleet's workers go by their own variable, if they have it."""
        on_worker = self.deployment.worker_credential(variable, optional=True)
        return on_worker or (self.keep(variable, value, kind) if value else None)
