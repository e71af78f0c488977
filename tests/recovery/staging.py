"""Ways to stop a mission at an exact point, so that no test depends on how long anything takes."""

import shlex
import threading
from collections import Counter
from contextlib import suppress

from support.home import eventually

PATIENCE_SECONDS = 180
HOLD = "touch /tmp/held; until [ -e /tmp/go ]; do sleep 0.05; done; rm /tmp/held /tmp/go"
"""A sandboxed command that runs until `release`."""


def held(home, mission, *, other_than=None):
    """Wait for a command to reach `HOLD`, and return its sandbox's /tmp."""
    return eventually(
        lambda: next((tmp for tmp in _holding(home, mission) if tmp != other_than), None), PATIENCE_SECONDS
    )


def release(tmp):
    (tmp / "go").touch()


def finish(home, mission):
    """Let every held command go on, until the mission ends or waits."""

    def settled():
        for tmp in _holding(home, mission):
            with suppress(FileNotFoundError):
                release(tmp)
        return home.mission(mission).status != "running"

    eventually(settled, PATIENCE_SECONDS)
    return home.mission(mission)


def _holding(home, mission):
    try:
        return [mark.parent for mark in home.path.glob(f"missions/{mission}/workspaces/*/*~*/tmp/held")]
    except FileNotFoundError:  # a workspace closed under our feet
        return []


class HeldCall:
    """A model's `intercept`, which keeps the first request for one of the Engineer's steps unanswered."""

    def __init__(self, step, response=lambda request: None):
        self._step, self._response = step, response
        self.arrived, self.released = threading.Event(), threading.Event()

    def __call__(self, request):
        if request.step != self._step or self.arrived.is_set():
            return None
        self.arrived.set()
        self.released.wait(PATIENCE_SECONDS)
        return self._response(request)


def repeated_calls(model):
    """For each request that was sent again, the Engineer's step or else the role's closing tool."""
    copies = Counter((request.raw, request.closing, request.step) for request in model.requests)
    return [closing if step is None else step for (_, closing, step), sent in copies.items() for _ in range(sent - 1)]


def delivered(repo, view, path):
    assert view.status == "verified", view.reason
    return repo.git("show", f"{view.branch}:{path}").decode()


def next_wait(home, mission, kind):
    view = home.settled(mission)
    assert [wait.kind for wait in view.waits] == [kind], view.reason
    return view.waits[0]


class World:
    """What lies outside the sandbox, and the repository's script that publishes to it."""

    _SCRIPT = """#!/bin/sh
world={world}
stop_at() {{ while [ -e "$world/stop-$1" ]; do touch "$world/at-$1"; sleep 0.05; done; }}
printf '%s\\n' "$1" >> "$world/starts"
stop_at before
printf '%s\\n' "$1" >> "$world/published"
cp stats.py "$world/stats.py"
ls -A > "$world/listing"
env > "$world/env"
echo "Published $1."
stop_at after
[ "$1" != broken ]
"""

    def __init__(self, path, repo):
        self.path = path
        path.mkdir()
        repo.put("scripts/publish", self._SCRIPT.format(world=shlex.quote(str(path))))
        (repo.path / "scripts/publish").chmod(0o755)
        repo.commit({})
        for name in ("starts", "published"):
            (path / name).touch()
        self.probe = ["grep", "-qxF", "{version}", str(path / "published")]

    def terms(self, leases=(), **options):
        return {"effects": {"publish": {"run": ["./scripts/publish", "{version}"], **options}}, "leases": leases}

    def lines(self, name):
        return (self.path / name).read_text().splitlines()

    @property
    def published(self):
        return self.lines("published")

    def stop_at(self, point):
        """`before` or `after` the moment at which it publishes."""
        (self.path / f"stop-{point}").touch()

    def reached(self, point):
        eventually((self.path / f"at-{point}").exists)
        (self.path / f"at-{point}").unlink()

    def go_on(self):
        for stop in self.path.glob("stop-*"):
            stop.unlink()


def granted(version, **options):
    return {"effect": "publish", "args": {"version": version}, **options}
