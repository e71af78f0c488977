"""`go test`. An id is `package::TestName/subtest`."""

import re
import shlex

from argus.core.text import printable
from argus.verifiers.protocol import Ran, Status
from argus.verifiers.reach import Reach
from argus.verifiers.runners import shim
from argus.verifiers.runners.runner import Launch, RunnerReport, records

_STATUSES: dict[str, Status] = {"pass": "pass", "fail": "fail", "skip": "skip"}
# Older versions report a package that does not build in plain text, which is not read.
_EXPLAINED = """[[ $code == 1 ]] && grep -q '"Action":"fail"' "$log" && ! grep -q ^FAIL "$log" """
# A rerun must shuffle as the first run did.
_PIN_ORDER = 'set -- "${@/%-shuffle=on/-shuffle=1}"'


class Go:
    can_select = True

    def is_in(self, reach: Reach) -> bool:
        return any(argv[:2] == ["go", "test"] for argv in reach.programs)

    async def prepare(self, launch: Launch) -> None:
        names = sorted({re.escape(test.partition("::")[2].partition("/")[0]) for test in launch.only})
        selection = shlex.quote(f"-run=^({'|'.join(names)})$") if names else ""
        # Without a count, a rerun could be answered from Go's cache.
        await shim.install(launch, "go", f'{_PIN_ORDER}; set -- -json -count=1 "$@" {selection}', _EXPLAINED)

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        report.failures_in_exit |= await shim.passed_on_a_failure(launch, "go")
        for log in await shim.logs(launch, "go"):
            failed_packages = []
            for record in records(log):
                report.started = True
                package, test, action = record.get("Package"), record.get("Test"), record.get("Action")
                if test and action == "run":
                    report.running.add(f"{package}::{test}")
                elif test and action in _STATUSES:
                    report.running.discard(f"{package}::{test}")
                    report.add(f"{package}::{test}", _STATUSES[action])
                elif action == "fail":
                    failed_packages.append(str(package))
                elif action in ("pass", "skip"):
                    report.loaded.add(str(package))
            _record_package_failures(failed_packages, report)
            report.output = "".join(map(_as_text, (report.output or ran.output).splitlines(keepends=True)))


def _record_package_failures(failed_packages: list[str], report: RunnerReport) -> None:
    """A package that failed with no failing test did not build, or died."""
    for package in failed_packages:
        for test in [test for test in report.running if test.startswith(f"{package}::")]:
            report.running.discard(test)
            report.add(test, "fail")
        if not any(status == "fail" and test.startswith(f"{package}::") for test, status in report.tests.items()):
            report.add(package, "error")


def _as_text(line: str) -> str:
    event = next(records(line), {})
    return printable(str(event.get("Output", ""))) if "Action" in event else line
