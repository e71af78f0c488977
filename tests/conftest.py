import pytest
from hypothesis import settings

from support.repo import BUGGY, IGNORED, TESTS, Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my project")
    repo.commit({"stats.py": BUGGY, "tests/test_stats.py": TESTS, ".gitignore": IGNORED})
    return repo
