"""Only the owner reaches the embedded server, and only by a loopback name."""

import http.client
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from playwright.sync_api import Error, sync_playwright

from argus import ArgusError
from argus.system.processes import BackgroundProcess
from argus.temporal import relay
from argus.temporal.relay import protection
from argus.temporal.relay.__main__ import port_closed_to_browsers
from argus.temporal.relay.connections import names_loopback
from argus.temporal.relay.peers import Peers
from support import need
from support.home import eventually
from support.model import FIX, SUBMIT

NOBODY = 65_534
GRPC = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
ASKS = """
import os, socket, sys
os.setuid(int(sys.argv[1]))
with socket.socket() as connection:
    connection.connect((sys.argv[2].encode(), int(sys.argv[3])))
    try:
        connection.sendall(sys.argv[4].encode())
        print(len(connection.recv(99)))
    except ConnectionError:
        print(0)
"""


def unless_in_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def server(argus):
    argus.up()
    return argus._records.local.server()


@pytest.mark.parametrize(
    ("headers", "fits"),
    [
        ("Host: 127.0.0.1:8233", True),
        ("Accept: */*\r\nhOST:localhost ", True),
        ("Host: rebound.example:8233", False),
        ("Host: localhost.rebound.example", False),
        ("Host: localhost\r\nHost: rebound.example", False),
        ("Accept: */*\r\n\r\nHost: localhost", False),
    ],
)
def test_a_request_must_name_a_loopback_host_and_no_other(headers, fits):
    assert names_loopback(f"GET / HTTP/1.1\r\n{headers}\r\n\r\n".encode()) is fits


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("rebound.example", 403)])
def test_the_ui_answers_its_owner_and_no_web_page(server, host, status):
    connection = http.client.HTTPConnection(relay.LOOPBACK, server.ui_port, timeout=30)
    connection.request("GET", "/api/v1/namespaces/default/workflows", headers={"Host": host})
    assert connection.getresponse().status == status
    connection.close()


def test_an_owner_whose_socket_is_ipv6_is_known_too():
    with socket.create_server((relay.LOOPBACK, 0)) as listener, socket.socket(socket.AF_INET6) as client:
        client.connect(("::ffff:127.0.0.1", listener.getsockname()[1]))
        with listener.accept()[0] as accepted:
            assert Peers().is_owner(accepted)


def answered(uid, port, request, host=relay.LOOPBACK):
    if os.getuid():
        pytest.skip("becoming another user takes root")
    return int(subprocess.check_output([sys.executable, "-c", ASKS, str(uid), host, str(port), request])) > 0


def test_another_user_gets_no_answer_on_either_port(server):
    asks = [(server.port, GRPC), (server.ui_port, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")]
    assert [answered(uid, *ask) for uid in (0, NOBODY) for ask in asks] == [True, True, False, False]


def test_the_servers_own_ports_are_not_on_this_machines_network(server):
    if protection.available() != "namespace":
        unless_in_ci("this system allows no network namespace")
    (temporal,) = psutil.Process(server.resident.pid).children()
    assert os.readlink(f"/proc/{temporal.pid}/ns/net") != os.readlink("/proc/self/ns/net")


@pytest.mark.slow
def test_the_server_ends_with_its_relay_so_that_two_never_share_the_database(own_home):
    own_home.up()
    (temporal,) = psutil.Process(own_home.pids("server")[0]).children()
    temporal = BackgroundProcess.of(temporal.pid)
    own_home.kill("server")
    eventually(lambda: not temporal.alive)


@pytest.fixture
def no_namespaces(own_home, monkeypatch):
    """The server's own process, as on a Linux that forbids user namespaces."""
    if subprocess.run([sys.executable, "-m", f"{relay.__name__}.accept_filter"]).returncode:
        unless_in_ci("this system cannot filter a child's connections")
    monkeypatch.setattr(protection, "available", lambda: "accept_filter")
    own_home.up()
    (temporal,) = psutil.Process(own_home.pids("server")[0]).children()
    assert os.readlink(f"/proc/{temporal.pid}/ns/net") == os.readlink("/proc/self/ns/net")
    return temporal


@pytest.mark.slow
def test_where_no_namespace_can_be_made_missions_run_all_the_same(no_namespaces, own_home, repo, model):
    assert own_home.run(repo, model(FIX, SUBMIT)).status == "verified"


@pytest.mark.slow
def test_where_no_namespace_can_be_made_no_port_of_the_server_answers_another_user(no_namespaces):
    ports = [each.laddr for each in no_namespaces.net_connections() if each.status == psutil.CONN_LISTEN]
    assert len(ports) > 4, "the frontend, its inner services, the HTTP API, the metrics and the UI"
    assert {(answered(0, port, GRPC, host), answered(NOBODY, port, GRPC, host)) for host, port in ports} == {
        (True, False)
    }


@pytest.mark.slow
def test_a_server_that_other_users_could_reach_starts_only_if_they_are_trusted(own_home, monkeypatch):
    monkeypatch.setattr(protection, "available", lambda: "none")
    monkeypatch.setattr(protection, "other_users", lambda *_: ["guest"])
    with pytest.raises(ArgusError, match=r"other users \(guest\).*--trust-local-users"):
        own_home.up()
    assert not own_home.pids("server")
    own_home.cli("up", "--trust-local-users")
    own_home.down()
    own_home.up()
    assert own_home.pids("server")


@pytest.mark.slow
def test_where_no_namespace_can_be_made_a_browser_reaches_the_ui_through_the_relay_alone(no_namespaces, own_home):
    host, port = (no_namespaces.cmdline()[no_namespaces.cmdline().index(flag) + 1] for flag in ("--ui-ip", "--ui-port"))
    assert host != relay.LOOPBACK
    workflows = "/api/v1/namespaces/default/workflows"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
        page = playwright.chromium.launch(executable_path=need("chromium"), args=quiet).new_page()
        assert page.goto(own_home._records.local.server().ui + workflows).status == 200
        with pytest.raises(Error, match="ERR_UNSAFE_PORT"):
            page.goto(f"http://{host}:{port}{workflows}")


def test_the_ui_is_never_put_on_a_port_that_a_browser_would_open():
    host = "127.45.67.89" if sys.platform == "linux" else relay.LOOPBACK
    with ExitStack() as held, pytest.raises(SystemExit, match="are all in use"):  # noqa: PT012
        for _ in range(100):
            held.enter_context(socket.create_server((host, port_closed_to_browsers(host))))


def test_a_server_that_still_holds_the_database_is_ended_before_another_starts(tmp_path):
    def start():
        with socket.create_server((relay.LOOPBACK, 0)) as listener:
            argv = [
                sys.executable,
                "-m",
                relay.__name__,
                "none",
                *[str(listener.fileno())] * 2,
                "sh",
                "-c",
                "exec sleep 500",
            ]
            return subprocess.Popen(argv, cwd=tmp_path, pass_fds=[listener.fileno()])

    def holder():
        return (tmp_path / "lock").exists() and (tmp_path / "lock").read_text()

    with start() as first:
        earlier = eventually(holder)
        with start() as second:
            try:
                eventually(lambda: holder() not in ("", earlier))
                assert (first.wait(30) != 0, second.poll()) == (True, None)
            finally:
                first.kill()
                second.kill()


def test_a_process_is_still_known_after_the_clock_is_set():
    me = BackgroundProcess.of(os.getpid())
    assert me.but(started=me.started + 3_600).alive
    assert not me.but(started=me.started + 3_600, identity=0).alive
