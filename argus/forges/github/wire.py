"""GitHub's JSON, in Argus's terms."""

from typing import Any

from argus.core.pull_request.forge import Comment, Issue, IssueEvent, PullRequest

DRAFT_PREFIX = "[Draft] "
"""In the title, where the repository's plan has no drafts."""


def login(user: Any) -> str:
    """A deleted account is null."""
    return str(user["login"]) if user else ""


def issue(item: Any) -> Issue:
    return Issue(
        number=item["number"],
        url=item["html_url"],
        title=item["title"],
        body=item.get("body") or "",
        author=login(item["user"]),
        is_open=item["state"] == "open",
    )


def event(item: Any) -> IssueEvent | None:
    actor, at = login(item["actor"]), item["created_at"]
    if item["event"] == "labeled":
        return IssueEvent(kind="labelled", actor=actor, at=at, label=item["label"]["name"])
    return IssueEvent(kind="edited", actor=actor, at=at) if item["event"] == "renamed" else None


def comment(item: Any, kind: str = "comment") -> Comment:
    return Comment(
        id=f"{kind}-{item['id']}",
        author=login(item["user"]),
        by_bot=(item["user"] or {}).get("type") == "Bot",
        body=item.get("body") or "",
        url=item["html_url"],
        created_at=item.get("submitted_at") or item["created_at"],
    )


def line_comment(item: Any) -> Comment:
    return comment(item, "line").but(
        thread=str(item.get("in_reply_to_id") or item["id"]),
        path=item["path"],
        line=item.get("line") or item.get("original_line"),
    )


def request(item: Any) -> PullRequest:
    return PullRequest(
        number=item["number"],
        url=item["html_url"],
        state="merged" if item["merged_at"] else item["state"],
        draft=item.get("draft") or item["title"].startswith(DRAFT_PREFIX),
        head=item["head"]["sha"],
        base_branch=item["base"]["ref"],
        may_conflict=item["state"] == "open" and item["mergeable"] is False,  # null until it is worked out
    )
