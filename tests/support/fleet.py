"""A Temporal server and an S3 server that are nobody's embedded ones, and workers that share nothing else."""

import gzip
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from argus.system import programs
from argus.system.processes import BackgroundProcess
from support import need
from support.home import ARGUS, eventually

WORKERS_KEY = "sk-only-the-workers-have-this"


def free_ports(number):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(number)]


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def started(argv, folder, **env):
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "log", "ab") as log:
        process = subprocess.Popen(list(map(str, argv)), cwd=folder, env=os.environ | env, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def temporal_server(folder):
    """As it comes: no search attributes, and a day's retention. Yields its address."""
    [port] = free_ports(1)
    argv = [programs.ensure("temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    argv += ["--namespace", "missions", "--disable-config-env", "--disable-config-file"]
    argv += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    argv += ["--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000"]
    with started(argv, folder, TEMPORAL_VERSION_CHECK_DISABLED="1", HOME=str(folder)):
        eventually(lambda: listening(port))
        yield f"127.0.0.1:{port}"


@contextmanager
def s3_server(folder):
    """With a bucket `argus`. Yields the variables that lead to it."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = {
        "AWS_ACCESS_KEY_ID": "test-key",
        "AWS_SECRET_ACCESS_KEY": "test-secret-1234",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    argv = [need("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    argv += ["-master.volumeSizeLimitMB=200", "-volume.max=50", "-s3.port.iceberg=0", "-master.peers=none"]
    url = f"http://127.0.0.1:{ports['-s3.port']}"
    client = boto3.client(
        "s3",
        endpoint_url=url,
        aws_access_key_id=keys["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=keys["AWS_SECRET_ACCESS_KEY"],
        region_name="us-east-1",
        config=Config(retries={"max_attempts": 0}, proxies={}),
    )

    def ready():
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket="argus")
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket="argus", Key="ready", Body=b"x")

    with started([*argv, *(f"{name}={port}" for name, port in ports.items())], folder, **keys):
        eventually(ready, 120)
        yield {**keys, "AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "127.0.0.1"}


def stored_bytes(home):
    """All that is in a fleet's store, with the exported histories unpacked."""
    medium = home._records.store.medium
    contents = filter(None, map(medium.read, medium.keys("v1")))
    return b"".join(gzip.decompress(each) if each.startswith(b"\x1f\x8b") else each for each in contents)


class Worker:
    def __init__(self, stack, folder, *flags, **env):
        self.path = folder / "home"
        self.path.mkdir(mode=0o700, parents=True)
        (self.path / "argus_config.yaml").write_text("worker: {absence: 4s}")
        self.process = stack.enter_context(started([ARGUS, "worker", *flags], folder, ARGUS_HOME=str(self.path), **env))
        stack.callback(self.destroy)

    @property
    def ready(self):
        return any(self.path.glob("run/workers/*.json"))

    def destroy(self):
        """As if its machine had gone: the worker, its sandboxes and its disk."""
        self.process.kill()
        self.process.wait()
        for record in list(self.path.glob("missions/*/*/*/*~*/supervisor.json")):
            BackgroundProcess.model_validate_json(record.read_bytes()).stop(grace_seconds=0)
        shutil.rmtree(self.path, ignore_errors=True)
