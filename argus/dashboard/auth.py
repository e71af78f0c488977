"""Authentication. Whoever has the token is the operator.

A browser sends a cookie to every port of a host, so any other server on loopback may learn ours. The cookie is
therefore a second secret, and can only read. A change needs the token itself, which the page's script keeps in
storage that belongs to this port alone.
"""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import quote

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_READS = ("GET", "HEAD")
_SIGN_IN = "Open the URL that `argus ui` printed. It is a new one each time that the dashboard starts."


class TokenAuth:
    def __init__(self, port: int) -> None:
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._cookie = f"argus-{port}"
        self._token, self._cookie_secret = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._ticket: str | None = None

    @property
    def url(self) -> str:
        return f"http://{self._hosts[0]}/?token={self._token}"

    def single_use_url(self) -> str:
        """For a browser's command line, which every user of the machine can read."""
        self._ticket = secrets.token_urlsafe(32)
        return f"http://{self._hosts[0]}/?token={self._ticket}"

    async def guard(self, request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        """Raises `HTTPException` for anyone but the operator."""
        self._check_source(request)
        reads = request.method in _READS
        if reads and "token" in request.query_params:
            return self._sign_in(request)
        has_token = _same(request.headers.get("authorization"), f"Bearer {self._token}")
        has_cookie = _same(request.cookies.get(self._cookie), self._cookie_secret)
        if has_token or (reads and (has_cookie or request.scope["path"].startswith("/static/"))):
            return await serve(request)
        raise (
            HTTPException(403, f"A change needs the token. {_SIGN_IN}") if has_cookie else HTTPException(401, _SIGN_IN)
        )

    def _check_source(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            raise HTTPException(403, f"The dashboard answers only as {' or '.join(self._hosts)}.")
        foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        followed_a_link = request.method in _READS and headers.get("sec-fetch-dest") == "document"
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and not followed_a_link):
            raise HTTPException(403, "The dashboard answers no other site's pages.")

    def _sign_in(self, request: Request) -> Response:
        """The token goes on in the fragment, which no server is sent, and the script takes it from there."""
        offered = request.query_params["token"]
        if self._ticket and _same(offered, self._ticket):
            self._ticket = None
        elif not _same(offered, self._token):
            raise HTTPException(401, _SIGN_IN)
        path, query = quote(request.scope["path"].lstrip("/")), request.url.remove_query_params("token").query
        response = RedirectResponse(f"/{path}{'?' * bool(query)}{query}#token={self._token}", 303)
        # Strict would withhold it from this very redirect when the URL was clicked in another page.
        response.set_cookie(self._cookie, self._cookie_secret, httponly=True, samesite="lax")
        return response


def _same(offered: str | None, secret: str) -> bool:
    return secrets.compare_digest((offered or "").encode(errors="replace"), secret.encode())
