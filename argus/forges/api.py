"""What the three REST APIs have in common: conditional reads, pages, redirects and errors.

A read always asks the forge, with the ETag that it last saw, so it is cheap and never stale. Redirects are followed
here and not by the libraries, because this is where it is decided which host gets the token.

Each call takes `what`, which completes "refused to ..." in an error.
"""

import json
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import urlencode, urljoin, urlsplit

from argus.core.errors import InputError, Unavailable
from argus.forges import network
from argus.forges.memory import TaggedReplies
from argus.forges.replies import Refused, Reply, Site

Send: TypeAlias = Callable[[str, str, dict[str, str], Any], Reply]
"""Sends a method, an address, headers and a JSON body, once, with the token. Raises `Unreachable`."""

LOG_BYTES = 1_000_000
PAGE_SIZE = 100
_MOST_REDIRECTS = 5


class Api:
    def __init__(self, site: Site, url: str, send: Send | None = None) -> None:
        self.site, self._url = site, url
        self._send = send or self._send_plainly
        self._tagged = TaggedReplies()

    def get(self, path: str, what: str, **query: str | int) -> Any:
        return self.parse(self._read(path, what, query), what)

    def find(self, path: str, what: str, absent: Collection[int] = (404,), **query: str | int) -> Any:
        """None if the reply has one of the statuses in `absent`."""
        try:
            return self.get(path, what, **query)
        except Refused as refusal:
            if refusal.status in absent:
                return None
            raise

    def pages(self, path: str, what: str, key: str = "", **query: str | int) -> Iterator[Any]:
        """The items of a list whose pages have `Link` headers. `key` is where a page that is an object has them."""
        seen: set[object] = set()
        page, more = 1, True
        while more:
            reply = self._read(path, what, {**query, "per_page": PAGE_SIZE, "page": page})
            items = self.parse(reply, what)[key] if key else self.parse(reply, what)
            # An item that is added meanwhile pushes another on to the next page.
            new = [item for item in items if item.get("id") is None or item["id"] not in seen]
            seen.update(item.get("id") for item in new)
            yield from new
            # A full last page keeps its ETag when another is added after it, so its links may be out of date.
            more = 'rel="next"' in reply.headers.get("link", "") or len(new) >= PAGE_SIZE
            page += 1

    def post(self, path: str, what: str, body: Any) -> Any:
        return self.parse(self.exchange("POST", path, what, body=body), what)

    def log(self, path: str, what: str) -> str:
        try:
            reply = self._follow(partial(self._send_plainly, last_bytes=LOG_BYTES), "GET", path, what, {}, None)
            if _target(reply, "GET"):
                reply = self._download(_target(reply, "GET"), what)
        except network.Unreachable as error:
            raise self._lost(error, what) from None
        is_sign_in_page = reply.status == 200 and "text/html" in reply.headers.get("content-type", "")
        if reply.status in (404, 410) or is_sign_in_page:
            return ""
        return self._checked(reply, what).content.decode(errors="ignore")

    def exchange(
        self, method: str, path: str, what: str, headers: dict[str, str] | None = None, body: Any = None
    ) -> Reply:
        try:
            return self._checked(self._follow(self._send, method, path, what, headers or {}, body), what)
        except network.Unreachable as error:
            raise self._lost(error, what) from None

    def parse(self, reply: Reply, what: str) -> Any:
        try:
            return json.loads(reply.content or b"{}")
        except ValueError:
            cause = f"{self.site.name} did not answer with JSON when asked to {what}."
            raise Refused(f"{cause} Check the forge's `url` and `kind` in the configuration.", reply.status) from None

    def _read(self, path: str, what: str, query: dict[str, str | int]) -> Reply:
        path = f"{path}?{urlencode(query)}" if query else path
        known = self._tagged.get(path)
        headers = {"Cache-Control": "no-cache"} | ({"If-None-Match": known.headers["etag"]} if known else {})
        reply = self.exchange("GET", path, what, headers)
        if known and reply.status == 304:
            return Reply(known.status, reply.headers if "link" in reply.headers else known.headers, known.content)
        if "etag" in reply.headers:
            self._tagged.keep(path, reply)
        return reply

    def _follow(self, send: Send, method: str, path: str, what: str, headers: dict[str, str], body: Any) -> Reply:
        """Stops at a redirect that leaves the forge."""
        url = path if "://" in path.partition("?")[0] else self._url + path
        for _ in range(_MOST_REDIRECTS):
            reply = send(method, url, headers, body)
            target = _target(reply, method)
            if not target or urlsplit(url := urljoin(url, target))[:2] != urlsplit(self._url)[:2]:
                return reply
        raise InputError(f"{self.site.name} keeps redirecting when asked to {what}. Check the forge's `url`.")

    def _download(self, url: str, what: str) -> Reply:
        """From the forge's storage, whose addresses are signed, and which gets no token."""
        for _ in range(_MOST_REDIRECTS):
            reply = network.send("GET", url, {}, last_bytes=LOG_BYTES)
            if not _target(reply, "GET"):
                break
            url = urljoin(url, _target(reply, "GET"))
        if reply.status not in (200, 404, 410):
            raise Unavailable(f"The storage of {self.site.name} failed to {what} ({reply.status}). Try again later.")
        return reply

    def _send_plainly(self, method: str, url: str, headers: dict[str, str], body: Any, last_bytes: int = 0) -> Reply:
        login = {"Authorization": f"Bearer {self.site.token}"} if self.site.token else {}
        return network.send(method, url, headers | login, body, last_bytes)

    def _checked(self, reply: Reply, what: str) -> Reply:
        if reply.status >= 300 and reply.status != 304:
            raise self.site.error(reply, what)
        return reply

    def _lost(self, error: network.Unreachable, what: str) -> Unavailable:
        cause = self.site.without_token(str(error))
        return Unavailable(f"{self.site.name} did not answer when asked to {what}: {cause}. Check the connection.")


def _target(reply: Reply, method: str) -> str:
    """Only 307 and 308 say that a POST was not carried out."""
    redirects = (301, 302, 303, 307, 308) if method == "GET" else (307, 308)
    return reply.headers.get("location", "") if reply.status in redirects else ""
