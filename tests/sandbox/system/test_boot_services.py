"""The files that bring Argus back after a reboot. They are written and checked, and never enabled."""

import plistlib
import shutil
import subprocess
import sys

import pytest

from argus.core.errors import InputError
from argus.system import services
from argus.system.home import Home
from support import need

AWKWARD = 'my "100%" <home> & $HOME\\'


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_reads_the_unit_with_its_paths_intact(user):
    python = user / "50% of python"
    python.symlink_to(sys.executable)
    file, _ = services.install(Home(user / AWKWARD), {"PATH": "/a b"}, platform="linux", python=str(python))

    env = {"SYSTEMD_LOG_LEVEL": "debug", "HOME": str(user)}
    done = subprocess.run([need("systemd-analyze"), "verify", file], capture_output=True, text=True, env=env)

    assert done.returncode == 0, done.stderr
    assert f"Environment: ARGUS_HOME={user / AWKWARD}\n" in done.stdout
    assert f'Command Line: "{python}" -P -c "from argus.cli import main; main()" up\n' in done.stdout


def test_the_launchd_agent_runs_argus_on_its_own_home(user):
    file, [command] = services.install(Home(user / AWKWARD), {}, platform="darwin")
    agent = plistlib.loads(file.read_bytes())
    *program, verb = agent["ProgramArguments"]

    subprocess.run([*program, "init"], env=agent["EnvironmentVariables"], check=True, capture_output=True)

    assert (verb, file.parent, file.stem) == ("up", user / "Library/LaunchAgents", agent["Label"])
    assert (user / AWKWARD / "argus_config.yaml").exists()
    assert str(file) in command


def test_a_line_break_cannot_become_a_line_of_the_unit(user):
    with pytest.raises(InputError, match="not plain text"):
        services.install(Home(user / "home"), {"PATH": "/bin\nExecStartPre=/bin/false"}, platform="linux")
    assert not (user / ".config").exists()
