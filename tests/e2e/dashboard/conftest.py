import pytest

from support.dashboard import serving


@pytest.fixture(scope="session")
def dashboard(shared_home):
    with serving(shared_home.path) as dashboard:
        yield dashboard
