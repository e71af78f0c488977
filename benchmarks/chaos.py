"""Kills real processes at seeded random moments while missions run, and counts what was lost or repeated.

    PYTHONPATH=tests python benchmarks/chaos.py --kills 200 --seed 1

Only the model is scripted. The seed fixes the victims and the pauses between kills; what each kill
interrupts depends on the machine. Exits 1 if anything that must be 0 is not, and then keeps the home.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from argus.core.errors import ArgusError
from argus.demo.loopback import reply
from support import processes
from support.home import KEY, TestHome
from support.model import FIX, SUBMIT, Model, bash, effect
from support.repo import BUGGY, IGNORED, Repo

VICTIMS = {
    ("workers",): 5,
    ("server",): 3,
    ("sandbox",): 4,
    ("runner",): 2,
    ("effect",): 3,
    ("workers", "server"): 1,
    ("workers", "sandbox"): 1,
    ("workers", "server", "sandbox", "effect"): 1,
}
"""With their weights. `runner` leaves the action that it started alive, and `effect` is both."""
MUST_BE_ZERO = (
    "missions lost",
    "effects repeated",
    "effects left out",
    "commands repeated",
    "commands left out",
    "model calls repeated, finished",
    "audits failed",
    "processes left",
    "crashes of the client",
)
LONGEST_PAUSE_SECONDS = 1.5
MODEL_SECONDS = 0.2
RECORDING_SECONDS = 2
"""A reply counts as in flight for this long after it was sent, since the worker has yet to read and store it."""
STUCK_SECONDS = 180


def append(word):
    return bash(f"echo {word} >> log.txt; sleep 0.3")


COMMANDS, EFFECTS = "abcd", ("published-1", "published-2", "announced-1")
SCRIPT = (
    append("a"),
    [append("b"), append("c"), FIX],
    effect("publish", version="1"),
    [append("d"), effect("publish", version="2")],
    [effect("announce", version="1"), effect("publish", version="1")],
    SUBMIT,
)


def persevere(request):
    """Argus gives up on a call that is cut off again and again, and says so. Like a real model, this one asks anew."""
    time.sleep(MODEL_SECONDS)
    if not request.step:
        return None
    calls = next(each["tool_calls"] for each in reversed(request.messages) if each.get("tool_calls"))
    undone = [
        (call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call, result in zip(calls, request.results[-len(calls) :], strict=True)
        if "The sandbox died each time" in result or "it did not happen" in result
    ]
    return reply(request.raw, *undone, text=f"[step {request.step - 1}]") if undone else None


def terms(outside):
    """One effect has a probe and one has none. One action is granted in advance, and the others need approval."""

    def run(line):
        return ["sh", "-c", 'sleep 0.5; echo "$1" >> "$2"; sleep 0.5', "effect", line, str(outside)]

    return {
        "effects": {
            "publish": {
                "run": run("published-{version}"),
                "probe": ["grep", "-qx", "published-{version}", str(outside)],
            },
            "announce": {"run": run("announced-{version}")},
        },
        "leases": [{"effect": "publish", "args": {"version": "2"}}],
    }


class Kill(NamedTuple):
    parts: tuple[str, ...]
    began: float
    ended: float
    resumed_in: list[float]
    """Seconds, for each mission that it held up."""


class Trial:
    """One mission, with its own repository, model and outside world."""

    def __init__(self, home, folder):
        self.home, self.id, self.waits = home, None, Counter()
        self.repo = Repo(folder / "project")
        self.repo.commit({"stats.py": BUGGY, ".gitignore": IGNORED})
        self.outside = folder / "outside.txt"
        self.outside.touch()
        self.model = Model(*SCRIPT, intercept=persevere)

    def run(self):
        while not self.id:
            with suppress(ArgusError):  # a kill may cut the answer off, whether or not the mission started
                self.home.launch(self.repo, self.model, terms=terms(self.outside))
            self.id = self._await_listing()
        seen, since = None, time.monotonic()
        while not (view := self.home.mission(self.id)).ended_at and time.monotonic() - since < STUCK_SECONDS:
            for wait in view.waits:
                with suppress(ArgusError):  # it is answered again if it is still open
                    self.answer(wait)
                    self.waits[wait.kind] += 1
            if view != seen:
                seen, since = view, time.monotonic()
            time.sleep(0.2)

    def _await_listing(self):
        """A mission is listed only once a worker has begun it. Launched twice, it would seem to repeat its calls."""
        deadline = time.monotonic() + STUCK_SECONDS / 2
        while time.monotonic() < deadline:
            if found := [each.id for each in self.home.missions() if each.repo == str(self.repo.path)]:
                return found[0]
            time.sleep(0.5)
        return None

    def answer(self, wait):
        """As an honest operator: approve, and look before saying whether something happened."""
        if wait.kind == "approval":
            self.home.approve(wait.id)
        elif wait.kind == "unknown_outcome":
            line = next(line for line in EFFECTS if line in wait.question)
            self.home.resolve(wait.id, happened=line in self.outside.read_text().split())

    def progress_after(self, moment):
        """When the mission next sent a model request or recorded an event, on the monotonic clock."""
        offset = time.time() - time.monotonic()
        events = self.home._records.journal.events(self.id)
        times = [request.received for request in self.model.requests]
        times += [envelope.at.timestamp() - offset for _, envelope in events]
        return min((each for each in times if each > moment), default=None)

    def audit(self, kills):
        view = self.id and self.home.mission(self.id)
        if not view or view.status != "verified" or view.rejected_routes:
            return Counter({"missions lost": 1})
        commands = Counter(self.repo.git("show", f"{view.branch}:log.txt").decode().split())
        effects = Counter(self.outside.read_text().split())
        self.home.archived(self.id)
        return self.repeated_calls(kills) + Counter(
            {
                "effects repeated": (effects - Counter(EFFECTS)).total(),
                "effects left out": (Counter(EFFECTS) - effects).total(),
                "commands repeated": (commands - Counter(COMMANDS)).total(),
                "commands left out": (Counter(COMMANDS) - commands).total(),
                "audits failed": self.home.cli("audit", self.id).code,
                "processes left": len(processes.strays(self.home, self.id)),
                "model calls": len(self.model.requests),
                "unknown outcomes put to the operator": self.waits["unknown_outcome"],
            }
        )

    def repeated_calls(self, kills):
        copies, found = defaultdict(list), Counter()
        for request in self.model.requests:
            copies[request.raw].append(request)
        for first, again in (pair for same in copies.values() for pair in pairwise(same)):
            in_flight = any(
                "workers" in kill.parts
                and first.received - RECORDING_SECONDS < kill.began < first.answered + RECORDING_SECONDS
                and kill.began < again.received
                for kill in kills
            )
            found[f"model calls repeated, {'in flight' if in_flight else 'finished'}"] += 1
        return found


class ChaosRun:
    def __init__(self, folder, seed):
        self.folder, self.home = folder, TestHome(folder / "home")
        self.trials, self.kills, self.loads, self.errors = [], [], [], []
        self._dice, self._numbers, self._over = random.Random(seed), count(1), threading.Event()

    def run(self, kills, missions):
        self.home.up()
        with ThreadPoolExecutor(missions) as pool:
            lanes = [pool.submit(self._keep_a_mission_running) for _ in range(missions)]
            try:
                while len(self.kills) < kills and not any(lane.done() for lane in lanes):
                    self._strike()
            finally:
                self._over.set()
        self.errors = [error for lane in lanes if (error := lane.exception())]

    def _keep_a_mission_running(self):
        while not self._over.is_set():
            self.trials.append(trial := Trial(self.home, self.folder / f"trial-{next(self._numbers)}"))
            trial.run()

    def _strike(self):
        (parts,) = self._dice.choices(list(VICTIMS), list(VICTIMS.values()))
        time.sleep(self._dice.uniform(0, LONGEST_PAUSE_SECONDS))
        targets, held_up = self._await_targets(parts)
        began = time.monotonic()
        processes.kill(targets)
        ended = time.monotonic()
        if _are_services(parts) and (up := self.home.cli("up")).code:
            raise SystemExit(f"`argus up` failed: {up.stderr}")
        resumed = [self._await_progress(trial, ended) for trial in held_up]
        self.kills.append(Kill(parts, began, ended, [moment - began for moment in resumed if moment]))
        self.loads.append(os.getloadavg()[0])
        took = ", ".join(f"{seconds:.1f}" for seconds in self.kills[-1].resumed_in)
        print(f"{len(self.kills):4} {'+'.join(parts)}: {took}", file=sys.stderr)

    def _await_targets(self, parts):
        """A sandbox or an effect is not always there, and a kill that hits nothing would prove nothing."""
        deadline = time.monotonic() + STUCK_SECONDS
        while time.monotonic() < deadline:
            ended = {view.id for view in self.home.missions() if view.ended_at}
            running = [trial for trial in self.trials if trial.id and trial.id not in ended]
            hit = {trial: found for trial in running if (found := self._processes_of(trial, parts))}
            targets = [process for found in hit.values() for process in found]
            if running and _are_services(parts):
                return targets + processes.services(self.home, *_are_services(parts)), running
            if hit:
                return targets, list(hit)
            time.sleep(0.3)  # also spreads the kills over a process's life
        raise SystemExit(f"No {'+'.join(parts)} came up to be killed. See {self.folder}.")

    def _processes_of(self, trial, parts):
        runners = processes.runners(self.home, trial.id)
        found = {
            "sandbox": processes.sandboxes(self.home, trial.id),
            "runner": runners,
            "effect": processes.with_descendants(runners),
        }
        return [process for part in parts for process in found.get(part, ())]

    def _await_progress(self, trial, since):
        while not (moment := trial.progress_after(since)) and not self.home.mission(trial.id).ended_at:
            if time.monotonic() - since > STUCK_SECONDS:
                return time.monotonic()
            time.sleep(0.25)
        return moment


def _are_services(parts):
    return [part for part in parts if part in ("workers", "server")]


def report(chaos, totals):
    print(f"{len(chaos.kills)} kills over {len(chaos.trials)} missions")
    print(f"Load on {os.cpu_count()} cores: median {statistics.median(chaos.loads):.1f}, most {max(chaos.loads):.1f}\n")
    for name in (
        *MUST_BE_ZERO,
        "model calls repeated, in flight",
        "model calls",
        "unknown outcomes put to the operator",
    ):
        print(f"{name:40}{totals[name]:6}{'  (must be 0)' * (name in MUST_BE_ZERO)}")
    groups = {"+".join(parts): [kill for kill in chaos.kills if kill.parts == parts] for parts in VICTIMS}
    groups |= {
        "any with worker or server": [kill for kill in chaos.kills if _are_services(kill.parts)],
        "all": chaos.kills,
    }
    print(f"\n{'Seconds to resume (target: median < 8)':40}{'kills':>6}{'median':>8}{'90%':>8}{'most':>8}")
    for name, kills in groups.items():
        if seconds := sorted(each for kill in kills for each in kill.resumed_in):
            figures = statistics.median(seconds), seconds[int(0.9 * len(seconds))], seconds[-1]
            print(f"{name:40}{len(kills):6}" + "".join(f"{figure:8.1f}" for figure in figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--missions", type=int, default=3, help="how many run at a time")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("ARGUS_", "OPENAI_", "ANTHROPIC_"))]:
        if name != "ARGUS_CONDA_CHANNEL":
            del os.environ[name]  # no real key or setting may take part
    os.environ["OPENAI_API_KEY"] = KEY
    chaos, totals = ChaosRun(Path(tempfile.mkdtemp(prefix="argus-chaos-")).resolve(), options.seed), Counter()
    print(f"Seed {options.seed}, in {chaos.folder}", file=sys.stderr)
    try:
        chaos.run(options.kills, options.missions)
        for error in chaos.errors:
            traceback.print_exception(error)
            totals["crashes of the client"] += 1
        for trial in chaos.trials:
            totals += (found := trial.audit(chaos.kills))
            if faults := [name for name in MUST_BE_ZERO if found[name]]:
                print(f"Mission {trial.id}: {', '.join(faults)}", file=sys.stderr)
        report(chaos, totals)
    finally:
        try:
            chaos.home.close()
        finally:
            chaos.home.down()
    if any(totals[name] for name in MUST_BE_ZERO):
        sys.exit(f"The home and the repositories are kept in {chaos.folder}.")
    shutil.rmtree(chaos.folder)


if __name__ == "__main__":
    main()
