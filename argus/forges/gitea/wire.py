"""Gitea's lists and JSON, in Argus's terms."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from argus.core.pull_request.forge import Comment, Issue, PullRequest
from argus.forges.api import Api


def pages(api: Api, path: str, what: str, key: str = "", **query: str | int) -> Iterator[Any]:
    """Reads until nothing is new: the server sets the size of a page, some lists miscount, and some come whole."""
    seen: set[int] = set()
    for page in count(1):
        reply = api.get(path, what, **query, limit=50, page=page)
        new = [item for item in (reply[key] if key else reply) or () if item["id"] not in seen]
        if not new:
            return
        seen.update(item["id"] for item in new)
        yield from new


def author(item: Any) -> str:
    return str((item.get("user") or {}).get("login", ""))


def issue(item: Any) -> Issue:
    return Issue(
        number=item["number"],
        url=item["html_url"],
        title=item["title"],
        body=item["body"],
        author=author(item),
        is_open=item["state"] == "open",
    )


def comment(item: Any, kind: str = "comment") -> Comment:
    return Comment(
        id=f"{kind}-{item['id']}",
        author=author(item),
        by_bot=(item.get("user") or {}).get("id", 0) < -1,  # -1 is a deleted user, and -2 is Actions
        body=item["body"],
        url=item["html_url"],
        created_at=item.get("submitted_at") or item["created_at"],
    )


def request(item: Any) -> PullRequest:
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        state="merged" if item["merged"] else item["state"],
        draft=item.get("draft", item["title"].upper().startswith(("WIP:", "[WIP]"))),
        head=item["head"]["sha"],
        base_branch=item["base"]["ref"],
        may_conflict=item["state"] == "open" and not item["mergeable"],
    )
