"""Reusing another mission's baseline, and running checks side by side."""

import asyncio
import os
import sys
import time

import pytest

from argus.activities.mission.inspection import earlier_runs
from argus.activities.mission.inspection.side_by_side import side_by_side
from argus.core.mission.contract import Check
from argus.core.workspace import SandboxSpec
from argus.store import baselines
from argus.store.content import Store
from support.repo import FIXED

pytestmark = pytest.mark.anyio
in_bubblewrap = pytest.mark.skipif(sys.platform != "linux", reason="the host sandbox reuses nothing")

UNIQUE = "date +%s%N"


@pytest.fixture
def keeping_all(monkeypatch):
    monkeypatch.setattr(earlier_runs, "_WORTH_KEEPING_SECONDS", 0)


@in_bubblewrap
@pytest.mark.usefixtures("keeping_all")
async def test_a_baseline_serves_until_the_tree_the_check_or_the_environment_changes(verifier, repo, tmp_path):
    (prefix := tmp_path / "prefix/lib/python3.11/site-packages").mkdir(parents=True)
    (programs := tmp_path / "prefix/bin").mkdir()
    spec, outputs = {"path": f"{programs}:{os.defpath}"}, []
    repo.commit({".gitignore": "data\n"})

    async def is_reused(check=UNIQUE, **more):
        evidence = await verifier.measure_as(f"m{len(outputs) + 2}", check, sandbox_spec=spec | more)
        outputs.append(verifier.output(evidence))
        return outputs[-1] in outputs[:-1]

    await verifier.measure("true")
    assert [await is_reused(), await is_reused(), await is_reused(f"{UNIQUE} ")] == [False, True, False]
    for change in (lambda: repo.put("stats.py", FIXED), lambda: repo.put("data", "1"), (prefix / "new").mkdir):
        change()
        assert [await is_reused(), await is_reused()] == [False, True]
    assert [await is_reused(network=("example.com",)) for _ in range(2)] == [False, False]


@in_bubblewrap
@pytest.mark.usefixtures("keeping_all")
async def test_a_failure_is_reused_only_if_it_still_holds(verifier, repo, tmp_path):
    (prefix := tmp_path / "prefix/lib").mkdir(parents=True)
    (programs := tmp_path / "prefix/bin").mkdir()
    (unwatched := prefix / "settings").write_text("off")
    test = f"import time\ndef test_on():\n    assert open('{unwatched}').read() == 'on', time.time()\n"
    repo.commit({"stats.py": FIXED, "tests/test_on.py": test})
    spec = {"path": f"{os.path.dirname(sys.executable)}:{programs}:{os.defpath}"}
    first = await verifier.measure(sandbox_spec=spec)
    assert (first.outcome, await verifier.measure_as("m2", sandbox_spec=spec)) == ("fail", first)

    unwatched.write_text("on")
    assert (await verifier.measure_as("m3", sandbox_spec=spec)).outcome == "pass"


def test_old_baselines_are_forgotten(tmp_path, monkeypatch):
    store, now = Store(tmp_path), time.time()
    for age in (86_400, 0):
        monkeypatch.setattr(time, "time", lambda age=age: now - age)
        store.remember(newest := f"{baselines.current_folder()}/checks/environment", earlier_runs.Measured(runs={}))
    baselines.forget_old(store)
    assert store.listed() == [newest]


BUILD, TEST = Check(name="build"), Check(name="test")
LINT = Check(name="lint", kind="lint", author="runtime")


@pytest.mark.parametrize(
    ("checks", "spec", "order"),
    [
        ([BUILD, TEST], {}, "build /build test /test"),
        ([BUILD, TEST, LINT], {}, "build lint /build test /lint /test"),
        ([TEST, Check(name="hidden", held_out=True)], {}, "test hidden /test /hidden"),
        ([TEST, LINT], {"sandbox": "host"}, "test /test lint /lint"),
        ([TEST, LINT], {"network": ("db:5432",)}, "test /test lint /lint"),
        ([Check(name="speed", kind="metric"), LINT], {}, "speed /speed lint /lint"),
    ],
)
async def test_only_checks_that_cannot_meet_run_side_by_side(checks, spec, order, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    seen = []

    async def run(check):
        seen.append(check.name)
        await asyncio.sleep(0)
        seen.append(f"/{check.name}")
        return check

    assert await side_by_side(SandboxSpec(mission="m", repo="/r", path="", user_home="", **spec), checks, run) == checks
    assert seen == order.split()
