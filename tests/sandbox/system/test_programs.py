"""Which bubblewrap is run, and what is said where none may be."""

import sys

import pytest

from argus.activities.sandbox import bubblewrap
from argus.system import programs


def bwrap(folder, version, *, allowed=True):
    folder.mkdir(parents=True)
    (file := folder / "bwrap").write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap {version} && exit\nexit {int(not allowed)}\n'
    )
    file.chmod(0o755)
    return file


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(programs, "_prefix", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("version", "allowed", "chosen"), [("0.8.0", True, "fetched"), ("0.8.0", False, "own"), ("0.11.0", True, "own")]
)
def test_an_old_bubblewrap_gives_way_to_a_fetched_one_that_may_run(tmp_path, cache, version, allowed, chosen):
    found = {"own": bwrap(tmp_path / "bin", version), "fetched": bwrap(cache / "bin", "0.11.0", allowed=allowed)}
    (cache / ".complete").touch()
    assert programs.ensure("bwrap") == found[chosen]


@pytest.mark.usefixtures("cache")
def test_an_old_bubblewrap_serves_when_the_fetch_fails(tmp_path, monkeypatch):
    async def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(programs, "_install", offline)
    old = bwrap(tmp_path / "bin", "0.8.0")
    assert programs.ensure("bwrap") == old


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
@pytest.mark.usefixtures("cache")
def test_apparmors_ban_is_met_with_a_profile_for_the_program_in_use(tmp_path, monkeypatch):
    program = bwrap(tmp_path / "bin", "0.11.0", allowed=False)
    (switch := tmp_path / "switch").write_text("1\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR_SWITCH", switch)
    said = bubblewrap.Bubblewrap().diagnose()
    assert f'"{program}" flags=(unconfined) {{ userns, }}' in said
    assert "sudo apparmor_parser -r /etc/apparmor.d/argus-bwrap" in said
