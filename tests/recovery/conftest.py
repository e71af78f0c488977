import pytest

from recovery.staging import World


@pytest.fixture
def world(tmp_path, repo):
    world = World(tmp_path / "world", repo)
    yield world
    world.go_on()
