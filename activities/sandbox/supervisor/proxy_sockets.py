"""The inside half of the sandbox's proxy: sockets on its own loopback, on which the outside half accepts."""

import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress


def hand_over(tether_fd: int, proxy_sockets: Iterable[tuple[str, int]], on_loss: Callable[[], object]) -> None:
    """Listen at each door and send its socket down the tether. `on_loss` is called if the proxy ends."""
    tether = socket.socket(fileno=tether_fd)
    tether.set_inheritable(False)
    for host, port in proxy_sockets:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN) as door:
            socket.send_fds(tether, [b"d"], [door.fileno()])

    def watch() -> None:
        with suppress(OSError):
            tether.recv(1)
        on_loss()

    threading.Thread(target=watch, daemon=True).start()
