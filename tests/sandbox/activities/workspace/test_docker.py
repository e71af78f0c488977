"""What only the Docker back end does. The rest of its tests are the conformance suite's."""

import os
import shutil

import pytest

from argus.activities.sandbox import sandbox_of
from argus.activities.sandbox.docker.engine import FOLDER_LABEL, Engine
from argus.client.launch.sandbox import image_for, sandboxed
from argus.config.contract_file import ContractFile
from argus.config.settings import Settings
from argus.core.errors import InputError, WorkspaceLost
from argus.core.workspace import ResourceLimits, SandboxSpec, Workspace
from argus.system import sandboxes
from argus.system.processes import BackgroundProcess
from support.engine import BARE
from support.home import eventually

pytestmark = pytest.mark.anyio


def containers(engine, folder):
    found = Engine(engine).api.containers(all=True, filters={"label": FOLDER_LABEL})
    return [each for each in found if each["Labels"][FOLDER_LABEL].startswith(str(folder))]


async def test_setup_is_kept_on_top_of_the_image_and_this_machines_packages_stay_out(docker_sandbox, engine):
    docker_sandbox.repo.put(".venv/pyvenv.cfg", "home = /opt/mac")
    setup = "mkdir /opt; echo $RANDOM$RANDOM > /opt/tool; echo cached > ~/cache; touch made"
    await docker_sandbox.start(setup=(setup,), variables={"SOME_TOKEN": "not-for-the-image"})
    first = await docker_sandbox.sh("test ! -e .venv -a -e made && echo changed >> ~/cache && cat /opt/tool")
    await docker_sandbox.reopen(docker_sandbox.base.tree)
    assert await docker_sandbox.sh("cat /opt/tool ~/cache; echo $FROM_IMAGE") == f"{first}cached\nyes\n"
    api = Engine(engine).api
    [container] = containers(engine, docker_sandbox.folder)
    assert "not-for-the-image" not in str((api.inspect_container(container), api.inspect_image(container["ImageID"])))
    await docker_sandbox.close()
    assert not containers(engine, docker_sandbox.folder)
    assert container["ImageID"] not in api.images(quiet=True)


async def test_commands_have_no_privilege_and_their_files_are_the_users(docker_sandbox):
    await docker_sandbox.start(limits=ResourceLimits(processes=40))
    status = set((await docker_sandbox.sh("touch made; cat /proc/self/status")).splitlines())
    assert {f"CapPrm:\t{0:016}", f"CapEff:\t{0:016}", "NoNewPrivs:\t1"} <= status
    assert (docker_sandbox.folder / "workspaces/work/1/copy/made").stat().st_uid == os.getuid()
    await docker_sandbox.sh("! ls /proc/1/fd/0/ && kill -9 1")
    forks = "import subprocess; [subprocess.Popen(['sleep', '1']) for _ in range(60)]"
    assert b"BlockingIOError" in (await docker_sandbox.run(f'{docker_sandbox.python} -c "{forks}"')).output


@pytest.mark.parametrize("how", ["", "env -i", "HOME=/tmp GIT_CONFIG_COUNT=0", "GIT_CONFIG_NOSYSTEM=1 HOME=/tmp"])
async def test_git_accepts_a_workspace_that_another_user_seems_to_own(docker_sandbox, how):
    """Docker Desktop shows a mount as root's, whoever runs the container."""
    if os.getuid():
        pytest.skip("giving files away takes root")
    await docker_sandbox.start()
    copy = (docker_sandbox.folder / "workspaces/work/1/copy").resolve()
    try:
        for folder in (copy, copy / ".git"):
            folder.chmod(0o755)
            os.chown(folder, 12_345, -1)
        assert await docker_sandbox.sh(f"{how} git log --format=%s") == "Work\n"
    finally:
        for folder in (copy, copy / ".git"):
            os.chown(folder, 0, -1)


async def test_a_container_ends_with_its_bridge_and_only_our_leftovers_are_reaped(docker_sandbox, engine, tmp_path):
    live, ours = await docker_sandbox.start(), Engine(engine)
    BackgroundProcess.model_validate_json(
        (docker_sandbox.folder / "workspaces/work/1/supervisor.json").read_bytes()
    ).process().kill()
    eventually(lambda: not containers(engine, docker_sandbox.folder))
    with pytest.raises(WorkspaceLost):
        await live.snapshot()
    await docker_sandbox.workspaces.open(Workspace(name="alive"), docker_sandbox.base.tree)
    labels = [
        {FOLDER_LABEL: str(docker_sandbox.folder / "gone")},
        {FOLDER_LABEL: str(tmp_path / "another-home/gone")},
        {},
    ]
    made = [ours.api.create_container(BARE, "true", labels=each)["Id"] for each in labels]
    try:
        assert ours.reap(docker_sandbox.argus_home, only_orphans=True) == 1
        assert [each in str(ours.api.containers(all=True)) for each in made] == [False, True, True]
        assert len(containers(engine, docker_sandbox.folder)) == 1
    finally:
        for each in made:
            ours.remove(each)


async def test_what_the_engine_cannot_give_is_named(docker_sandbox, tmp_path):
    with pytest.raises(InputError, match="gpu"):
        await docker_sandbox.start(limits=ResourceLimits(gpus="all"))
    assert (
        "Docker does not answer"
        in sandbox_of(docker_sandbox.sandbox_spec.but(docker_host=f"unix://{tmp_path}/none")).diagnose()
    )


@pytest.mark.parametrize(
    ("works", "settings", "image", "expected", "said"),
    [
        (True, {}, None, ("bubblewrap", ""), ""),
        (False, {}, None, ("docker", "python:3.13"), "Bubblewrap cannot run here, so the sandbox is Docker"),
        (True, {}, "own:1", ("docker", "own:1"), ""),
        (False, {"sandbox": "Host"}, "own:1", ("host", ""), "own:1 is not used"),
    ],
)
def test_docker_is_the_default_where_bubblewrap_cannot_run(repo, monkeypatch, works, settings, image, expected, said):
    monkeypatch.setattr(sandboxes, "bubblewrap_works", lambda: works)
    sandbox_spec, told = SandboxSpec(mission="m", repo=str(repo.path), path="", user_home=""), []
    sandbox_spec = sandboxed(
        sandbox_spec, Settings.model_validate(settings), ContractFile(image=image), told.append, here=True
    )
    assert (sandbox_spec.sandbox, sandbox_spec.image) == expected
    assert said in " ".join(told)


def test_the_image_follows_the_projects_language(repo):
    repo.put("go.mod", "")
    assert image_for(repo.path) == "golang:1"
    shutil.rmtree(repo.path)
    assert image_for(repo.path) == "buildpack-deps:stable"
