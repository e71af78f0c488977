"""Many missions on one worker: a crowd that works at once, and a larger one that only waits.

Usage: PYTHONPATH=tests python benchmarks/crowd.py [--working 100] [--turns 20] [--waiting 1000]
"""

import argparse
import os
import statistics
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from support.home import IS_FIXED, KEY, TestHome, eventually
from support.model import FIX, SUBMIT, Model, bash, read
from support.repo import BUGGY, Repo

MB = 1e6
EVERY_NTH_IN_MID_TASK = 20


class Gauge:
    """Samples the worker, and all that it has started, twice a second."""

    def __init__(self, home):
        self.worker, self.relay = (psutil.Process(home.pids(part)[0]) for part in ("workers", "server"))
        (self.server,) = self.relay.children()
        self.peak_bytes = self.peak_family_bytes = 0
        threading.Thread(target=self._sample, daemon=True).start()

    def cpu_seconds(self):
        """Of the worker, with the programs that it has waited for, and of the server with its relay."""
        worker, server, relay = (sum(each.cpu_times()[:4]) for each in (self.worker, self.server, self.relay))
        return [worker, server + relay]

    def _sample(self):
        with suppress(psutil.NoSuchProcess):
            for tick in range(10**9):
                self.peak_bytes = max(self.peak_bytes, self.worker.memory_info().rss)
                if tick % 20 == 0:
                    self.peak_family_bytes = max(self.peak_family_bytes, sum(map(_share, self.worker.children(True))))
                time.sleep(0.5)


def _share(process):
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def statuses(home):
    return Counter(view.status for view in home.missions())


def settle(home):
    while statuses(home)["running"]:
        time.sleep(2)
    return statuses(home)


def stored_bytes(home):
    return sum(
        file.stat().st_size
        for part in ("store", "temporal")
        for file in (home.path / part).rglob("*")
        if file.is_file()
    )


def working(home, repo, missions, turns):
    """Every Engineer is held, with its sandbox open, until all have got there, so they really work at once."""
    everyone, marks = threading.Barrier(missions + 1), []

    def hold(request):
        if request.step == 1:
            everyone.wait(1_800)
        elif request.step:
            marks.append(time.monotonic())

    steps = [*(bash(f"echo {turn} >> log; seq 700") for turn in range(turns - 2)), FIX, SUBMIT]
    model = Model(*steps, intercept=hold)
    home.configure(model={"model": "openai-chat:scripted", "base_url": model.url, "stall_seconds": 1_800})
    home.up()
    gauge, began = Gauge(home), time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: home.launch(repo, None, verify=[IS_FIXED]), range(missions)))
    eventually(lambda: everyone.n_waiting == missions, 1_800)
    before, size, start = gauge.cpu_seconds(), stored_bytes(home), time.monotonic()
    everyone.wait()
    half = missions * turns // 2
    eventually(lambda: len(marks) >= half, 1_800)
    rate = len(marks) / (marks[-1] - start)
    cpu = [1e3 * (now - then) / len(marks) for now, then in zip(gauge.cpu_seconds(), before, strict=True)]
    ended = settle(home)
    print(f"{missions} missions of {turns} turns: {dict(ended)}, in {time.monotonic() - began:.0f} s")
    print(f"  turns a second, with all at work: {rate:.1f}")
    print(f"  processor time a turn: worker {cpu[0]:.0f} ms, server {cpu[1]:.0f} ms")
    print(f"  peak memory: worker {gauge.peak_bytes / MB:.0f} MB, its sandboxes {gauge.peak_family_bytes / MB:.0f} MB")
    print(
        f"  stored for each turn, the mission's end included: {(stored_bytes(home) - size) / len(marks) / 1e3:.0f} KB"
    )
    model.close()
    assert ended == {"verified": missions}


def waiting(home, repo, missions):
    """Most wait for budget. Some wait for leave in mid-task, with a workspace that they have been using."""
    model = Model(read("stats.py"), bash("true"))
    home.configure(park_after="2s", model={"model": "openai-chat:scripted", "base_url": model.url})
    home.up()
    gauge = Gauge(home)

    def launch(number):
        terms = {"permission_mode": "locked"} if number % EVERY_NTH_IN_MID_TASK == 0 else {"max_tokens": 100}
        return home.launch(repo, None, f"Mission {number}", verify=[IS_FIXED], **terms)

    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(launch, range(missions)))
    found = settle(home)
    time.sleep(10)
    remote = home._records.remote
    names = [name for each in ids for name in (each, *home._records.entry(each).mission.sessions)]
    described = (remote.run(remote._client.get_workflow_handle(name).describe()) for name in names)
    slots = sum(len(each.raw_description.pending_activities) for each in described)
    load = statistics.mean(gauge.worker.cpu_percent(2) for _ in range(3))
    processes = len(gauge.worker.children(recursive=True))
    print(f"{missions} missions: {dict(found)}, {dict(Counter(wait.kind for wait in home.waits()))}")
    print(f"  processes: {processes}, activity slots: {slots}, worker's load: {load:.1f}% of a core")
    print(f"  worker's memory: {gauge.worker.memory_info().rss / MB:.0f} MB")
    model.close()
    assert (found, processes, slots) == ({"waiting": missions}, 0, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in (("working", 100), ("turns", 20), ("waiting", 1_000)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = parser.parse_args()
    os.environ["OPENAI_API_KEY"] = KEY
    for run, *sizes in ((working, options.working, options.turns), (waiting, options.waiting)):
        if not sizes[0]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            repo, home = Repo(Path(folder, "project")), TestHome(Path(folder, "home"))
            repo.commit({"stats.py": BUGGY})
            try:
                run(home, repo, *sizes)
            finally:
                home.down()


if __name__ == "__main__":
    main()
