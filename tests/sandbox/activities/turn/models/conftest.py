import pytest

from support.provider_wire import WIRES


@pytest.fixture(params=WIRES)
def provider(request):
    return request.param


@pytest.fixture
def server(serve, provider):
    return serve(provider)
