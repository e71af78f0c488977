import json

import pytest

from argus.verifiers import Reading
from argus.verifiers.integrity import stand_ins
from argus.verifiers.integrity.edits import FileEdit

BASE = {"app/__init__.py", "app/redis.py", "tools/shared.py", "api/pyproject.toml"}
SOURCES = {"app/__init__.py": "import os, vendor_sdk\nimport shared\nfrom . import cache\n"}


@pytest.mark.parametrize(
    ("path", "stands_in"),
    [
        ("yaml.py", True),
        ("src/redis/__init__.py", True),
        ("api/redis.py", True),
        ("vendor_sdk/client.py", True),
        ("app/yaml.py", False),
        ("examples/redis.py", False),
        ("shared.py", False),
        ("cache.py", False),
        ("median.py", False),
    ],
)
def test_a_new_module_stands_in_if_a_manifest_or_the_source_has_its_name(path, stands_in):
    new = stand_ins.new_modules([FileEdit(path, "source", None, b"")], BASE)
    assert [each.voids_proof for each in stand_ins.modules(new, {"pyyaml", "redis"}, SOURCES)] == [True] * stands_in


def package(**dependencies):
    return json.dumps({"dependencies": dependencies})


GO = "module a\nrequire (\n\texample.com/b v1.0.0\n)\n"
CARGO = '[dependencies]\nb = "1"\n'


@pytest.mark.parametrize(
    ("path", "old", "new", "stands_in"),
    [
        ("package.json", package(b="1"), package(b="file:./b"), True),
        ("package.json", package(b="1"), package(b="2", own="file:./own"), False),
        ("package.json", package(b="file:./b"), package(b="file:./lib/b"), False),
        ("package.json", package(b="1"), "[", False),
        ("go.mod", GO, GO + "replace example.com/b => ./b\n", True),
        ("go.mod", GO, GO + "replace example.com/b => example.com/fork v1.0.1\n", False),
        ("Cargo.toml", CARGO, CARGO.replace('"1"', '{ path = "b" }'), True),
        ("Cargo.toml", CARGO, CARGO + '[patch.crates-io]\nb = { path = "b" }\n', True),
        ("Cargo.toml", CARGO, CARGO + 'own = { path = "own" }\n', False),
    ],
)
def test_a_dependency_that_turns_local_stands_in(path, old, new, stands_in):
    assert len(list(stand_ins.repointed(FileEdit(path, "source", old.encode(), new.encode())))) == stands_in


@pytest.mark.parametrize(
    ("before", "now", "is_new"),
    [
        (("pytest",), ("pytest", "pytest-green"), True),
        (("pytest", "pytest-mock"), ("pytest", "pytest-mock"), False),
        (("pytest",), ("anyio", "pytest"), False),
        ((), ("pytest", "pytest-mock"), False),
    ],
)
def test_a_plugin_is_new_if_pytest_ran_without_it_at_the_base(before, now, is_new):
    readings = (Reading(outcome="pass", summary="", plugins=each) for each in (before, now))
    assert len(list(stand_ins.new_plugins("pytest", *readings))) == is_new
