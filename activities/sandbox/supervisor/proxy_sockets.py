"""The inside half of the sandbox's proxy: sockets on its own loopback, on which the outside half accepts."""

import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress


def send_listeners(control_fd: int, addresses: Iterable[tuple[str, int]], on_loss: Callable[[], object]) -> None:
    """Listen at each address and send the socket to the proxy. `on_loss` is called if the proxy ends."""
    control = socket.socket(fileno=control_fd)
    control.set_inheritable(False)
    for host, port in addresses:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN) as listener:
            socket.send_fds(control, [b"d"], [listener.fileno()])

    def watch() -> None:
        with suppress(OSError):
            control.recv(1)
        on_loss()

    threading.Thread(target=watch, daemon=True).start()
