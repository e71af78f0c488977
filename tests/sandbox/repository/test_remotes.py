import os

import pytest

from argus.core.errors import InputError, Unavailable
from argus.core.pull_request.destination import Remote
from argus.core.workspace import SandboxSpec
from argus.repository.remotes import RemoteGit
from support.fleet import free_ports
from support.repo import Repo


def remote_git(repo, url):
    sandbox_spec = SandboxSpec(
        mission="m1", repo=str(repo.path), path=os.environ["PATH"], user_home=str(repo.path.parent)
    )
    return RemoteGit(sandbox_spec, Remote(path="o/r", clone_url=str(url)), {"no_proxy": "*"}, ("me", "the-token"))


def test_a_fetch_that_was_cut_off_is_made_whole(repo, tmp_path):
    theirs = Repo(tmp_path / "theirs")
    theirs.commit({"new.txt": "new"})
    tip = remote_git(repo, f"file://{theirs.path}").fetch("main")
    blob = repo.git("rev-parse", f"{tip}:new.txt").decode().strip()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert remote_git(repo, f"file://{theirs.path}").fetch("main") == tip
    assert repo.git("show", f"{tip}:new.txt") == b"new"


def test_a_network_fault_may_pass_and_a_missing_repository_does_not(repo, tmp_path):
    with pytest.raises(Unavailable):
        remote_git(repo, f"http://127.0.0.1:{free_ports(1)[0]}/o/r.git").heads()
    with pytest.raises(InputError, match="Git could not read o/r"):
        remote_git(repo, f"file://{tmp_path}/nothing").heads()
