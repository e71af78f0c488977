"""The base of what a POST takes."""

from pydantic import ConfigDict

from argus.core.values import Value


class Body(Value):
    # FastAPI warns of a body that is built late.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=False)
