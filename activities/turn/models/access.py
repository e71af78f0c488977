"""The secrets of one call. A model's settings hold only their names."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

from argus.core.models import ModelSettings


@dataclass(frozen=True, repr=False)
class Access:
    key: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    """Proxies, certificates and a cloud's login."""

    @classmethod
    def of(cls, model: ModelSettings, credential: Callable[[str], str]) -> Self:
        return cls(
            key=credential(model.credential).strip() if model.credential else None,
            headers={header: credential(name).strip() for header, name in model.headers.items()},
            env=os.environ if model.env is None else {each: credential(name) for each, name in model.env.items()},
        )
