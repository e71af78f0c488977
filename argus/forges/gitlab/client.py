"""One project on GitLab."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

from argus.core.pull_request.forge import Comment, HostedRepository, Issue, IssueEvent, Job, NewPullRequest, PullRequest
from argus.forges.api import Api
from argus.forges.gitlab import transport, wire
from argus.forges.gitlab.ci import Pipelines
from argus.forges.memory import Writers
from argus.forges.replies import Refused, Site
from argus.forges.results import comments_in_order, events_in_order, has_label, no_branch

_DEVELOPER = 30


class GitLab:
    def __init__(self, url: str, path: str, token: str) -> None:
        self._url, self._path, self._root, self._token = url, path, _root(path), token
        site = Site(f"GitLab at {url}", token, "the scope api")
        self._api = Api(site, f"{url}/api/v4", transport.sender(url, token))
        self._writers = Writers(self._has_write_access)

    @cached_property
    def _login(self) -> str:
        return wire.login(self._api.get("/user", "name the token's account")) if self._token else ""

    def login(self) -> str:
        return self._login

    def repository(self) -> HostedRepository:
        found = self._project(self._path)
        levels = [each["access_level"] for each in (found.get("permissions") or {}).values() if each]
        return HostedRepository(
            path=found["path_with_namespace"],
            default_branch=found.get("default_branch") or "",
            clone_url=found["http_url_to_repo"],
            # `permissions` leaves out access through a group that the project is shared with.
            can_push=max(levels, default=0) >= _DEVELOPER or self.can_write(self.login()),
            parent=(found.get("forked_from_project") or {}).get("path_with_namespace", ""),
        )

    def _project(self, path: str) -> Any:
        return self._api.get(_root(path), f"read the project {path}")

    def can_write(self, user: str) -> bool:
        return user in self._writers

    def _has_write_access(self, user: str) -> bool:
        what = f"say what access {user} has"
        if self._token:
            for account in self._api.get("/users", what, username=user):
                if member := self._api.find(f"{self._root}/members/all/{account['id']}", what, (403, 404)):
                    active = member["state"] == "active" and member.get("membership_state", "active") == "active"
                    return bool(active and member["access_level"] >= _DEVELOPER)
        namespace = self._project(self._path)["namespace"]
        return bool(namespace["kind"] == "user" and namespace["path"].lower() == user.lower())

    def branch_tip(self, branch: str) -> str | None:
        return self._tip(self._path, branch)

    def _tip(self, path: str, branch: str) -> str | None:
        what = f"read the branch {branch} of {path}"
        if found := self._api.find(f"{_root(path)}/repository/branches/{quote(branch, safe='')}", what):
            return str(found["commit"]["id"])
        self._project(path)
        return None

    def issue(self, number: int) -> Issue:
        return wire.issue(self._api.get(f"{self._root}/issues/{number}", f"read issue {number} of {self._path}"))

    def labelled(self, label: str) -> list[Issue]:
        is_plain = "," not in label and label.lower() not in ("none", "any")
        query = {"state": "opened", "order_by": "created_at", "sort": "asc"} | ({"labels": label} if is_plain else {})
        found = self._pages("issues", f"list the issues of {self._path}", **query)
        return [wire.issue(each) for each in found if has_label(each["labels"], label)]

    def issue_events(self, number: int) -> list[IssueEvent]:
        what = f"read the history of {self._path}#{number}"
        labels = [
            IssueEvent(kind="labelled", actor=wire.login(each["user"]), at=each["created_at"], label=label["name"])
            for each in self._pages(f"issues/{number}/resource_label_events", what)
            if each["action"] == "add" and (label := each["label"])  # null once the label is deleted
        ]
        edits = [
            IssueEvent(kind="edited", actor=wire.login(note["author"]), at=note["created_at"])
            for note in self._notes(number, what)
            if wire.is_edit(note)
        ]
        return events_in_order([*labels, *edits])

    def issue_comments(self, number: int) -> list[Comment]:
        try:
            notes = list(self._notes(number, f"list the comments on {self._path}#{number}"))
        except Refused as refusal:
            if self._token or refusal.status != 401:
                raise
            return []  # even a public issue's notes need a token
        page = f"{self._url}/{self._path}/-/issues/{number}"
        return comments_in_order(wire.comment(note, page) for note in notes if wire.is_comment(note))

    def _notes(self, number: int, what: str) -> Iterator[Any]:
        return self._pages(f"issues/{number}/notes", what, order_by="created_at", sort="asc")

    def find_request(self, head_repository: str, branch: str) -> PullRequest | None:
        source, what = self._project(head_repository)["id"], f"list the merge requests of {self._path}"
        found = self._pages(
            "merge_requests", what, state="all", source_branch=branch, order_by="created_at", sort="desc"
        )
        return next((wire.request(each) for each in found if each["source_project_id"] == source), None)

    def open_request(self, new: NewPullRequest) -> PullRequest:
        for path, branch in (new.head_repository, new.branch), (self._path, new.base_branch):
            if not self._tip(path, branch):
                raise no_branch(self._api.site.name, path, branch)
        body = {
            "source_branch": new.branch,
            "target_branch": new.base_branch,
            "target_project_id": self._project(self._path)["id"],
            "title": f"Draft: {new.title}" if new.draft else new.title,
            "description": wire.as_text(new.body),
        }
        if new.head_repository.lower() != self._path.lower():
            body["allow_collaboration"] = True
        # By its id, because a POST to a project's former path is refused.
        path = f"/projects/{self._project(new.head_repository)['id']}/merge_requests"
        return wire.request(self._api.post(path, f"open a merge request on {self._path}", body))

    def request(self, number: int) -> PullRequest:
        what = f"read merge request {number} of {self._path}"
        return wire.request(self._api.get(f"{self._root}/merge_requests/{number}", what))

    def request_comments(self, number: int) -> list[Comment]:
        page = f"{self._url}/{self._path}/-/merge_requests/{number}"
        threads = self._pages(f"merge_requests/{number}/discussions", f"list the comments on {self._path}!{number}")
        return comments_in_order(
            wire.comment(note, page, each["id"]) for each in threads for note in each["notes"] if wire.is_comment(note)
        )

    def comment(self, number: int, body: str, reply_to: Comment | None = None) -> None:
        request = f"/projects/{self._project(self._path)['id']}/merge_requests/{number}"
        what, note = f"comment on {self._path}!{number}", {"body": wire.as_text(body)}
        if reply_to and reply_to.thread:
            try:
                self._api.post(f"{request}/discussions/{reply_to.thread}/notes", what, note)
                return
            except Refused as refusal:
                if refusal.status != 404:  # the thread was deleted
                    raise
        self._api.post(f"{request}/notes", what, note)

    def jobs(self, commit: str) -> list[Job]:
        return Pipelines(self._api, self._root, commit).jobs()

    def log(self, job: Job) -> str:
        return self._api.log(f"/projects/{job.log}/trace", f"read the log of {job.name}") if job.log else ""

    def git_login(self) -> tuple[str, str]:
        return "oauth2", self._token

    def _pages(self, path: str, what: str, **query: str) -> Iterator[Any]:
        return self._api.pages(f"{self._root}/{path}", what, **query)


def _root(path: str) -> str:
    return f"/projects/{quote(path, safe='')}"
