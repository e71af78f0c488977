"""The gap between turns and the bytes sent, for Argus and two peers, in one run.

The model is scripted, so the bytes are accounting and say nothing of how often a task is solved.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import platformdirs
from workload import Recording, argus_mission, require_verified

from argus.demo.loopback import Call, serving
from argus.system import programs

PEERS: dict[str, tuple[str, str, list[Call]]] = {
    "mini-swe-agent": (
        "mini-swe-agent==2.4.6",
        "mini_swe.py",
        [("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})],
    ),
    "pydantic-ai on stock Temporal": ("pydantic-ai-slim[openai,temporal]==2.82.*", "pydantic_ai_temporal.py", []),
}


def run_argus(turns: int, *, ledger: bool) -> Recording:
    with argus_mission(turns, context={"ledger": ledger}) as (home, mission, recording):
        require_verified(home, mission)
    return recording


def run_peer(turns: int, requirement: str, script: str, ending: list[Call]) -> Recording:
    venv = platformdirs.user_cache_path("argus") / "peers" / Path(script).stem
    if not (venv / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([venv / "bin/python", "-m", "pip", "install", "--quiet", requirement], check=True)
        (venv / "ready").touch()
    recording = Recording(turns, ending)
    with tempfile.TemporaryDirectory() as folder, serving(recording.respond) as url:
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TEMPORAL_VERSION_CHECK_DISABLED": "1", "DO_NOT_TRACK": "1"}
        command = [
            venv / "bin/python",
            Path(__file__).resolve().parent / "peers" / script,
            url,
            programs.ensure("temporal"),
        ]
        finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if len(recording.gaps_ms) < min(turns, 20):
        sys.exit(f"{script} did not get going:\n{finished.stderr[-2_000:]}")
    return recording


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    runs = {"Argus": run_argus(options.turns, ledger=True), "Argus, ledger off": run_argus(options.turns, ledger=False)}
    runs |= {} if options.no_peers else {name: run_peer(options.turns, *peer) for name, peer in PEERS.items()}

    print("| | Turns done | Median gap, ms (first 20, last 20) | Sent, MB | Billable, MB |\n|---|--:|--:|--:|--:|")
    for name, run in runs.items():
        gaps = run.gaps_ms[: options.turns]
        timing = f"{median(gaps):.0f} ({median(gaps[:20]):.0f}, {median(gaps[-20:]):.0f})"
        print(f"| {name} | {len(gaps)} | {timing} | {run.sent_bytes / 1e6:.1f} | {run.billable_bytes / 1e6:.2f} |")
    ours = runs["Argus"]
    for name in PEERS.keys() & runs.keys():
        print(f"\nGap, Argus to {name}: {median(ours.gaps_ms) / median(runs[name].gaps_ms):.2f}")
    if mini := runs.get("mini-swe-agent"):
        for name in ("Argus", "Argus, ledger off"):
            print(f"\nBillable bytes, {name} to mini-swe-agent: {runs[name].billable_bytes / mini.billable_bytes:.2f}")


if __name__ == "__main__":
    main()
