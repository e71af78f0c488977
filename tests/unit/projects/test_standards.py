"""Which of a project's own lint, format and type checks are added to a contract."""

import json

import pytest

from argus.activities.mission.preflight.standards import choose
from argus.core.mission.contract import Check, Contract
from argus.projects.files import Files
from argus.projects.standards import candidates, hooks_not_run
from argus.verifiers.reach import reach_of

pytestmark = pytest.mark.anyio

TOOLS = {"pyproject.toml": "[tool.ruff.format]\n[tool.mypy]\nfiles = ['src']\n"}
PRE_COMMIT = """repos:
  - repo: mirror
    hooks:
      - {id: ruff, args: [--fix, --exit-non-zero-on-fix]}
      - {id: black, exclude: ^vendor/}
      - {id: trailing-whitespace}
"""
LOCAL_HOOKS = """repos:
  - repo: local
    hooks:
      - {id: flake8, entry: python -m flake8 --max-line-length 100}
      - {id: layout, entry: npx prettier --write, args: [--no-semi]}
      - {id: types, entry: uv run mypy src, pass_filenames: false}
      - {id: licences, entry: scripts/licences.sh, language: script}
      - {id: spelling, entry: codespell, language: python}
      - {id: suite, entry: pytest -q, language: system}
"""
WORKFLOW = (
    "jobs: {a: {steps: [{run: pip install ruff}, {run: uv run ruff check src}, {run: cargo fmt --all -- --check}]}}"
)


class Tree:
    def __init__(self, files):
        self.files = files

    async def paths(self):
        return list(self.files)

    async def read(self, path):
        return self.files[path].encode() if path in self.files else None


async def chosen(files, *checks):
    found = candidates(Files(files, lambda path: files[path].encode()), [])
    return await choose(Contract(intent="Mend it.", checks=checks), found, lambda run: reach_of(Tree(files), run))


def scripts(**commands):
    return {"package.json": json.dumps({"scripts": commands})}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[project]\n"}, []),
        (TOOLS, ["ruff check --no-fix", "mypy", "ruff format --check"]),
        ({".pre-commit-config.yaml": PRE_COMMIT}, ["ruff check --no-fix", "black --check ."]),
        (
            {".pre-commit-config.yaml": LOCAL_HOOKS},
            [
                "flake8 --max-line-length 100",
                "prettier --check --no-semi .",
                "mypy src",
                "pre-commit run licences --all-files",
            ],
        ),
        ({".github/workflows/ci.yml": WORKFLOW}, ["ruff check --no-fix src", "cargo fmt --all -- --check"]),
        (
            {"Makefile": "lint:\n\truff check --fix src\n\tmypy app\nformat:\n\truff format src\n", **TOOLS},
            ["ruff check --no-fix src", "mypy app", "ruff format --check src"],
        ),
        ({"Makefile": "lint:\n\t@! grep -Hn TODO *.py\n"}, ["make lint"]),
        ({"Makefile": "lint:\n\ttidy --fix\nformat:\n\ttidy\n"}, []),
        (
            scripts(lint="eslint --fix src", format="prettier --write 'src/**'", typecheck="tsc"),
            ["eslint src", "prettier --check 'src/**'", "tsc --noEmit"],
        ),
    ],
)
async def test_each_tool_is_added_once_in_a_form_that_only_checks(files, commands):
    assert [check.run for check in await chosen(files)] == commands


async def test_a_kind_that_the_user_named_and_a_tool_that_the_tests_run_are_left_out():
    files = TOOLS | {"Makefile": "test:\n\tmypy\n\tpytest\n"}
    checks = Check(name="a", run="flake8"), Check(name="b", run="make test", author="runtime")
    assert [check.run for check in await chosen(files, *checks)] == ["ruff format --check"]


async def test_a_contract_that_has_them_gets_none_twice():
    files = TOOLS | {"Makefile": "lint:\n\t./style\n"}
    assert await chosen(files, *await chosen(files)) == []


async def test_a_hook_keeps_to_its_files():
    assert (await chosen({".pre-commit-config.yaml": PRE_COMMIT}))[1].options == {"exclude": "^vendor/"}


@pytest.mark.parametrize(
    ("config", "hooks"), [(PRE_COMMIT, ["trailing-whitespace"]), (LOCAL_HOOKS, ["spelling", "suite"])]
)
def test_hooks_of_unknown_tools_are_named(config, hooks):
    assert hooks_not_run(Files([".pre-commit-config.yaml"], lambda _: config.encode())) == hooks


async def test_they_excuse_no_old_failure_and_wait_for_the_final_work():
    own = Check(name="pytest", run="pytest")
    contract = Contract(intent="Mend it.", checks=(own, *await chosen(TOOLS)))
    assert (contract.tolerates_failures, contract.goal_checks, contract.mid_plan_checks) == (False, (own,), (own,))
