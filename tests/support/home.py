"""An Argus home with its real server and worker, driven through the public client and the real command."""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from argus import Client
from argus.system import supervisors

KEY = "sk-test-7c1d94e0b2"
ARGUS = str(Path(sys.executable).with_name("argus"))
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -q"
# Far quicker than pytest, for tests that are not about verification.
IS_FIXED = "grep -qF '/ len(xs)' stats.py"
IS_INTACT = "grep -qx '    return sum(xs)' stats.py"
INTENT = "Make mean() return the mean."


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class TestHome(Client):
    __test__ = False

    def __init__(self, path, **options):
        super().__init__(path, **options)
        self.path = path

    def configure(self, **settings):
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / "argus_config.yaml").write_text(json.dumps(settings))

    def launch(self, repo, model, intent=INTENT, *, terms=None, **options):
        """`terms` is the content of a contract file."""
        usual = {"model": "openai-chat:scripted", "base_url": model.url} if model else {}
        if terms is not None:
            usual["contract"] = repo.path.parent / "contract.json"
            usual["contract"].write_text(json.dumps(terms))
        if "verify" not in (terms or {}):
            usual["verify"] = [IS_FIXED, IS_INTACT]
        return self.start(intent, repo=repo.path, **{**usual, "max_attempts": 2, **options}).id

    def run(self, repo, model, intent=INTENT, **options):
        return self.settled(self.launch(repo, model, intent, **options))

    def settled(self, mission, seconds=180):
        deadline = time.monotonic() + seconds
        view = self.follow(mission, until=lambda view: view.status != "running" or time.monotonic() > deadline)
        assert view.status != "running", "\n".join(line.text for line in self.log(mission))
        return view

    def cli(self, *args, cwd=None, env=None, program=ARGUS):
        done = subprocess.run(
            [program, *map(str, args)],
            cwd=cwd or self.path.parent,
            env={**os.environ, "ARGUS_HOME": str(self.path), **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    def pids(self, *parts):
        """Of this home's own `server` and `workers`."""
        local = self._records.local
        found = {"server": [local.server()], "workers": local.workers()}
        return [process.resident.pid for part in parts for process in found[part] if process]

    def kill(self, *parts):
        for pid in self.pids(*parts):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not self.pids(*parts))

    def lengthen_history(self, workflow):
        """Past the length at which it continues as new."""
        remote = self._records.remote
        handle = remote._client.get_workflow_handle(workflow)

        async def pester():
            for _ in range(105):
                await asyncio.gather(*(handle.signal("deny", "no-such-wait") for _ in range(20)))

        remote.run(pester())

    def archived(self, mission):
        eventually(lambda: f"archives/{mission}" in self._records.store.names("archives"))
        return self._records.histories(mission)

    def close(self):
        """Leaves no process of this home's, whatever state a test left it in."""
        try:
            for mission in self.missions():
                if not mission.ended_at:
                    self.cancel(mission.id)
        finally:
            self.down()
            for each in supervisors.alive(self._home):
                each.resident.stop(grace_seconds=0)
