"""The test runners whose results can be read test by test."""

from argus.verifiers.runners.junit import JUnit, PytestByJUnit
from argus.verifiers.runners.pytest import Pytest
from argus.verifiers.runners.runner import Launch, Report, Runner

KNOWN: tuple[Runner, ...] = (Pytest(),)

__all__ = ["KNOWN", "JUnit", "Launch", "Pytest", "PytestByJUnit", "Report", "Runner"]
