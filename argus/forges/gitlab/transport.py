"""Requests to GitLab, through python-gitlab."""

import os
from typing import Any

import gitlab
import requests

from argus.forges import network
from argus.forges.api import Send
from argus.forges.replies import Reply


class _NotASuccess(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def _stop_unless_success(response: requests.Response, **_: Any) -> None:
    """Before python-gitlab can follow a redirect, sleep and retry, or raise an error that has lost the headers."""
    if response.status_code >= 300:
        raise _NotASuccess(Reply(response.status_code, response.headers, response.content))


def sender(url: str, token: str) -> Send:
    session = requests.Session()
    session.trust_env = not network.is_loopback(url)
    session.hooks["response"].append(_stop_unless_success)
    # As a bearer token, which serves for an access token and for `glab`'s OAuth token alike.
    client = gitlab.Gitlab(
        url,
        oauth_token=token or None,
        timeout=network.TIMEOUT_SECONDS,
        ssl_verify=os.environ.get("SSL_CERT_FILE") or True,
        session=session,
    )

    def send(method: str, url: str, headers: dict[str, str], body: Any) -> Reply:
        try:
            response = client.http_request(method, url, post_data=body, extra_headers=headers, max_retries=0)
        except _NotASuccess as stopped:
            return stopped.reply
        except OSError as error:
            raise network.Unreachable(str(error)) from None
        return Reply(response.status_code, response.headers, response.content)

    return send
