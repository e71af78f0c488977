"""A forge's reply, and what one that is not a success means to the operator."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from argus.core.errors import InputError, Unavailable

_DEFAULT_WAIT_SECONDS = 60
_QUOTED_CHARACTERS = 300


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    """Their names match in any case."""
    content: bytes


class Refused(InputError):
    def __init__(self, message: str, status: int = 0, said: str = "") -> None:
        super().__init__(message)
        self.status, self.said = status, said


@dataclass(frozen=True, repr=False)
class Site:
    name: str
    """Such as `GitHub at https://github.com`."""
    token: str
    scopes: str
    """What a token needs there."""

    def without_token(self, text: str) -> str:
        return text.replace(self.token, "[token]") if self.token else text

    def error(self, reply: Reply, what: str) -> Refused | Unavailable:
        """`what` is what was being done, such as `read issue 3 of owner/name`."""
        said = " ".join(self.without_token(_message(reply)).split())[:_QUOTED_CHARACTERS].rstrip(".")
        answer = f"{reply.status}: {said}" if said else str(reply.status)
        if _is_rate_limit(reply, said):
            return self.rate_limit(reply, what)
        if reply.status >= 500 or reply.status == 408:
            message = f"{self.name} failed to {what} ({answer}). Try again later."
            return Unavailable(message, _retry_after(reply) or 0)
        return Refused(f"{self.name} refused to {what} ({answer}). {self._remedy(reply, said)}", reply.status, said)

    def rate_limit(self, reply: Reply, what: str) -> Unavailable:
        seconds = max(1, _retry_after(reply) or _until_reset(reply) or _DEFAULT_WAIT_SECONDS)
        remedy = f"Try again in {seconds:.0f} s" + ("." if self.token else ", or give Argus a token.")
        return Unavailable(f"{self.name} will not {what} now: its rate limit is reached. {remedy}", seconds)

    def _remedy(self, reply: Reply, said: str) -> str:
        if "archived" in said.lower():
            return "The repository is archived. Unarchive it, or use another."
        if reply.status in (401, 403) and not self.token:
            return f"That needs a token. Give Argus one with {self.scopes}."
        if reply.status == 401:
            return f"The token was refused: it is wrong, expired or revoked. Make a new one with {self.scopes}."
        if reply.status == 403 and "x-github-sso" in reply.headers:
            return "Authorize the token for the organization's single sign-on."
        if reply.status == 403:
            return (
                f"The token needs {self.scopes}, and its account needs access to the repository, "
                "which must not be archived."
            )
        if reply.status in (404, 410):
            access = "that the token's account can see it" if self.token else "give Argus a token if it is private"
            return f"It does not exist, or is hidden. Check the address, and {access}."
        if reply.status < 400:
            return "It points to another address. If the forge or the repository has moved, give Argus the new one."
        return "Put that right on the forge, and try again."


def _message(reply: Reply) -> str:
    try:
        body = json.loads(reply.content)
    except ValueError:
        return "" if b"<" in reply.content else reply.content.decode(errors="replace")
    if not isinstance(body, dict):
        return ""
    parts = (_text(body.get(key)) for key in ("message", "errors", "error", "error_description"))
    return ": ".join(dict.fromkeys(filter(None, parts)))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return _text(value.get("message")) or ", ".join(f"{key} {_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return str(value or "")


def _is_rate_limit(reply: Reply, said: str) -> bool:
    signs = "retry-after" in reply.headers or reply.headers.get("x-ratelimit-remaining") == "0"
    # GitHub's limit on how fast content is made comes as a 422.
    too_fast = reply.status == 422 and "submitted too quickly" in said
    return reply.status == 429 or too_fast or (reply.status == 403 and (signs or "rate limit" in said.lower()))


def _retry_after(reply: Reply) -> float | None:
    given = reply.headers.get("retry-after", "")
    if given.isdecimal():
        return float(given)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(given).timestamp() - _now(reply))
    return None


def _until_reset(reply: Reply) -> float | None:
    for prefix in "x-ratelimit", "ratelimit":
        reset = reply.headers.get(f"{prefix}-reset", "")
        if reply.headers.get(f"{prefix}-remaining") == "0" and reset.isdecimal():
            return int(reset) - _now(reply) + 1
    return None


def _now(reply: Reply) -> float:
    """By the forge's clock, which this machine's may not match."""
    with suppress(ValueError):
        return parsedate_to_datetime(reply.headers.get("date", "")).timestamp()
    return time.time()
