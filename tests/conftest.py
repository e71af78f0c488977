import compileall
import os

import pytest
from hypothesis import settings

from support import ROOT
from support.home import KEY, TestHome
from support.model import Model
from support.provider_server import ProviderServer
from support.repo import BUGGY, IGNORED, TESTS, Repo

pytest_plugins = ["support.browser", "support.chat", "support.gitea"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """Under PYTHONDONTWRITEBYTECODE, every command and worker that a test starts would compile Argus again."""
    if not hasattr(session.config, "workerinput"):
        for package in ("argus", "activities", "temporal", "verifiers", "workflows"):
            compileall.compile_dir(ROOT / package, quiet=2)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my project")
    repo.commit({"stats.py": BUGGY, "tests/test_stats.py": TESTS, ".gitignore": IGNORED})
    return repo


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    """Whoever runs the tests may have real keys and settings exported, and no test may use them."""
    for name in list(os.environ):
        if name.startswith(("ARGUS_", "TEMPORAL_", "OPENAI_", "ANTHROPIC_")) and name != "ARGUS_CONDA_CHANNEL":
            monkeypatch.delenv(name)
    for name in ("MODEL", "API_KEY", "BASE_URL", "GITHUB_TOKEN", "SERPER_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture
def own_home(tmp_path):
    """For a test that damages its home, or must start from nothing."""
    home = TestHome(tmp_path / "home")
    yield home
    home.close()


@pytest.fixture(scope="session")
def engine():
    """The address of a Docker engine that has the test images."""
    from support.engine import make_images, running

    with running() as host:
        make_images(host)
        yield host


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The variables that lead to a real S3 server."""
    from support.fleet import s3_server

    with s3_server(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def model():
    started = []

    def start(*steps, **options):
        started.append(Model(*steps, **options))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def serve():
    """Starts a loopback server that speaks one provider's API."""
    servers = []

    def start(provider):
        servers.append(ProviderServer(provider))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
