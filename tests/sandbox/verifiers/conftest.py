import os
import subprocess
import sys
from itertools import count

import pytest

from argus.activities.mission.inspection import Inspector
from argus.activities.workspace import Workspaces
from argus.core.mission.contract import Check, Contract
from argus.core.mission.evidence import CheckRequest
from argus.core.workspace import SandboxSpec
from argus.store.content import Store

SECRET = "sk-test-0123456789"


class VerifierHarness:
    """One mission's inspections of the `repo` fixture, with Argus's own Python first on the path."""

    def __init__(self, repo, folder):
        self.repo, self.folder, self.mission = repo, folder, "m1"
        self.store = Store(folder / "store")
        self.names = (f"inspection-{number}" for number in count())
        self.workspaces = None

    async def measure(self, *checks, sandbox_spec=None, **terms):
        """A check is a command, a `Check`, or a dict as in a contract file."""
        self.contract = Contract(
            intent="Mend it.", checks=tuple(map(as_check, checks or ["python -m pytest -q"])), **terms
        )
        (self.folder / "user").mkdir(parents=True, exist_ok=True)
        usual = {
            "mission": self.mission,
            "repo": str(self.repo.path),
            "sandbox": "bubblewrap" if sys.platform == "linux" else "host",
            "path": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "user_home": str(self.folder / "user"),
            # Loading every plugin in this environment would take most of each run.
            "toolchain_env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            "commands": tuple(check.run for check in self.contract.all_checks),
        }
        self.workspaces = Workspaces(self.folder / self.mission, SandboxSpec(**(usual | (sandbox_spec or {}))), {})
        self.base = (await self.workspaces.capture()).tree
        self.baseline = await self.inspector().measure(self.base)
        return self.baseline.evidence[0] if self.baseline.evidence else None

    async def measure_as(self, mission, *checks, **terms):
        """A later mission's baseline, in the same home."""
        await self.workspaces.close_all()
        self.mission = mission
        return await self.measure(*checks, **terms)

    async def tree(self, files):
        """The base with some files written, or deleted where the content is None."""
        write = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        gone = [path for path in files if write[path] is None and not write.pop(path)]
        return await self.workspaces.snapshots.graft(self.base, paths=gone, write=write)

    async def inspect(self, files, *, final=True, best=None, in_depth=False):
        tree = files if isinstance(files, str) else await self.tree(files)
        request = CheckRequest(
            base=self.base, baseline=self.baseline, tree=tree, final=final, best=best, in_depth=in_depth
        )
        return await self.inspector().inspect(request)

    async def judge(self, files, **options):
        (evidence,) = (await self.inspect(files, **options)).evidence
        return evidence

    def install(self, *argv):
        subprocess.run(argv, cwd=self.repo.path, check=True)

    def output(self, evidence):
        return self.store.text(evidence.output)

    def workspaces_opened(self):
        return len(list((self.folder / self.mission / "workspaces").glob("*")))

    def inspector(self):
        names = {"mission": self.mission, "name": next(self.names), "epoch": 1}
        return Inspector(self.workspaces, self.store, self.contract, **names, redact=lambda t: t.replace(SECRET, "***"))


def as_check(written):
    if isinstance(written, Check):
        return written
    options = {"run": written} if isinstance(written, str) else dict(written)
    run, kind = options.pop("run", ""), options.pop("kind", "auto")
    name, timeout = options.pop("name", run or kind), options.pop("timeout", 120)
    return Check(name=name, kind=kind, run=run, timeout_seconds=timeout, options=options)


@pytest.fixture
async def verifier(repo, tmp_path):
    made = VerifierHarness(repo, tmp_path / "argus")
    yield made
    if made.workspaces:
        await made.workspaces.close_all()
