"""An effect whose runs can be counted and paused."""

import shlex

from support.home import eventually


class Publisher:
    """What lies outside the sandbox, and the repository's script that publishes to it."""

    _SCRIPT = """#!/bin/sh
outside={outside}
stop_at() {{ while [ -e "$outside/stop-$1" ]; do touch "$outside/at-$1"; sleep 0.05; done; }}
printf '%s\\n' "$1" >> "$outside/starts"
stop_at before
printf '%s\\n' "$1" >> "$outside/published"
cp stats.py "$outside/stats.py"
ls -A > "$outside/listing"
env > "$outside/env"
echo "Published $1."
stop_at after
[ "$1" != broken ]
"""

    def __init__(self, path, repo):
        self.path = path
        path.mkdir()
        repo.put("scripts/publish", self._SCRIPT.format(outside=shlex.quote(str(path))))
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
