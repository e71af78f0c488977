import os
import subprocess

import pytest

from argus.activities.turn.mcp.launch import on_the_copy
from argus.core.extensions import McpLaunch
from argus.core.workspace import SandboxSpec


@pytest.mark.parametrize("sandbox", ["bubblewrap", "host"])
@pytest.mark.parametrize("repo", ["/argus-test-users/ada/project", "absent/project"])
def test_with_no_checkout_a_server_runs_the_users_script_on_the_copy_and_makes_no_folder(tmp_path, repo, sandbox):
    repo, copy, stand_in = tmp_path / repo, tmp_path / "copy", tmp_path / "stand-in"
    for folder, text in ((stand_in, "user's"), (copy, "agent's")):
        folder.mkdir()
        (folder / "serve.sh").write_text(f'echo "{text} script"; cat "$1"')
        (folder / "data").write_text(f"{text} data")
    spec = SandboxSpec(mission="m", repo=str(repo), path=os.environ["PATH"], user_home=str(tmp_path), sandbox=sandbox)

    launch = on_the_copy(McpLaunch(command="sh", args=("serve.sh", f"{repo}/data")), spec, copy, stand_in)

    said = subprocess.check_output([launch.command, *launch.args], env=launch.env, cwd=copy, text=True)
    assert said == "user's script\nagent's data"
    assert not repo.parent.exists()
