"""`cargo test`, from what its harness prints. An id is `target::module::test`."""

import re
import shlex

from argus.core.text import printable
from argus.verifiers.protocol import Ran, Status
from argus.verifiers.reach import Reach
from argus.verifiers.runners import shim
from argus.verifiers.runners.runner import Launch, RunnerReport

_TARGET = re.compile(r"\s+(?:Running (?:unittests )?(\S+) \(.*/(\w+)-[0-9a-f]+\)|Doc-tests (\S+))")
_RESULT = re.compile(r"\btest (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_STATUSES: dict[str, Status] = {"ok": "pass", "FAILED": "fail", "ignored": "skip"}
# Quiet mode prints dots in place of names, and uncaptured output lands in the middle of a result's line.
_ADJUST = """kept=(); for word in "$@"; do case "$word" in
  -q|--quiet|--no-fail-fast|--nocapture|--no-capture) ;; *) kept+=("$word") ;; esac
done
set -- --no-fail-fast "${kept[@]}"
"""
# A target that crashed, or that has no harness, fails without a result of its own.
_EXPLAINED = """targets=$(grep -c 'test failed, to rerun' "$log") &&
  (( targets <= $(grep -c '^test result: .*FAILED' "$log") ))"""


class Cargo:
    can_select = True

    def is_in(self, reach: Reach) -> bool:
        return reach.runs("cargo", "test")

    async def prepare(self, launch: Launch) -> None:
        # The harness splits a documentation test's filter at spaces, so those go by their file.
        names = shlex.join(sorted({test.partition("::")[2].split()[0] for test in launch.only}))
        selection = f'[[ " $* " == *" -- "* ]] || set -- "$@" --; set -- "$@" {names}' if names else ""
        await shim.install(launch, "cargo", _ADJUST + selection, _EXPLAINED)

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        report.failures_in_exit |= await shim.passed_on_a_failure(launch, "cargo")
        for log in await shim.logs(launch, "cargo"):
            target, awaited = "", 0
            for line in printable(log).splitlines():
                if heading := _TARGET.fullmatch(line):
                    target = _target(*heading.groups())
                elif announced := re.fullmatch(r"running (\d+) tests?", line):
                    report.started, report.finished = True, report.finished and not awaited
                    awaited = int(announced[1])
                elif awaited and (result := _RESULT.search(line)):
                    awaited -= 1
                    report.add(f"{target}::{result[1]}", _STATUSES[result[2]])
            report.finished &= not awaited


def _target(source: str | None, binary: str | None, documented: str | None) -> str:
    if documented:
        return f"{documented} (doc)"
    return f"{binary} (bin)" if str(source).endswith("main.rs") else str(binary)
