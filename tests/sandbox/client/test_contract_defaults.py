"""Contract keys from flags, a contract file and a repository's configuration."""

import json
import os

import pytest

from argus import InputError
from argus.activities.sandbox import toolchains
from argus.client import repository
from argus.client.launch.spec import SpecBuilder
from argus.config import contract_file
from argus.config.extensions.trust import CONFIG, Trust
from argus.config.settings import Overrides, Settings
from argus.system.home import Home


@pytest.fixture
def notices():
    return []


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def draft(repo, home, notices):
    def spec(file=None, old_tests=None, as_written=False, **flags):
        written = contract_file.load(file, intent="Fix it.", **flags)
        usual = Overrides(model="ollama:any", sandbox="host", old_tests=old_tests)
        settings = Settings.of_repository(home, repo.path, notices.append, written, usual)
        builder = SpecBuilder(settings, repository.find(repo.path, {}), home, os.environ, notices.append)
        return builder.spec(written, file, as_written=as_written)

    return spec


def test_keys_that_stay_in_the_sandbox_need_no_trust(repo, draft, notices):
    repo.put(CONFIG, "Verify: make check\nsetup: [make deps]\nold-tests: Strict\n")
    spec = draft()
    assert [(check.run, check.author) for check in spec.contract.checks] == [("make check", "operator")]
    assert (spec.sandbox_spec.setup, spec.contract.old_tests, [each for each in notices if "trust" in each]) == (
        ("make deps",),
        "strict",
        [],
    )


def test_keys_that_loosen_or_leave_the_sandbox_wait_for_trust(repo, home, draft, notices):
    loose = {"network": "example.com", "env": "PATH", "may_change": "tests/**", "effects": {"tag": {"run": "git tag"}}}
    repo.put(CONFIG, json.dumps({"verify": "make check", "leases": "tag", **loose}))

    def loosened(spec):
        contract = spec.contract
        return spec.sandbox_spec.network, spec.sandbox_spec.env, contract.may_change, contract.effects, spec.grants

    assert not any(loosened(draft()))
    assert "leases, network, env, may_change, effects. See `argus trust`" in notices[0]
    Trust(home, repo.path).grant(repo.path / CONFIG)
    assert all(loosened(draft()))


def test_an_untrusted_command_shows_the_sandbox_no_folder(repo, home, draft, tmp_path):
    (private := tmp_path / "private/bin").mkdir(parents=True)
    repo.put(CONFIG, f"verify: ls {private}")
    assert private not in toolchains.find(draft().sandbox_spec).places
    Trust(home, repo.path).grant(repo.path / CONFIG)
    assert private in toolchains.find(draft().sandbox_spec).places


def test_a_contract_file_replaces_a_default_and_a_flag_replaces_both(repo, home, draft, tmp_path):
    repo.put(CONFIG, "network: a.example\nsetup: make deps\nmay_change: a\nold_tests: strict\nservices: serve")
    Trust(home, repo.path).grant(repo.path / CONFIG)
    (file := tmp_path / "contract.yaml").write_text("network: b.example\nsetup: []\nmay_change: b")
    spec = draft(file, network=["C.example"], old_tests="review")
    assert (spec.sandbox_spec.network, spec.sandbox_spec.setup, spec.sandbox_spec.services) == (
        ("c.example",),
        (),
        ("serve",),
    )
    assert (spec.contract.may_change, spec.contract.old_tests) == (("b",), "review")


def test_old_tests_are_reviewed_by_default_but_not_in_an_evaluation(draft):
    contract = draft().contract
    assert (contract.old_tests, [check.author for check in contract.checks]) == ("review", ["runtime"])
    assert draft(as_written=True).contract.old_tests == "strict"


def test_a_bad_value_names_its_source(repo, draft):
    with pytest.raises(InputError, match=r"--network .*no scheme"):
        draft(network=["https://example.com"])
    repo.put(CONFIG, "verify: {timeout: soon}")
    with pytest.raises(InputError, match=r"argus_config\.yaml: `verify\.1\.timeout`"):
        draft()


def test_a_check_that_is_typed_in_a_folder_runs_there(repo, home):
    written = contract_file.load(None, intent="Mend it.", verify=["pytest -q"], must_pass=["test_stats.py::test_mean"])
    found = repository.find(repo.path / "tests", {})
    spec = SpecBuilder(Settings.load(home, os.environ), found, home, os.environ, print).spec(written, None)
    assert [(check.name, check.run) for check in spec.contract.checks] == [("pytest -q", "cd tests && pytest -q")]
    assert (spec.contract.must_pass, spec.sandbox_spec.folder) == (("tests/test_stats.py::test_mean",), "tests")


@pytest.mark.parametrize(("terms", "infers"), [({}, True), ({"setup": []}, False), ({"setup": ["make deps"]}, False)])
def test_setup_is_inferred_unless_it_is_written(repo, home, terms, infers):
    written = contract_file.ContractFile(intent="Mend it.", **terms)
    builder = SpecBuilder(Settings.load(home, os.environ), repository.find(repo.path, {}), home, os.environ, print)
    assert builder.spec(written, None).sandbox_spec.infers_setup is infers
