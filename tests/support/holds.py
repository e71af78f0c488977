"""Ways to stop a mission at an exact point, so that no test depends on how long anything takes."""

import threading
from collections import Counter
from contextlib import suppress

from support.home import eventually

TIMEOUT_SECONDS = 180
HOLD = "touch /tmp/held; until [ -e /tmp/go ]; do sleep 0.05; done; rm /tmp/held /tmp/go"
"""A sandboxed command that runs until `release`."""


def held(home, mission, *, other_than=None):
    """Wait for a command to reach `HOLD`, and return its sandbox's /tmp."""
    return eventually(
        lambda: next((tmp for tmp in _holding(home, mission) if tmp != other_than), None), TIMEOUT_SECONDS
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

    eventually(settled, TIMEOUT_SECONDS)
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
        self.released.wait(TIMEOUT_SECONDS)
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
