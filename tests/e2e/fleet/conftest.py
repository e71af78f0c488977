import itertools
from contextlib import ExitStack

import pytest

from support.fleet import WORKERS_KEY, Worker, temporal_server
from support.home import eventually


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with temporal_server(tmp_path_factory.mktemp("temporal")) as address:
        yield address


@pytest.fixture
def start_worker(cluster, s3, tmp_path, monkeypatch):
    """Starts workers. Whoever is made after this is a client of the same fleet, with no key of its own."""
    shared = {"TEMPORAL_ADDRESS": cluster, "TEMPORAL_NAMESPACE": "missions", "ARGUS_TASK_QUEUE": tmp_path.name}
    for name, value in {**s3, **shared, "ARGUS_STORE": f"s3://argus/{tmp_path.name}"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("OPENAI_API_KEY")
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(number, *flags, **env):
            folders = [tmp_path / f"worker-{next(numbers)}" for _ in range(number)]
            workers = [Worker(stack, folder, *flags, OPENAI_API_KEY=WORKERS_KEY, **env) for folder in folders]
            eventually(lambda: all(worker.ready for worker in workers))
            return workers

        yield start
