import pytest

from support.agent_programs import USERS
from support.program_model import ProgramModel


@pytest.fixture
def server():
    server = ProgramModel()
    yield server
    server.close()


@pytest.fixture(params=USERS, ids=lambda user: user.name)
def user(request, tmp_path, server):
    return request.param(tmp_path / "user", server)
