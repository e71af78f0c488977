"""GitLab's JSON, in Argus's terms."""

import re
from typing import Any

from argus.core.pull_request.forge import Comment, Issue, PullRequest

_BOT = re.compile(r"(project|group)_\d+_bot|service_account_")
# An edit that also ticks a box leaves only a note about the box.
_EDIT = re.compile(r"(<\w+>)*(changed (the )?(title|description)|marked the (checklist item|task))")
_QUICK_ACTION = re.compile(r"^([^\S\n]*)(?=/\w+(\s|$))", re.MULTILINE)
_STATES = {"merged": "merged", "closed": "closed"}


def login(user: Any) -> str:
    return str(user["username"]) if user else ""


def as_text(markdown: str) -> str:
    """GitLab runs a line such as `/merge` as a command, with the token's rights. Escaped, it looks the same."""
    return _QUICK_ACTION.sub(r"\1\\", markdown.replace("\r", ""))


def issue(item: Any) -> Issue:
    return Issue(
        number=item["iid"],
        url=item["web_url"],
        title=item["title"],
        body=item["description"] or "",
        author=login(item["author"]),
        is_open=item["state"] == "opened",
    )


def is_edit(note: Any) -> bool:
    return bool(note["system"] and _EDIT.match(note["body"]))


def is_comment(note: Any) -> bool:
    """An internal note is left out, because what Argus reads may end up in what it publishes."""
    return not (note["system"] or note.get("internal") or note.get("confidential"))


def comment(note: Any, page: str, thread: str = "") -> Comment:
    position = note.get("position") or {}
    return Comment(
        id=f"note-{note['id']}",
        author=login(note["author"]),
        by_bot=bool(_BOT.match(login(note["author"]))),
        body=note["body"],
        url=f"{page}#note_{note['id']}",
        created_at=note["created_at"],
        thread=thread,
        path=position.get("new_path") or position.get("old_path") or "",
        line=position.get("new_line") or position.get("old_line"),
        resolved=bool(note.get("resolved")),
    )


def request(item: Any) -> PullRequest:
    state = _STATES.get(item["state"], "open")  # it is `locked` while it is being merged
    return PullRequest(
        number=item["iid"],
        url=item["web_url"],
        state=state,
        draft=item["draft"],
        head=item["sha"] or "",
        base_branch=item["target_branch"],
        may_conflict=state == "open" and bool(item.get("has_conflicts")),
    )
