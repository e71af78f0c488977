"""The test runners whose results can be read test by test."""

from argus.verifiers.runners.cargo import Cargo
from argus.verifiers.runners.go import Go
from argus.verifiers.runners.jest import Jest
from argus.verifiers.runners.junit import JUnit, PytestByJUnit
from argus.verifiers.runners.node import NodeTest
from argus.verifiers.runners.pytest import Pytest
from argus.verifiers.runners.runner import Launch, RunnerReport, TestFramework
from argus.verifiers.runners.unittest import Unittest

KNOWN: tuple[TestFramework, ...] = (Pytest(), Unittest(), Go(), Cargo(), NodeTest(), Jest())

__all__ = ["KNOWN", "JUnit", "Launch", "Pytest", "PytestByJUnit", "RunnerReport", "TestFramework"]
