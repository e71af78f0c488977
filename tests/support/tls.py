"""Certificates, and a TLS front for a server that speaks none itself, as Temporal's development server does not."""

import asyncio
import ssl
import subprocess
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from support import need

SERVER_NAME = "temporal.test"


def certificate(folder, name, *, signed_by=None):
    """Writes NAME.pem and NAME.key. One that nobody signs is an authority."""
    argv = [need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    argv += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if signed_by:
        argv += ["-CA", f"{signed_by}.pem", "-CAkey", f"{signed_by}.key"]
        argv += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=DNS:{name}"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)


@contextmanager
def tls_front(backend, folder, *, authority, needs_client_certificate):
    """It has the certificate `SERVER_NAME`. Yields its address, and a set that gains each client's name."""
    context, names = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), set()
    context.load_cert_chain(folder / f"{SERVER_NAME}.pem", folder / f"{SERVER_NAME}.key")
    context.load_verify_locations(folder / f"{authority}.pem")
    context.verify_mode = ssl.CERT_REQUIRED if needs_client_certificate else ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])

    async def relay(reader, writer):
        if peer := writer.get_extra_info("peercert"):
            names.add(peer["subject"][0][0][1])
        answers, requests = await asyncio.open_connection(*backend.split(":"))
        await asyncio.gather(_copy(reader, requests), _copy(answers, writer))

    async def serve():
        async with await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context) as server:
            address.set_result(f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
            await asyncio.wrap_future(stop)

    address, stop = Future(), Future()
    threading.Thread(target=lambda: asyncio.run(serve()), daemon=True).start()
    try:
        yield address.result(60), names
    finally:
        stop.set_result(None)


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()
