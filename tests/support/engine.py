"""A real Docker engine, the machine's own or else one started here, and images made with no registry."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import pytest

from argus.activities.sandbox.docker.images import fallback_python
from argus.system.sandboxes import docker_api, docker_host
from support import need
from support.home import eventually

BARE, WITH_PYTHON = "argus-test:bare", "argus-test:python"
PROGRAMS = """sh bash env cat ls cp mv rm ln mkdir mkfifo chmod chown touch echo printf test true false seq head tail wc
    tr sort sleep yes stat readlink id date dd kill grep sed find xargs git nohup setsid timeout uname tee nproc cut
    curl cmp"""


def _answers(host):
    with suppress(docker.errors.DockerException, OSError):
        return docker_api(host).ping()
    return False


@contextmanager
def running():
    if _answers(host := docker_host()):
        yield host
        return
    program = need("dockerd")
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "No Docker engine is running, and only root can start one"
        )
    with tempfile.TemporaryDirectory(prefix="argus-engine-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        host = f"unix://{folder}/socket"
        (settings := Path(folder, "daemon.json")).write_text("{}")
        own = [
            f"--data-root={folder}/data",
            f"--exec-root={folder}/run",
            f"--pidfile={folder}/pid",
            f"--config-file={settings}",
        ]
        offline = ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        with (
            open(f"{folder}/log", "w") as log,
            subprocess.Popen([program, "-H", host, *own, *offline], stderr=log, stdout=log) as daemon,
        ):
            try:
                eventually(lambda: _answers(host) or daemon.poll() is not None)
                assert daemon.poll() is None, Path(log.name).read_text()[-2_000:]
                yield host
            finally:
                daemon.terminate()


def make_images(host):
    """From this machine's own programs. The bare one has no Python, so the supervisor must bring its own."""
    programs = {f"usr/bin/{name}": shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS.split()}
    listed = subprocess.run(
        ["ldd", *filter(None, programs.values())], capture_output=True, text=True, check=False
    ).stdout
    libraries = set(re.findall(r"(/\S+) \(0x", listed))
    folder = Path(next(each for each in libraries if "/libc.so" in each)).parent
    libraries |= {
        str(each)
        for name in ("m", "resolv", "pthread", "dl", "util", "rt")
        for each in folder.glob(f"lib{name}.so.[0-9]")
    }
    with tempfile.TemporaryDirectory() as root:
        for name, source in {**programs, **{each[1:]: each for each in libraries}}.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            if source:
                shutil.copy(source, Path(root, name))
        Path(root, "bin").symlink_to("usr/bin")
        Path(root, "etc").mkdir()
        Path(root, "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
        os.chmod(root, 0o755)
        for name, more in ((BARE, None), (WITH_PYTHON, fallback_python())):
            with tempfile.NamedTemporaryFile(suffix=".tar") as file:
                with tarfile.open(file.name, "w") as archive:
                    archive.add(root, ".")
                    if more:
                        archive.add(more, "usr/local", filter=lambda each: None if "/share" in each.name else each)
                repository, tag = name.split(":")
                docker_api(host).import_image_from_file(file.name, repository, tag, changes=["ENV FROM_IMAGE=yes"])
