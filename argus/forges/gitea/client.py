"""One repository on Gitea or Forgejo."""

import json
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

from argus.core.errors import Unavailable
from argus.core.pull_request.forge import Comment, HostedRepository, Issue, IssueEvent, Job, NewPullRequest, PullRequest
from argus.forges.api import Api
from argus.forges.gitea import access, ci, edits, wire
from argus.forges.memory import Writers
from argus.forges.replies import Refused, Site
from argus.forges.results import comments_in_order, events_in_order, has_label, no_branch, not_an_issue, possible_edit

_SCOPES = "the scopes write:repository, write:issue, read:user and read:organization"
_SETTLE_SECONDS = 10


class Gitea:
    def __init__(self, url: str, path: str, token: str) -> None:
        self._url, self._path, self._root = url, path, f"/repos/{quote(path)}"
        self._home = f"{url}/{quote(path)}"
        self._api = Api(Site(f"Gitea at {url}", token, _SCOPES), f"{url}/api/v1")
        self._writers = Writers(lambda user: access.can_write(self._api, self._root, user))

    @cached_property
    def _login(self) -> str:
        return str(self._api.get("/user", "name the token's account")["login"]) if self._api.site.token else ""

    def login(self) -> str:
        return self._login

    def repository(self) -> HostedRepository:
        found = self._api.get(self._root, f"read the repository {self._path}")
        return HostedRepository(
            path=found["full_name"],
            default_branch=found["default_branch"],
            clone_url=found["clone_url"],
            can_push=found["permissions"]["push"],
            parent=(found.get("parent") or {}).get("full_name", ""),
        )

    def can_write(self, user: str) -> bool:
        return user in self._writers

    def branch_tip(self, branch: str) -> str | None:
        return self._tip(self._path, branch)

    def _tip(self, path: str, branch: str) -> str | None:
        """From git itself, because the table of branches is behind for a moment after a push."""
        root, what = f"/repos/{quote(path)}", f"read the branch {branch} of {path}"
        refs = self._api.find(f"{root}/git/refs/heads/{quote(branch)}", what)
        if refs is None:
            self._api.get(root, f"read the repository {path}")
        refs = [refs] if isinstance(refs, dict) else refs or []
        return next((ref["object"]["sha"] for ref in refs if ref["ref"] == f"refs/heads/{branch}"), None)

    def issue(self, number: int) -> Issue:
        return wire.issue(self._issue(number))

    def _issue(self, number: int) -> Any:
        found = self._api.get(f"{self._root}/issues/{number}", f"read issue {number} of {self._path}")
        if found.get("pull_request"):
            raise not_an_issue(found["html_url"])
        return found

    def labelled(self, label: str) -> list[Issue]:
        # The filter is split at commas, and a label that does not exist filters nothing.
        query = {"state": "open", "type": "issues"} | ({} if "," in label else {"labels": label})
        found = self._pages("issues", f"list the issues of {self._path}", **query)
        issues = [wire.issue(each) for each in found if has_label((one["name"] for one in each["labels"]), label)]
        return sorted(issues, key=lambda issue: issue.number)

    def issue_events(self, number: int) -> list[IssueEvent]:
        issue, page = self._issue(number), f"{self._home}/issues/{number}"
        author_writes, events = self.can_write(wire.author(issue)), self._timeline(number)
        body_edits = edits.body_edits(self._api, page, issue, author_writes)
        if body_edits is None:  # only the author and the writers can edit it
            body_edits = [] if author_writes else possible_edit(issue["created_at"], issue["updated_at"], events)
        return events_in_order([*events, *body_edits])

    def _timeline(self, number: int) -> list[IssueEvent]:
        events = []
        for entry in self._filtered(f"issues/{number}/timeline", f"read the history of {self._path}#{number}"):
            actor, at = wire.author(entry), entry["created_at"]
            if entry["type"] == "change_title":
                events.append(IssueEvent(kind="edited", actor=actor, at=at))
            elif entry["type"] == "label" and entry["body"] == "1" and entry["label"]:  # a removal has no body
                events.append(IssueEvent(kind="labelled", actor=actor, at=at, label=entry["label"]["name"]))
        return events

    def issue_comments(self, number: int) -> list[Comment]:
        found = self._pages(f"issues/{number}/comments", f"list the comments on {self._path}#{number}")
        return comments_in_order(map(wire.comment, found))

    def find_request(self, head_repository: str, branch: str) -> PullRequest | None:
        # The newest come first. `label` keeps the name of a branch that was deleted, and `ref` does not.
        for each in self._requests():
            source = (each["head"].get("repo") or {}).get("full_name", "")
            if source.lower() == head_repository.lower() and each["head"]["label"].rpartition(":")[2] == branch:
                return wire.request(each)
        return None

    def _requests(self) -> Iterator[Any]:
        what = f"list the pull requests of {self._path}"
        try:
            yield from self._pages("pulls", what, state="all")
        except Refused as refusal:
            # A repository still counts as empty for a moment after its first push.
            if refusal.status != 404 or not self._api.get(self._root, what).get("has_pull_requests"):
                raise
            raise Unavailable(f"{self._api.site.name} cannot {what} until it has taken in a push.", 2) from None

    def open_request(self, new: NewPullRequest) -> PullRequest:
        self._wait_for_branch(new.head_repository, new.branch)
        self._wait_for_branch(self._path, new.base_branch)
        is_fork = new.head_repository.lower() != self._path.lower()
        body = {
            "head": f"{new.head_repository.partition('/')[0]}:{new.branch}" if is_fork else new.branch,
            "base": new.base_branch,
            "title": f"WIP: {new.title}" if new.draft else new.title,
            "body": new.body,
        }
        return wire.request(self._api.post(f"{self._root}/pulls", f"open a pull request on {self._path}", body))

    def _wait_for_branch(self, path: str, branch: str) -> None:
        """Gitea takes in a push after git has finished. Until then, opening a request from the branch gives 404."""
        if not self._tip(path, branch):
            raise no_branch(self._api.site.name, path, branch)
        deadline = time.monotonic() + _SETTLE_SECONDS
        while not self._api.find(f"/repos/{quote(path)}/branches/{quote(branch)}", f"read the branch {branch}"):
            if time.monotonic() > deadline:
                raise Unavailable(f"{self._api.site.name} has not yet taken in the push of {branch}.", _SETTLE_SECONDS)
            time.sleep(0.2)

    def request(self, number: int) -> PullRequest:
        what = f"read pull request {number} of {self._path}"
        return wire.request(self._api.get(f"{self._root}/pulls/{number}", what))

    def request_comments(self, number: int) -> list[Comment]:
        reviews = [each for each in self._reviews(number) if each["state"] not in ("PENDING", "REQUEST_REVIEW")]
        texts = [wire.comment(review, "review") for review in reviews if review["body"].strip()]
        return comments_in_order([*self.issue_comments(number), *texts, *self._line_comments(number, reviews)])

    def _reviews(self, number: int) -> list[Any]:
        return self._filtered(f"pulls/{number}/reviews", f"list the reviews of {self._path}#{number}")

    def _line_comments(self, number: int, reviews: list[Any]) -> Iterator[Comment]:
        what = f"list the review comments on {self._path}#{number}"
        for review in (each for each in reviews if each["comments_count"]):
            found = self._api.get(f"{self._root}/pulls/{number}/reviews/{review['id']}/comments", what)
            # Only the first comment of a conversation is marked.
            resolved = {_place(each) for each in found if each.get("resolver")}
            for each in found:
                line = each["position"] or each["original_position"] or None
                yield wire.comment(each).but(
                    thread=_place(each), path=each["path"], line=line, resolved=_place(each) in resolved
                )

    def comment(self, number: int, body: str, reply_to: Comment | None = None) -> None:
        what = f"comment on {self._path}#{number}"
        # A reply is a review, and submitting one would publish any that the token's owner is still writing.
        if reply_to and reply_to.thread and not self._is_writing_a_review(number):
            review = {"event": "COMMENT", "comments": [json.loads(reply_to.thread) | {"body": body}]}
            self._api.post(f"{self._root}/pulls/{number}/reviews", what, review)
        else:
            self._api.post(f"{self._root}/issues/{number}/comments", what, {"body": body})

    def _is_writing_a_review(self, number: int) -> bool:
        return any(each["state"] == "PENDING" and wire.author(each) == self.login() for each in self._reviews(number))

    def jobs(self, commit: str) -> list[Job]:
        try:
            return ci.jobs(self._api, self._root, self._url, commit)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            self.repository()
            return []  # the commit has not arrived

    def log(self, job: Job) -> str:
        return ci.log(self._api, self._root, self._home, job) if job.log else ""

    def git_login(self) -> tuple[str, str]:
        return "oauth2", self._api.site.token

    def _pages(self, path: str, what: str, **query: str) -> Iterator[Any]:
        return wire.pages(self._api, f"{self._root}/{path}", what, **query)

    def _filtered(self, path: str, what: str) -> list[Any]:
        """Hidden items are dropped after paging, so any page can be empty. With no page, some servers send them all."""
        items = [*(self._api.get(f"{self._root}/{path}", what) or ()), *self._pages(path, what)]
        return list({item["id"]: item for item in items}.values())


def _place(comment: Any) -> str:
    """Comments on the same side of the same line are one conversation."""
    return json.dumps(
        {"path": comment["path"], "new_position": comment["position"], "old_position": comment["original_position"]}
    )
