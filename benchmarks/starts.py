"""How soon the command answers, and how soon a mission first asks its model, beside mini-swe-agent."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from peer import MINI, bare_env
from workload import Recording, argus_mission, require_verified

from argus.demo.loopback import serving
from support.home import ARGUS, IS_FIXED
from support.model import FIX, SUBMIT

ROUNDS = 7
LIST_FLAGS = (["--limit", "5"], ["--json"], ["--json"])


def seconds_of(command: list[str | Path], env: dict[str, str]) -> float:
    began = time.monotonic()
    subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.monotonic() - began


def main() -> None:
    mini, rounds = MINI.installed() / "mini", []
    with argus_mission(1) as (home, first, _), tempfile.TemporaryDirectory() as folder:
        require_verified(home, first)
        env, repo = {**os.environ, "ARGUS_HOME": str(home.path)}, home.mission(first).repo
        for _ in range(ROUNDS):
            ours = Recording(0, [FIX, SUBMIT])
            with serving(ours.respond) as url:
                model = ["--model", "openai-chat:instant", "--base-url", url]
                seconds_of([ARGUS, "run", "Fix mean.", "--repo", repo, "--verify", IS_FIXED, *model], env)
            home.archived(home.mission("last").id)
            rounds.append(
                [
                    (ours.start_seconds, MINI.run(1).start_seconds),
                    (seconds_of([ARGUS, "--help"], env), theirs := seconds_of([mini, "--help"], bare_env(folder))),
                    (plain := seconds_of([ARGUS, "list"], env), theirs),
                    *((seconds_of([ARGUS, "list", *flags], env), plain) for flags in LIST_FLAGS),
                ]
            )
    print(f"\n| Median of {ROUNDS}, ms | Argus | Against | Ratio |\n|---|--:|--:|--:|")
    names = ("`argus run` to the first model request", "`argus --help`", "`argus list`, against `mini --help`")
    names += tuple(f"`argus list {each}, against `argus list`" for each in ("--limit 5`", "--json`", "--json` again"))
    for name, pairs in zip(names, zip(*rounds, strict=True), strict=True):
        argus, peer = (1_000 * median(each) for each in zip(*pairs, strict=True))
        print(f"| {name} | {argus:.0f} | {peer:.0f} | {argus / peer:.2f} |")


if __name__ == "__main__":
    main()
