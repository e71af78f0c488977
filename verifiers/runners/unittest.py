"""unittest, which has no plugins, through a `sitecustomize` module."""

import json

from argus.verifiers.protocol import Ran
from argus.verifiers.reach import Reach
from argus.verifiers.runners.pytest import put_on_python_path
from argus.verifiers.runners.runner import Launch, RunnerReport, read_events


class Unittest:
    can_select = True

    def is_in(self, reach: Reach) -> bool:
        return reach.runs("unittest")

    async def prepare(self, launch: Launch) -> None:
        settings = {"root": launch.shell.root, "original": launch.shell.original, "only": launch.only}
        await launch.put("unittest/settings.json", json.dumps(settings))
        await launch.inject("unittest_reporter.py", "unittest/sitecustomize.py")
        put_on_python_path(launch, f"{launch.folder}/unittest")

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for events in await launch.collect("unittest/*.jsonl"):
            read_events(launch, events, report)
        report.reporter_missing |= not report.started and "\nRan " in ran.output and ran.exit_code == 1
