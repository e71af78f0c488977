"""What a one-line fix costs: its activities, its model requests, and its time against three bare runs of its suite."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from support.home import PYTEST, TestHome
from support.model import FIX, SUBMIT, Model, bash, read
from support.repo import BUGGY, IGNORED, TESTS, Repo

SLOW_TESTS = (
    "import time\nimport pytest\n\n@pytest.mark.parametrize('n', range(38))\ndef test_other(n):\n    time.sleep(0.25)\n"
)
ONE_TASK = {"objective": "Fix mean.", "one_task": True}


def run_mission(home: TestHome, repo: Repo) -> list[float]:
    """The Engineer reads the file, edits it, runs the suite and submits."""
    with closing(Model(read("stats.py"), FIX, bash(PYTEST), SUBMIT, propose_contract=ONE_TASK)) as model:
        flags = ["--repo", repo.path, "--verify", PYTEST, "--model", "openai-chat:instant", "--base-url", model.url]
        began = time.monotonic()
        done = home.cli("run", "Fix mean.", *flags, "--json").json
        seconds = time.monotonic() - began
    if done["status"] != "verified":
        sys.exit(f"The mission is {done['status']}: {done['reason']}")
    events = [event.WhichOneof("attributes") for run in home.archived(done["id"]) for event in run.events]
    activities = map(events.count, ("activity_task_scheduled_event_attributes", "marker_recorded_event_attributes"))
    return [seconds, *activities, len(model.requests) - len(model.seen_by("submit"))]


def bare_seconds(repo: Repo) -> float:
    began = time.monotonic()
    for _ in range(3):
        subprocess.run(PYTEST, shell=True, cwd=repo.path, capture_output=True)
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    bare, first, again = [], [], []
    with tempfile.TemporaryDirectory() as folder, closing(TestHome(Path(folder, "home"))) as home:
        home.cli("up")
        for number in range(parser.parse_args().rounds):
            repo = Repo(Path(folder, f"repo-{number}"))
            repo.commit(
                {
                    "stats.py": BUGGY,
                    "tests/test_stats.py": TESTS,
                    "tests/test_other.py": SLOW_TESTS,
                    ".gitignore": IGNORED,
                }
            )
            bare.append(bare_seconds(repo))
            first.append(run_mission(home, repo))
            again.append(run_mission(home, repo))
    print(f"\nThree bare runs take {median(bare):.1f} s.\n")
    print("| Median | Seconds | Ratio | Activities | Local activities | Other requests |\n|---|--:|--:|--:|--:|--:|")
    for name, rounds in (("A first mission", first), ("Another on the same base", again)):
        seconds, *counts = map(median, zip(*rounds, strict=True))
        print(
            f"| {name} | {seconds:.1f} | {seconds / median(bare):.2f} | {' | '.join(f'{each:g}' for each in counts)} |"
        )


if __name__ == "__main__":
    main()
