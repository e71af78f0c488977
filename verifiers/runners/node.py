"""`node --test`, through a reporter named in `NODE_OPTIONS`. An id is `file::suite > test`."""

import json
from urllib.parse import quote

from argus.verifiers.protocol import Ran
from argus.verifiers.reach import Reach
from argus.verifiers.runners.runner import Launch, RunnerReport, read_events

# The runner starts a process for each file. What such a process starts in turn is left alone.
_ONLY_SOME_FILES = """
if (process.env.NODE_TEST_CONTEXT && !process.env.ARGUS_INSIDE_TEST_FILE) {
  process.env.ARGUS_INSIDE_TEST_FILE = "1";
  if (!FILES.includes(process.argv[1])) process.exit(0);
}
"""


class NodeTest:
    can_select = False

    def is_in(self, reach: Reach) -> bool:
        return reach.runs("node", "--test") or reach.runs("tsx", "--test")

    async def prepare(self, launch: Launch) -> None:
        reporter = await launch.inject("node_reporter.mjs", "node/reporter.mjs")
        own = {word.partition("=")[0] for argv in launch.reach.programs for word in argv}
        # Once there are two reporters, each needs a destination.
        flags = [f"--test-reporter=file://{quote(reporter)}", "--test-reporter-destination=stdout"]
        flags += ["--test-reporter=spec"] * ("--test-reporter" not in own)
        flags += ["--test-reporter-destination=stdout"] * ("--test-reporter-destination" not in own)
        if launch.is_probe and launch.only:
            files = sorted({f"{launch.shell.root}/{test.partition('::')[0]}" for test in launch.only})
            preload = await launch.put("node/only.cjs", _ONLY_SOME_FILES.replace("FILES", json.dumps(files)))
            flags.append(f"--require {json.dumps(preload, ensure_ascii=False)}")
        launch.export("NODE_OPTIONS", " ".join(flags), joined_by=" ")

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for events in await launch.collect("node/*.jsonl"):
            read_events(launch, events, report)
        report.reporter_missing |= not report.started and (ran.exit_code == 9 or "# fail " in ran.output)
