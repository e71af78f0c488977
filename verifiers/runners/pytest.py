"""pytest, through a plugin named in the environment, so that it is seen behind any wrapper."""

import json
import re
import shlex

from argus.verifiers.protocol import Ran
from argus.verifiers.reach import Reach
from argus.verifiers.runners.runner import Launch, RunnerReport, read_events

PLUGIN = "argus_pytest_reporter"
_USAGE = re.compile(
    r"^ERROR: (usage: |file or directory not found|not found: |Wrong expression|Missing required)", re.M
)
_TALLY = re.compile(r"\b\d+ (?:passed|failed|errors?)\b.* in \d+\.\d+ ?s")
_PROGRESS = re.compile(r"^(\w\S*\.py )?[.FEsxX]+ +\[ *\d+%\]\n", re.M)


def without_progress(output: str) -> str:
    """Without the rows of dots, which would fill the head of an excerpt."""
    return _PROGRESS.sub("", output)


class Pytest:
    can_select = True

    def is_in(self, reach: Reach) -> bool:
        return reach.runs("pytest") or reach.runs("py.test")

    async def prepare(self, launch: Launch) -> None:
        places = {"root": launch.shell.root, "original": launch.shell.original}
        settings = {**places, "only": launch.only, "order": launch.order, "clear_exit": self.is_in(launch.reach)}
        await launch.put("pytest/settings.json", json.dumps({**settings, "is_probe": launch.is_probe}))
        await launch.inject("pytest_reporter.py", f"pytest/{PLUGIN}.py")
        launch.export("PYTEST_PLUGINS", PLUGIN, joined_by=",")
        put_on_python_path(launch, f"{launch.folder}/pytest")

    async def read(self, launch: Launch, ran: Ran, report: RunnerReport) -> None:
        for events in await launch.collect("pytest/*.jsonl"):
            read_events(launch, events, report)
            report.failures_in_exit |= not self.is_in(launch.reach)
        report.reporter_missing |= not report.started and bool(_TALLY.search(ran.output))
        if ran.exit_code and _USAGE.search(ran.output) and not report.tests:
            report.misuse = f"pytest refused its arguments. Correct the command. {ran.quoted}"

    @staticmethod
    def plugin_failed_to_load(ran: Ran) -> bool:
        """Whether something in the command replaced `PYTHONPATH`, so that pytest could not import the plugin."""
        return f"No module named '{PLUGIN}'" in ran.output


def put_on_python_path(launch: Launch, folder: str) -> None:
    launch.export("PYTHONPATH", folder, joined_by=":")
    assignment = re.compile(r"""((?:^|[;&|(])\s*(?:(?:env|export)\s+)?(?:\w+=\S*\s+)*PYTHONPATH=)(?=\S)""")
    launch.command = assignment.sub(lambda match: f"{match[1]}{shlex.quote(folder)}:", launch.command)
