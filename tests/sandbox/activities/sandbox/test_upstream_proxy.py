import socket
import threading

import pytest

from argus.activities.sandbox.network import upstream
from argus.activities.sandbox.network.messages import Request
from argus.core.workspace import Endpoint


@pytest.fixture
def tunnel():
    """Asks a proxy that gives this reply for a tunnel. Returns the connection and what the proxy was sent."""
    heard = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve(reply):
            with listener.accept()[0] as client:
                heard.append(client.recv(4096))
                client.sendall(reply)

        def ask(reply):
            threading.Thread(target=serve, args=(reply,), daemon=True).start()
            request = Request(Endpoint("mirror.test", 443))
            env = {"HTTPS_PROXY": f"http://me:hunter%32@127.0.0.1:{listener.getsockname()[1]}"}
            return upstream.connect(upstream.proxy_for(request, env), request, 5)[0], heard[0]

        yield ask


def test_https_goes_through_a_tunnel_of_the_users_proxy(tunnel):
    server, heard = tunnel(b"HTTP/1.1 200 OK\r\n\r\nfrom the registry")
    with server:
        assert server.recv(100) == b"from the registry"
    assert heard.startswith(b"CONNECT mirror.test:443 ")
    assert b"Proxy-Authorization: Basic bWU6aHVudGVyMg==" in heard


def test_a_refusal_by_the_users_proxy_is_named(tunnel):
    with pytest.raises(OSError, match=r"your proxy at 127\.0\.0\.1:\d+ answered 407"):
        tunnel(b"HTTP/1.1 407 Login required\r\n\r\n")
