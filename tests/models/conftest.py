import pytest
from provider_server import ProviderServer
from provider_wire import WIRES


@pytest.fixture(params=WIRES)
def provider(request):
    return request.param


@pytest.fixture
def serve():
    servers = []

    def start(provider):
        servers.append(ProviderServer(provider))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(serve, provider):
    return serve(provider)
