"""Snapshots between calls, in a copy too large to list each time."""

import random
import sys

import pytest

from argus.activities.workspace import change_tracker
from argus.activities.workspace.scan import Scan

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "linux", reason="Only Linux reports changes.")]

CHANGES = (
    "echo x >> stats.py",
    "printf y | dd of=stats.py conv=notrunc",
    "chmod +x stats.py",
    "mkdir -p a/b/c; echo 1 > a/b/c/deep",
    "echo 2 > a/b/c/deep",
    "mv a moved",
    "mkdir moved/b/later",
    "echo 3 > moved/b/later/file",
    "mkdir /tmp/outside; echo 4 > /tmp/outside/file; mv /tmp/outside .",
    "echo 5 > outside/file",
    "rm -r outside; mkdir outside; ln -s 6 outside/file",
    "ln -sf 7 outside/file",
    f"{sys.executable} -c \"import mmap; f = open('stats.py', 'r+b'); mmap.mmap(f.fileno(), 0)[0] = 35\"",
    "mkdir many; cd many; seq 20000 | sed s/.*/0/ | while read n; do : > x; : > y; done; mkdir late",
    "echo 8 > many/late/file",
    "ln stats.py tests/twin",
    "echo 9 >> tests/twin",
    "rm tests/twin",
    "git init -q nested; mkdir nested/in; echo 10 > nested/in/file",
    "echo 11 > nested/in/other",
    "echo other > nested/.gitignore",
    "echo 12 > nested/in/other",
    "echo file > .gitignore",
    "rm -r moved; echo 13 > moved",
    "rm moved; mkdir moved; printf 14 > moved/$(printf '\\377')",
    "mv nested /tmp/away",
    "rm stats.py",
    "rm -r * .gitignore",
)
STEPS = (
    "echo {n} >> {p}",
    'mkdir -p "$(dirname {p})"; echo {n} > {p}',
    "rm -rf {p}; mkdir -p {p}; echo {n} > {p}/a",
    "rm -rf {p}; echo {n} > {p}",
    "rm -rf {p}",
    "chmod +x {p}",
    "cp -r {p} {q}",
    "test -f {p} && mv {p} {q}",
    "ln -sfn {p} {q}",
    "test -d {p} && git init -q {p}",
)


@pytest.fixture
def scans(monkeypatch):
    """Where each scan looked. One of the whole copy names no place."""
    made, run = [], Scan.run
    monkeypatch.setattr(change_tracker, "LARGE_INDEX_BYTES", 0)
    monkeypatch.setattr(Scan, "run", lambda self, places: made.append(sorted(places)) or run(self, places))
    return made


async def test_every_kind_of_change_is_seen_and_reading_costs_no_scan(sandbox, scans):
    live = await sandbox.start(commands=(sys.executable,))
    await live.snapshot(interim=True)
    for change in CHANGES:
        await sandbox.sh(change)
        interim = await live.snapshot(interim=True)
        scans.clear()
        await sandbox.sh("git status; grep -r x .")
        assert (await live.snapshot(interim=True), scans) == (interim, []), change
        assert await live.snapshot() == interim, change


async def test_a_write_is_looked_for_where_it_was_made(sandbox, scans):
    live = await sandbox.start()
    await live.snapshot(interim=True)
    await sandbox.sh("echo x >> stats.py; mkdir -p a/b; echo y > a/b/c; echo z > tests/server.pem; touch tests/.env")
    interim = await live.snapshot(interim=True)
    assert scans[1:] == [["a", "stats.py", "tests/.env", "tests/server.pem"]]
    assert "look secret" in interim.notes[0]
    assert await live.snapshot() == interim


@pytest.mark.parametrize("seed", range(3))
async def test_looking_in_places_gives_the_tree_that_looking_everywhere_does(sandbox, scans, seed):
    live, dice = await sandbox.start(), random.Random(seed)
    await live.snapshot(interim=True)

    def path():
        return "'" + "/".join(dice.choices(["a", "b *", ":c", "tests"], k=dice.randint(1, 3))) + "'"

    for turn in range(30):
        steps = (dice.choice(STEPS).format(p=path(), q=path(), n=turn) for _ in range(dice.randint(1, 4)))
        await sandbox.run(command := "; ".join(steps))
        interim = await live.snapshot(interim=True)
        if turn % 3 == 2:
            assert interim.tree == await sandbox.tree(), command
    assert sum(map(bool, scans)) > 10


async def test_with_too_many_folders_to_watch_it_looks_each_time(sandbox, scans, monkeypatch, tmp_path):
    (tmp_path / "limit").write_text("16")
    monkeypatch.setattr(change_tracker, "_WATCH_LIMIT", tmp_path / "limit")
    live = await sandbox.start()
    before = await live.snapshot(interim=True)
    await sandbox.sh("echo x > tests/new")
    assert await live.snapshot(interim=True) != before
    await live.snapshot(interim=True)
    assert len(scans) == 3
