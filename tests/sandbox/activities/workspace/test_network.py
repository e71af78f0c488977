"""The sandbox's way out. Every server here is the test's own, on loopback."""

import json
import shlex
import ssl
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from argus.activities.workspace import SetupFailed
from argus.core.errors import WorkspaceLost
from support import need

pytestmark = pytest.mark.anyio

PYTHON = shlex.quote(sys.executable)
BY_PROXY = "curl -sS --noproxy ''"


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        self.server.visits += 1


@pytest.fixture
def serve(tmp_path):
    need("curl")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/page").write_text("hello")
    servers = []

    def start(tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site"))
        server.visits, server.at = 0, f"127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def proxies(sandbox):
    """Those that this test started."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            command = " ".join(child.cmdline())
            found += [child] if "network.proxy" in command and str(sandbox.argus_home) in command else []
    return found


async def test_listed_hosts_are_reached_and_no_others(isolated_sandbox, serve):
    listed, other = serve(), serve()
    await isolated_sandbox.start(network=(listed.at,))
    await isolated_sandbox.sh("seq 100000 > /tmp/body")
    for curl in ("curl -sS", BY_PROXY, f"{BY_PROXY} --proxytunnel"):
        assert await isolated_sandbox.sh(f"{curl} http://{listed.at}/page") == "hello"
        await isolated_sandbox.sh(f"{curl} -H Expect: --data-binary @/tmp/body http://{listed.at} | cmp - /tmp/body")
        assert (await isolated_sandbox.run(f"{curl} --fail http://{other.at}/page")).exit_code
    refused = await isolated_sandbox.sh(f"{BY_PROXY} -i http://{listed.at}/page http://{other.at}/page")
    assert f"403 The sandbox may not reach {other.at}" in refused
    assert "`network`" in refused
    assert other.visits == 0


async def test_the_ports_of_argus_are_refused_from_the_moment_they_are_recorded(isolated_sandbox, serve):
    server = serve()
    await isolated_sandbox.start(network=(at := f"localhost:{server.server_port}",))
    (isolated_sandbox.argus_home / "run").mkdir()
    for record in (json.dumps({"port": server.server_port}), json.dumps({"ui_port": server.server_port}), "torn"):
        (isolated_sandbox.argus_home / "run/server.json").write_text(record)
        for curl in ("curl -sS", BY_PROXY):
            assert "Argus's own" in await isolated_sandbox.sh(f"{curl} http://{at}/page")
    assert server.visits == 0
    (isolated_sandbox.argus_home / "run/server.json").write_text("{}")
    assert await isolated_sandbox.sh(f"{BY_PROXY} http://{at}/page") == "hello"


async def test_services_stay_on_the_sandboxs_own_loopback(isolated_sandbox, serve):
    unlisted = serve()
    service = f"{isolated_sandbox.python} -m http.server --bind 127.0.0.1 {unlisted.server_port}"
    await isolated_sandbox.start(network=(serve().at,), services=(service,))
    assert "stats.py" in await isolated_sandbox.sh(f"curl -sS --retry 5 --retry-connrefused http://{unlisted.at}/")
    assert unlisted.visits == 0


async def test_tls_roots_that_a_variable_names_are_usable(sandbox, serve, tmp_path):
    key, certificate, roots = tmp_path / "key.pem", tmp_path / "root.pem", tmp_path / "roots"
    make = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    openssl(*make.split(), "-keyout", key, "-out", certificate)
    roots.mkdir()
    (roots / f"{openssl('x509', '-hash', '-noout', '-in', certificate)}.0").symlink_to(certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = serve(tls)
    await sandbox.start(network=(server.at,), commands=(PYTHON,), toolchain_env={"SSL_CERT_DIR": str(roots)})
    fetch = f"from urllib.request import urlopen; print(urlopen('https://{server.at}/page').read())"
    assert await sandbox.sh(f'no_proxy= {PYTHON} -c "{fetch}"; test ! -e {key}') == "b'hello'\n"


def openssl(*args):
    return subprocess.run([need("openssl"), *args], check=True, capture_output=True, text=True).stdout.strip()


async def test_setup_installs_from_a_listed_index(sandbox, serve, tmp_path):
    pytest.importorskip("pip")
    index = serve()
    make_wheel(tmp_path / "site/simple/tiny")
    pip = f"{PYTHON} -m pip --isolated --disable-pip-version-check install --index-url http://{index.at}/simple"
    await sandbox.start(network=(index.at,), setup=(f"no_proxy= PIP_CONFIG_FILE=/dev/null {pip} -t vendor tiny",))
    assert await sandbox.sh(f"cd vendor && {PYTHON} -m tiny") == "installed\n"


def make_wheel(folder):
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('installed')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")


async def test_a_setup_that_fails_with_no_network_is_told_of_the_key(sandbox):
    with pytest.raises(SetupFailed, match="`network`"):
        await sandbox.start(setup=("false",))


async def test_an_empty_list_has_no_proxy(sandbox):
    await sandbox.start()
    assert not proxies(sandbox)
    assert "_proxy=" not in (await sandbox.sh("env")).lower()


async def test_a_proxy_and_its_workspace_end_together(sandbox, serve):
    await sandbox.start(network=(serve().at,))
    [first] = proxies(sandbox)
    await sandbox.reopen(sandbox.base.tree)
    first.wait(30)
    [second] = proxies(sandbox)
    second.kill()
    with pytest.raises(WorkspaceLost):
        await sandbox.run("sleep 30")


async def test_the_proxy_outlives_the_worker(sandbox, serve):
    server = serve()
    base = await sandbox.configure(network=(server.at,)).capture()
    worker = f"""
import asyncio, pathlib
from argus.activities.workspace import Workspaces
from argus.core.workspace import SandboxSpec, Workspace
spec = SandboxSpec(**{sandbox.sandbox_spec.model_dump()!r})
workspaces = Workspaces(pathlib.Path({str(sandbox.folder)!r}), spec, {{}})
asyncio.run(workspaces.open(Workspace(name="work"), {base.tree!r}))
"""
    subprocess.run([sys.executable, "-c", worker], check=True)  # noqa: ASYNC221
    await sandbox.start(network=(server.at,))
    assert not proxies(sandbox)
    assert await sandbox.sh(f"{BY_PROXY} http://{server.at}/page") == "hello"
