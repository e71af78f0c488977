"""JUnit XML, from any runner that writes it."""

import shlex
from collections.abc import Iterator

from junitparser import Error, Failure, JUnitXml, JUnitXmlError, TestCase

from argus.verifiers.protocol import Ran, Status
from argus.verifiers.reach import Reach
from argus.verifiers.runners.runner import Launch, RunnerReport


class JUnit:
    can_select = False

    def __init__(self, globs: tuple[str, ...]) -> None:
        self._globs = globs

    def is_in(self, reach: Reach) -> bool:
        return True

    async def prepare(self, launch: Launch) -> None:
        """A report that was there before the run proves nothing."""
        launch.preamble += [f"rm -f -- {shlex.quote(path)}" for path in await self._reports(launch)]

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for path in await self._reports(launch):
            for case in _cases(await launch.shell.read(path) or b"", report):
                report.add(launch.relative("::".join(filter(None, (case.classname, case.name)))), _status(case))

    async def _reports(self, launch: Launch) -> list[str]:
        return sorted({path for glob in self._globs for path in await launch.shell.find(glob)})


class PytestByJUnit:
    """pytest where the plugin cannot be imported. Of several runs in one command, only the last is seen."""

    can_select = False

    def is_in(self, reach: Reach) -> bool:
        return False

    async def prepare(self, launch: Launch) -> None:
        flags = [f"--junitxml={launch.folder}/pytest.xml", "-o", "junit_family=xunit1"]
        launch.export("PYTEST_ADDOPTS", shlex.join([*flags, "--continue-on-collection-errors"]), joined_by=" ")

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for xml in await launch.collect("pytest.xml"):
            for case in _cases(xml.encode(), report):
                file = str(case._elem.get("file", ""))
                module = file.removesuffix(".py").replace("/", ".")
                classes = (case.classname or "").removeprefix(module).split(".")
                if case.classname:
                    report.add("::".join(filter(None, (file, *classes, case.name))), _status(case))
                else:
                    report.add(file or str(case.name), "skip" if case.is_skipped else "error")


def _cases(xml: bytes, report: RunnerReport) -> Iterator[TestCase]:
    report.started = report.failures_in_exit = True
    try:
        suites = JUnitXml.fromstring(xml)
    except (SyntaxError, JUnitXmlError, ValueError, LookupError):
        report.finished = False
        return
    # Walked by element, since some runners put cases outside any suite.
    yield from filter(None, map(TestCase.fromelem, suites._elem.iter("testcase")))


def _status(case: TestCase) -> Status:
    if any(isinstance(result, Failure | Error) for result in case.result):
        return "fail"
    return "skip" if case.is_skipped else "pass"
