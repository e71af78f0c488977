"""A real MCP server that is its own OAuth server, and signs anyone in. Usage: guarded_server.py PORT LOG."""

import secrets
import sys
import time

from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.shared.auth import OAuthToken

URL, LIFE_SECONDS = f"http://127.0.0.1:{sys.argv[1]}", 3


class Issuer:
    def __init__(self):
        self.known = {}

    async def get_client(self, client_id):
        return self.known.get(client_id)

    async def register_client(self, client_info):
        self.known[client_info.client_id] = client_info

    async def authorize(self, client, params):
        given = params.model_dump(exclude={"state", "scopes"})
        code = AuthorizationCode(
            code=secrets.token_hex(), scopes=[], expires_at=time.time() + 300, client_id=client.client_id, **given
        )
        self.known[code.code] = code
        return construct_redirect_uri(str(params.redirect_uri), code=code.code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.known.get(authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return self.known.get(refresh_token)

    async def load_access_token(self, token):
        return found if isinstance(found := self.known.get(token), AccessToken) else None

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, self.known.pop(authorization_code.code), "login")

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        return self._issue(client, self.known.pop(refresh_token.token), "renewal")

    def _issue(self, client, spent, occasion):
        usual = {"client_id": client.client_id, "scopes": [], "resource": spent.resource}
        access = AccessToken(token=secrets.token_hex(), expires_at=int(time.time()) + LIFE_SECONDS, **usual)
        refresh = RefreshToken(token=secrets.token_hex(), **usual)
        self.known |= {access.token: access, refresh.token: refresh}
        with open(sys.argv[2], "a") as log:
            log.write(f"{occasion}\n")
        return OAuthToken(access_token=access.token, refresh_token=refresh.token, expires_in=LIFE_SECONDS)


registration = ClientRegistrationOptions(enabled=True)
settings = AuthSettings(issuer_url=URL, resource_server_url=f"{URL}/mcp", client_registration_options=registration)
server = MCPServer("guarded", log_level="ERROR", auth=settings, auth_server_provider=Issuer())


@server.tool()
def balance() -> str:
    """Say what is in the account."""
    return "42"


server.run("streamable-http", port=int(sys.argv[1]))
