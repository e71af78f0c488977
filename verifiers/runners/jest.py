"""Jest and Vitest, which write the same JSON. An id is `file::suite > test`."""

import json
import re
from typing import Any

from argus.verifiers.protocol import Ran, Status
from argus.verifiers.reach import Reach
from argus.verifiers.runners.runner import Launch, RunnerReport

_STATUSES: dict[str, Status] = {"passed": "pass", "failed": "fail"}
# Neither takes options from the environment, so a module that Node loads first adds them to the command line.
_PRELOAD = """
function recordsFailures(file) {
  try {
    return JSON.parse(require("fs").readFileSync(file, "utf8")).testResults.some((each) => each.status === "failed");
  } catch {
    return false;
  }
}
const runner = /[\\\\/](jest|vitest)(\\.[cm]?js)?$/.exec(process.argv[1] ?? "")?.[1];
if (runner && !process.env.ARGUS_INSIDE_RUNNER) {
  process.env.ARGUS_INSIDE_RUNNER = "1";
  const file = `${__dirname}/${process.pid}-${Date.now()}.json`;
  require("fs").writeFileSync(file, "");
  const flags = {
    jest: ["--json", `--outputFile=${file}`],
    vitest: ["--run", "--reporter=default", "--reporter=json", `--outputFile.json=${file}`],
  }[runner];
  // A rerun must shuffle as the first run did.
  const has = (flag) => process.argv.some((word) => word.startsWith(flag));
  const [shuffle, seed] = runner === "jest" ? ["--randomize", "--seed"] : ["--sequence.shuffle", "--sequence.seed"];
  if (has(shuffle) && !has(seed)) flags.push(`${seed}=1`);
  // Once failures are on record, the rest of `jest && ...` can run. Jest sets its code in the last listener of all.
  const emit = process.emit;
  process.emit = function (event, ...details) {
    const heard = emit.call(this, event, ...details);
    if (event === "exit" && process.exitCode && recordsFailures(file)) process.exitCode = 0;
    return heard;
  };
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(end, 0, ...[...flags, ...MORE[runner]].filter((flag) => !process.argv.includes(flag)));
}
"""


class Jest:
    can_select = True

    def is_in(self, reach: Reach) -> bool:
        return reach.runs("jest") or reach.runs("vitest")

    async def prepare(self, launch: Launch) -> None:
        titles = (test.partition("::")[2].rpartition(" > ")[2] for test in launch.only)
        pattern = "|".join(re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", title) for title in titles)
        selection = [f"--testNamePattern=({pattern})$"] if launch.only else []
        more = json.dumps({runner: selection + launch.flags.get(runner, []) for runner in ("jest", "vitest")})
        preload = await launch.put("jest/preload.cjs", _PRELOAD.replace("MORE", more))
        launch.export("NODE_OPTIONS", f"--require {json.dumps(preload, ensure_ascii=False)}", joined_by=" ")
        # The command may set options of its own, which would replace ours.
        launch.command = re.sub(r"(?<![\w$])NODE_OPTIONS=(?=\S)", 'NODE_OPTIONS="$NODE_OPTIONS "', launch.command)

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for text in await launch.collect("jest/*.json"):
            report.started = True
            try:
                for file in json.loads(text)["testResults"]:
                    _read_file(launch.relative(file["name"]), file, report)
            except (ValueError, KeyError, TypeError):
                report.finished = False
        if not report.tests and re.search(r"^No test(s| files) found", ran.output, re.MULTILINE):
            report.misuse = f"it selects no tests. Correct its paths or filters. {ran.quoted}"
        report.reporter_missing |= not report.started and bool(
            re.search(r"^ *Tests:? .*\d failed", ran.output, re.MULTILINE)
        )


def _read_file(path: str, file: dict[str, Any], report: RunnerReport) -> None:
    report.test_files.add(path)
    for test in file["assertionResults"]:
        title = " > ".join(filter(None, (*test["ancestorTitles"], test["title"])))
        report.add(f"{path}::{title}", _STATUSES.get(test["status"], "skip"))
    if file["status"] != "failed":
        report.loaded.add(path)
    elif all(test["status"] != "failed" for test in file["assertionResults"]):
        report.add(path, "error")
