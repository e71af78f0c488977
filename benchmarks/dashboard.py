"""How long the dashboard takes to serve 10,000 missions, and a mission of 10,000 turns, against a tenth of each.

Two real missions are run, and their events are copied through the real journal until the record is that long.
Exits 1 if a page takes 300 ms, or twice as long as in the smaller home, or if the list takes Chromium a second.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import chain
from pathlib import Path

import httpx2
from playwright.sync_api import sync_playwright
from workload import argus_mission, require_verified

from argus.client.records import Records
from argus.core.mission.events import Envelope, TurnTaken
from argus.system.home import Home
from support.browser import QUIET, signed_in
from support.dashboard import Dashboard, serving

SIZES = (1_000, 10_000)
REAL_TURNS = 200
REQUESTS = 21
MOST_MS, MOST_RATIO, MOST_BROWSER_MS = 300, 2, 1_000


def recorded(turns: int, store: Path) -> list[Envelope]:
    """The events of a real mission. What they refer to is added to `store`."""
    with argus_mission(turns) as (home, mission, _):
        require_verified(home, mission)
        shutil.copytree(home.path / "store/v1/objects", store / "v1/objects", dirs_exist_ok=True)
        return [envelope for _, envelope in home._records.journal.events(mission)]


def copies(events: list[Envelope], number: int) -> Iterator[list[Envelope]]:
    """Under new ids, one every ten minutes into the past."""
    texts = [each.model_dump_json() for each in events]
    for index in range(1, number + 1):
        renamed = (Envelope.model_validate_json(text.replace(events[0].mission, f"{index:08x}")) for text in texts)
        yield [each.but(at=each.at - timedelta(minutes=10 * index)) for each in renamed]


def lengthened(events: list[Envelope], turns: int) -> list[Envelope]:
    """With the Engineer's turns said over and over."""
    real = [each for each in events if isinstance(each.event, TurnTaken) and each.event.role == "engineer"]
    said = (real[index % REAL_TURNS] for index in range(turns))
    rest = [each for each in events if each.workflow != real[0].workflow]
    return rest + [each.but(seq=seq, at=real[0].at) for seq, each in enumerate(said, 1)]


def milliseconds(client: httpx2.Client, path: str) -> float:
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return 1_000 * (time.perf_counter() - began)


def measure(name: str, path: str, clients: list[httpx2.Client]) -> bool:
    """The two homes are asked in turn, so that any other load on the machine falls on both."""
    small, large = zip(*([milliseconds(client, path) for client in clients] for _ in range(REQUESTS)), strict=True)
    ratio = statistics.median(large) / statistics.median(small)
    print(
        f"| {name} | {statistics.median(small):.0f} | {statistics.median(large):.0f} | {ratio:.2f} | {large[0]:.0f} |"
    )
    return statistics.median(large) < MOST_MS and ratio <= MOST_RATIO


def measure_in_browser(size: int, dashboard: Dashboard) -> bool:
    """From the start of the navigation to the end of the load event, by the browser's own clock."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET.split())
        with signed_in(browser, dashboard) as page:
            times = []
            for _ in range(REQUESTS):
                times.append(
                    page.wait_for_function("performance.getEntriesByType('navigation')[0].duration").json_value()
                )
                page.goto("/")
    print(f"The list of {size:,} in Chromium: median {statistics.median(times):.0f} ms, the first {times[0]:.0f} ms.")
    return statistics.median(times) < MOST_BROWSER_MS


def main(folder: Path, stack: ExitStack) -> bool:
    short, long = (recorded(turns, folder / "store") for turns in (3, REAL_TURNS))
    dashboards = []
    for size in SIZES:
        journal = Records(home := Home(folder / str(size))).journal
        home.store.symlink_to(folder / "store")
        for events in chain([lengthened(long, size)], copies(short, size - 1)):
            journal.append(events)
        dashboards.append(stack.enter_context(serving(home.path)))
    clients = [each.owner for each in dashboards]
    mission, last = f"/missions/{long[0].mission}", "page=1000000"
    session = f"{mission}/sessions/{lengthened(long, 1)[-1].workflow}"
    pages = {
        "Missions": "/",
        "Missions, the last page": f"/?{last}",
        "Missions, searched": "/?q=mean&show=succeeded",
        "The long mission": mission,
        "Its review": f"{mission}/review",
        "Its sessions": f"{mission}/sessions",
        "Its turns, the first page": session,
        "Its turns, the last page": f"{session}?{last}",
        "Its log": f"{mission}/log",
    }
    print("| Page | At 1,000, ms | At 10,000, ms | Ratio | First request at 10,000, ms |\n|---|--:|--:|--:|--:|")
    met = [measure(name, path, clients) for name, path in pages.items()]
    for size, dashboard in zip(SIZES, dashboards, strict=True):
        met.append(measure_in_browser(size, dashboard))
        first, again = (milliseconds(dashboard.owner, f"{session}?q=nowhere") for _ in range(2))
        print(f"A search of {size:,} turns: {first:.0f} ms, and {again:.0f} ms for each update after that.")
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        sys.exit(0 if main(Path(scratch), servers) else 1)
