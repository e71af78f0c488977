"""The OAuth tokens of remote MCP servers. They outlive any mission, and every process of the home shares them."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from mcp.client.oauth import AuthorizationHandler, UserAuth


def may_have_login(url: str, headers: dict[str, str]) -> bool:
    """A token is sent only over HTTPS or to this machine, and never in place of the user's own header."""
    parts = urlsplit(url)
    is_private = parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1", "::1")
    return is_private and "authorization" not in map(str.lower, headers)


def login_for(credentials: Path, url: str, handler: "AuthorizationHandler | None" = None) -> "UserAuth":
    """It renews its token by itself. With no `handler`, one that needs the user raises `AuthorizationRequiredError`."""
    from mcp.client.oauth import FileOAuthStore, OAuthApp

    store = FileOAuthStore(credentials / "oauth", encryption_key=None)
    return OAuthApp("Argus", store=store, authorization_handler=handler).auth(url, user_id="local")
