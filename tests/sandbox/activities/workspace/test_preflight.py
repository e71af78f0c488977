"""The checks are tried on the base: a choice that runs nothing is replaced, and a check that cannot run is named."""

import os
import sys
from itertools import count

import pytest

from argus.activities.mission import preflight
from argus.activities.mission.inspection import Inspector
from argus.core.errors import InputError
from argus.core.mission.contract import Check, Contract
from argus.store.content import Store

pytestmark = pytest.mark.anyio

PYTEST = "python -m pytest -q"


def chosen(run, *fallbacks):
    return Check(name=run, run=run, author="runtime", fallbacks=fallbacks)


def given(run):
    return Check(name=run, run=run)


@pytest.fixture
def measure(sandbox, tmp_path):
    async def run(*checks, intent="Mend it.", **sandbox_spec):
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        workspaces = sandbox.configure(path=path, toolchain_env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, **sandbox_spec)
        store, numbers = Store(tmp_path / "store"), count()

        def inspector_for(contract):
            return Inspector(
                workspaces, store, contract, mission="m1", name=f"try-{next(numbers)}", epoch=1, redact=str
            )

        contract, base = Contract(intent=intent, checks=checks), (await workspaces.capture()).tree
        return await preflight.measure(contract, base, workspaces, store, inspector_for, str)

    return run


async def test_a_red_base_is_no_obstacle(measure):
    baseline = await measure(chosen(PYTEST, "true"))
    assert (baseline.checks, baseline.notes, baseline.evidence[0].summary) == (None, (), "1 failed, 1 passed")


async def test_a_choice_that_loads_no_test_gives_way_to_one_that_does(measure, repo):
    repo.git("mv", "stats.py", "tests/moved.txt")
    repo.commit({"src/stats.py": (repo.path / "tests/moved.txt").read_text()})
    baseline = await measure(chosen(PYTEST, "no-such-runner", better := f"PYTHONPATH=src {PYTEST}"))
    assert [(check.run, check.author) for check in baseline.checks] == [(better, "runtime")]
    assert [each.check for each in baseline.evidence] == [better]
    assert "src/stats.py is not on Python's path" in baseline.notes[0]


async def test_a_suite_that_cannot_run_is_left_out_by_name(measure):
    baseline = await measure(chosen("no-such-runner"), chosen(PYTEST))
    assert [check.run for check in baseline.checks] == [PYTEST]
    assert "`no-such-runner` was not found" in baseline.notes[0]


async def test_a_project_with_no_tests_yet_has_no_check(measure):
    assert (await measure(chosen(f"{PYTEST} stats.py"))).checks == ()


async def test_a_mission_whose_only_choice_cannot_import_the_project_does_not_start(measure, repo):
    repo.commit({"stats.py": "import not_installed\n"})
    with pytest.raises(InputError, match=r"(?s)`not_installed` is not installed.*--verify"):
        await measure(chosen(PYTEST))


async def test_a_module_that_has_yet_to_be_written_is_noted_and_no_obstacle(measure, repo):
    repo.git("rm", "stats.py")
    baseline = await measure(chosen(PYTEST))
    assert baseline.checks is None
    assert baseline.notes == (f"The check `{PYTEST}` loads no test at the base: `stats` cannot be imported.",)


async def test_a_dependency_that_is_missing_stops_the_users_own_check(measure, repo):
    repo.commit({"stats.py": "import not_installed\n", "requirements.txt": "not-installed\n"})
    with pytest.raises(InputError, match="the dependency `not_installed` is not installed"):
        await measure(given(PYTEST))


async def test_an_install_that_fails_is_quoted_if_the_checks_need_it(measure, repo):
    repo.commit({"stats.py": "import not_installed\n", "requirements.txt": "not-installed\n"})
    with pytest.raises(InputError, match="No matching distribution found for not-installed"):
        await measure(given(PYTEST), infers_setup=True, variables={"PIP_NO_INDEX": "1"})


async def test_an_install_that_fails_is_only_noted_if_they_do_not(measure, repo):
    repo.commit({"requirements.txt": "not-installed\n"})
    baseline = await measure(given(PYTEST), infers_setup=True, variables={"PIP_NO_INDEX": "1"})
    assert baseline.evidence[0].summary == "1 failed, 1 passed"
    assert "could not be installed" in baseline.notes[0]


async def test_one_projects_failed_install_does_not_stop_the_check_of_another(measure, repo):
    repo.git("rm", "stats.py")
    repo.commit({"web/package.json": '{"dependencies": {"gone": "file:gone.tgz"}}'})
    baseline = await measure(given(PYTEST), infers_setup=True)
    assert "the npm project in web could not be installed" in baseline.notes[-1]


async def test_a_check_that_writes_where_the_sandbox_cannot_is_named(measure):
    with pytest.raises(InputError, match="cannot run in the sandbox: it writes outside"):
        await measure(given("touch /report"))
