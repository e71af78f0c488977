"""One session of 10,000 turns: do its last turns cost what its early ones did?"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import psutil
from workload import argus_mission, require_verified

QUARTERS = 4


def stored_bytes(home: Path) -> int:
    files = [*(home / "store").rglob("[!.]*"), home / "journal.sqlite", *(home / "temporal").glob("*.sqlite")]
    return sum(file.stat().st_size for file in files if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10_000)
    turns = parser.parse_args().turns
    span, peak_bytes, growth = turns // 20, 0, [(0, 0)]
    with argus_mission(turns) as (home, mission, recording):
        worker = psutil.Process(home.pids("workers")[0])
        while len(growth) <= QUARTERS and home.mission(mission).status == "running":
            time.sleep(0.2 if turns - len(recording.received) < 50 else 2)
            peak_bytes = max(peak_bytes, worker.memory_info().rss)
            if (done := len(recording.received)) >= turns * len(growth) / QUARTERS - 10:
                growth.append((done, stored_bytes(home.path)))
        require_verified(home, mission)

    at = recording.received
    early, late = at[2 * span] - at[span], at[turns] - at[turns - span]
    print(f"{turns:,} turns in {at[turns] - at[0]:.0f} s.")
    print(f"Turns {span:,} to {2 * span:,}: {early:.1f} s. The last {span:,}: {late:.1f} s. Ratio: {late / early:.2f}.")
    print(f"The worker's peak resident memory: {peak_bytes / 1e6:.0f} MB.")
    rates = [f"{(size - before) / (done - start) / 1e3:.1f}" for (start, before), (done, size) in pairwise(growth)]
    print(f"Stored KB a turn, quarter by quarter: {', '.join(rates)}.")


if __name__ == "__main__":
    main()
