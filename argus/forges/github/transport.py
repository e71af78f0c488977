"""Requests to GitHub, through githubkit.

Its cache and retries are off: a retry could post a comment twice. Its models are not used either. They describe today's
github.com, and would reject an Enterprise Server's reply for lack of a field that Argus never reads.
"""

from typing import Any
from urllib.parse import urlsplit

import githubkit
from githubkit.exception import RequestError, RequestFailed

from argus.forges import network
from argus.forges.api import Send
from argus.forges.replies import Reply


def addresses(url: str) -> tuple[str, str]:
    """Of the REST and GraphQL APIs."""
    host = urlsplit(url).netloc.lower().removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}", f"https://api.{host}/graphql"
    return f"{url}/api/v3", f"{url}/api/graphql"


def sender(api_url: str, token: str) -> Send:
    client = githubkit.GitHub(
        token or None,
        base_url=api_url,
        timeout=network.TIMEOUT_SECONDS,
        ssl_verify=network.certificates(),
        trust_env=not network.is_loopback(api_url),
        follow_redirects=False,
        http_cache=False,
        auto_retry=False,
    )

    def send(method: str, url: str, headers: dict[str, str], body: Any) -> Reply:
        try:
            response = client.request(method, url, headers=headers, json=body)
        except RequestFailed as error:
            response = error.response
        except RequestError as error:
            raise network.Unreachable(str(error.exc) or type(error.exc).__name__) from None
        return Reply(response.status_code, response.headers, response.content)

    return send
