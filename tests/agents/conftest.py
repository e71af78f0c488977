import pytest

from support.agent_programs import USERS
from support.program_model import ProgramModel


@pytest.fixture
def server():
    server = ProgramModel()
    yield server
    server.close()


@pytest.fixture(params=USERS, ids=lambda user: user.name)
def user(request, tmp_path_factory, server):
    """Its path is short, because a socket's must be."""
    return request.param(tmp_path_factory.mktemp("u"), server)
