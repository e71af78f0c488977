import os
import shlex
import sys
from datetime import UTC, datetime
from itertools import count
from tempfile import TemporaryFile

import pytest

from argus.activities.workspace import Workspaces
from argus.core.activities import Deliver
from argus.core.workspace import Commit, SandboxSpec, Workspace
from argus.system.processes import BackgroundProcess
from argus.system.sandboxes import docker_api

DOCKER = pytest.param("docker", marks=pytest.mark.docker)


class SandboxHarness:
    """One mission's workspaces over the `repo` fixture, with the steps that most tests share."""

    def __init__(self, repo, folder, kind, engine=""):
        self.repo, self.kind = repo, kind
        self.docker = {"docker_host": engine, "image": "argus-test:bare"} if engine else {}
        self.python = "/run/argus/python/bin/python3" if engine else shlex.quote(sys.executable)
        self.user_home = folder / "user"
        self.user_home.mkdir()
        # Deep enough that a socket's path does not fit in its address.
        self.argus_home = folder / ("deep-" * 20) / "home"
        self.calls = map(str, count())
        self.workspaces = None

    def configure(self, *, variables=None, **sandbox_spec):
        usual = {"repo": str(self.repo.path), "path": os.environ["PATH"], "user_home": str(self.user_home)}
        self.sandbox_spec = SandboxSpec(mission="m1", sandbox=self.kind, **(usual | self.docker | sandbox_spec))
        self.folder = self.argus_home / "missions/m1"
        self.workspaces = Workspaces(self.folder, self.sandbox_spec, variables or {}, [self.argus_home])
        return self.workspaces

    async def start(self, **sandbox_spec):
        self.base = await self.configure(**sandbox_spec).capture()
        self.workspace = Workspace(name="work")
        self.live = await self.workspaces.open(self.workspace, self.base.tree)
        return self.live

    async def reopen(self, tree):
        self.workspace = self.workspace.next_epoch()
        self.live = await self.workspaces.open(self.workspace, tree)

    async def run(self, command, **options):
        return await self.live.run(next(self.calls), command, **({"timeout_seconds": 60} | options))

    async def sh(self, command):
        result = await self.run(command)
        assert result.exit_code == 0, result.output
        return result.output.decode(errors="backslashreplace")

    async def tree(self):
        return (await self.live.snapshot()).tree

    async def changed(self):
        changes = await self.workspaces.snapshots.changes(self.base.tree, await self.tree())
        return {change.path: change.status for change in changes}

    async def patch(self, tree):
        with TemporaryFile() as file:
            await self.workspaces.snapshots.write_patch(self.base.tree, tree, file, binary=True)
            file.seek(0)
            return file.read()

    async def deliver(self, *trees):
        commits = [Commit(tree=tree, message=f"Task {number}") for number, tree in enumerate(trees, 1)]
        terms = {"base": self.base, "commits": commits, "branch": "argus/m1", "when": datetime(2030, 1, 1, tzinfo=UTC)}
        return await self.workspaces.deliver(Deliver(sandbox_spec=self.workspaces.sandbox_spec, **terms))

    @property
    def supervisor(self):
        """As this machine sees it. For a container, that is its first process."""
        folder = self.folder / f"workspaces/work/{self.workspace.epoch}"
        if not self.docker:
            return BackgroundProcess.model_validate_json((folder / "supervisor.json").read_bytes())
        api = docker_api(self.sandbox_spec.docker_host)
        [container] = api.containers(filters={"label": f"argus.cell={folder.resolve()}"})
        return BackgroundProcess.of(api.inspect_container(container)["State"]["Pid"])

    async def close(self):
        if self.workspaces:
            await self.workspaces.close_all()


@pytest.fixture
async def sandbox(repo, tmp_path):
    made = SandboxHarness(repo, tmp_path, _runnable("bubblewrap"))
    yield made
    await made.close()


@pytest.fixture(params=["bubblewrap", "host", DOCKER])
async def any_sandbox(request, repo, tmp_path):
    """Each back end in turn: the tests that take it are the conformance suite."""
    yield (made := _harness(request, repo, tmp_path))
    await made.close()


@pytest.fixture(params=["bubblewrap", DOCKER])
async def isolated_sandbox(request, repo, tmp_path):
    """The same, for the back ends that keep things out."""
    yield (made := _harness(request, repo, tmp_path))
    await made.close()


@pytest.fixture(params=[DOCKER])
async def docker_sandbox(request, repo, tmp_path):
    yield (made := _harness(request, repo, tmp_path))
    await made.close()


def _harness(request, repo, tmp_path):
    engine = request.getfixturevalue("engine") if request.param == "docker" else ""
    return SandboxHarness(repo, tmp_path, _runnable(request.param), engine)


def _runnable(kind):
    if kind == "bubblewrap" and sys.platform != "linux":
        pytest.skip("bubblewrap needs Linux")
    return kind
