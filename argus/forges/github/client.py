"""One repository on GitHub."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

from argus.core.errors import InputError
from argus.core.pull_request.forge import Comment, HostedRepository, Issue, IssueEvent, Job, NewPullRequest, PullRequest
from argus.forges.api import Api
from argus.forges.github import ci, transport, wire
from argus.forges.github.graphql import GraphQL
from argus.forges.memory import Writers
from argus.forges.replies import Refused, Site
from argus.forges.results import comments_in_order, events_in_order, has_label, no_branch, not_an_issue, possible_edit

_SCOPES = (
    "the scope repo, or with permission to write contents and pull requests "
    "and to read issues, actions, checks and commit statuses"
)
_MOST_REVIEWERS = 1000


class GitHub:
    def __init__(self, url: str, path: str, token: str) -> None:
        rest, graphql = transport.addresses(url)
        self._path, self._root, self._token = path, f"/repos/{quote(path)}", token
        self._api = Api(Site(f"GitHub at {url}", token, _SCOPES), rest, transport.sender(rest, token))
        self._graphql = GraphQL(self._api, graphql)
        self._writers = Writers(self._has_write_access)
        self._review_by: dict[str, str] = {}

    @cached_property
    def _login(self) -> str:
        """An app's installation, such as a job of Actions, is refused here."""
        return wire.login(self._api.find("/user", "name the token's account", (403,))) if self._token else ""

    def login(self) -> str:
        return self._login

    def repository(self) -> HostedRepository:
        found = self._repository()
        if self._token and not self.login():
            # An installation's `permissions` are all false. Only a push can tell whether it may write.
            installed = self._api.pages("/installation/repositories", "list the token's repositories", "repositories")
            can_push = any(each["id"] == found["id"] for each in installed)
        else:
            can_push = found.get("permissions", {}).get("push", False)
        return HostedRepository(
            path=found["full_name"],
            default_branch=found["default_branch"],
            clone_url=found["clone_url"],
            can_push=can_push,
            parent=found.get("parent", {}).get("full_name", ""),
        )

    def _repository(self) -> Any:
        return self._api.get(self._root, f"read the repository {self._path}")

    def can_write(self, user: str) -> bool:
        return user in self._writers

    def _has_write_access(self, user: str) -> bool:
        """GitHub answers only to those who can push. Others can know of the owner, and of those who have reviewed."""
        path, what = f"{self._root}/collaborators/{quote(user, safe='')}/permission", f"say what access {user} has"
        if self._token and (found := self._api.find(path, what, (403, 404))):
            return found["permission"] in ("admin", "write")
        if user.lower() == self._repository()["owner"]["login"].lower():
            return True
        review = self._review_by.get(user)
        return bool(self._token and review and self._graphql.reviewer_can_push(review, what))

    def branch_tip(self, branch: str) -> str | None:
        return self._tip(self._path, branch)

    def _tip(self, path: str, branch: str) -> str | None:
        """`branches` would follow a branch that was renamed. An empty repository gives 409."""
        root, what = f"/repos/{quote(path)}", f"read the branch {branch} of {path}"
        if ref := self._api.find(f"{root}/git/ref/heads/{quote(branch)}", what, (404, 409)):
            return str(ref["object"]["sha"])
        self._api.get(root, f"read the repository {path}")
        return None

    def issue(self, number: int) -> Issue:
        return wire.issue(self._issue(number))

    def _issue(self, number: int) -> Any:
        found = self._api.get(f"{self._root}/issues/{number}", f"read issue {number} of {self._path}")
        if "pull_request" in found:
            raise not_an_issue(found["html_url"])
        # A redirect leads to a repository that was renamed, or to an issue that was transferred.
        home = found["repository_url"]
        if not home.lower().endswith(self._root.lower()) and home != self._repository()["url"]:
            raise InputError(f"Issue {number} of {self._path} has moved to {found['html_url']}. Give that address.")
        return found

    def labelled(self, label: str) -> list[Issue]:
        query = {"state": "open", "direction": "asc"} | ({} if "," in label else {"labels": label})
        found = self._pages("issues", f"list the issues of {self._path}", **query)
        issues = (each for each in found if "pull_request" not in each)
        return [wire.issue(each) for each in issues if has_label((one["name"] for one in each["labels"]), label)]

    def issue_events(self, number: int) -> list[IssueEvent]:
        issue, what = self._issue(number), f"read the history of {self._path}#{number}"
        events = list(filter(None, map(wire.event, self._pages(f"issues/{number}/events", what))))
        if self._token:
            return events_in_order([*events, *self._graphql.body_edits(issue["node_id"], what)])
        return events_in_order([*events, *possible_edit(issue["created_at"], issue["updated_at"], events)])

    def issue_comments(self, number: int) -> list[Comment]:
        found = self._pages(f"issues/{number}/comments", f"list the comments on {self._path}#{number}")
        return comments_in_order(map(wire.comment, found))

    def find_request(self, head_repository: str, branch: str) -> PullRequest | None:
        label, what = _label(head_repository, branch), f"list the pull requests of {self._path}"
        for each in self._pages("pulls", what, state="all", head=label, sort="created", direction="desc"):
            head = each["head"]
            # The repository is null if it was a fork that has been deleted.
            source = head["repo"]["full_name"] if head["repo"] else head_repository
            if (head["ref"], head["label"].lower(), source.lower()) == (branch, label.lower(), head_repository.lower()):
                return self.request(each["number"])
        return None

    def open_request(self, new: NewPullRequest) -> PullRequest:
        for path, branch in (new.head_repository, new.branch), (self._path, new.base_branch):
            if not self._tip(path, branch):
                raise no_branch(self._api.site.name, path, branch)
        head = _label(new.head_repository, new.branch)
        body = {"head": head, "base": new.base_branch, "title": new.title, "body": new.body, "draft": new.draft}
        if new.head_repository.lower() != self._path.lower():
            body |= {"head_repo": new.head_repository, "maintainer_can_modify": True}
        return wire.request(self._open(body))

    def _open(self, body: dict[str, Any]) -> Any:
        """A refusal opens nothing, so it is safe to ask again without what was refused."""
        try:
            return self._api.post(f"{self._root}/pulls", f"open a pull request on {self._path}", body)
        except Refused as refusal:
            said = refusal.said.lower() if refusal.status == 422 else ""
            if body["draft"] and "draft pull requests are not supported" in said:
                return self._open(body | {"draft": False, "title": wire.DRAFT_PREFIX + body["title"]})
            if body.get("maintainer_can_modify") and "fork collab" in said:  # an organization's fork
                return self._open(body | {"maintainer_can_modify": False})
            raise

    def request(self, number: int) -> PullRequest:
        what = f"read pull request {number} of {self._path}"
        return wire.request(self._api.get(f"{self._root}/pulls/{number}", what))

    def request_comments(self, number: int) -> list[Comment]:
        what = f"list the reviews of {self._path}#{number}"
        # In this order, the review of each line comment is known.
        lines = list(self._pages(f"pulls/{number}/comments", what))
        reviews = list(self._pages(f"pulls/{number}/reviews", what))
        pending = {review["id"] for review in reviews if review["state"] == "PENDING"}
        submitted = [review for review in reviews if review["id"] not in pending]
        self._note_reviewers(submitted)
        texts = [wire.comment(review, "review") for review in submitted if (review["body"] or "").strip()]
        lines = [each for each in lines if each["pull_request_review_id"] not in pending]
        return comments_in_order([*self.issue_comments(number), *texts, *self._line_comments(number, lines, what)])

    def _note_reviewers(self, reviews: list[Any]) -> None:
        if len(self._review_by) > _MOST_REVIEWERS:
            self._review_by.clear()
        for review in reviews:
            if (user := wire.login(review["user"])) not in self._review_by:
                self._review_by[user] = review["node_id"]
                self._writers.forget(user)

    def _line_comments(self, number: int, lines: list[Any], what: str) -> list[Comment]:
        first = self._graphql.resolved_threads(self._path, number, what) if lines and self._token else set()
        resolved = {str(each["id"]) for each in lines if each["node_id"] in first}
        return [each.but(resolved=each.thread in resolved) for each in map(wire.line_comment, lines)]

    def comment(self, number: int, body: str, reply_to: Comment | None = None) -> None:
        what = f"comment on {self._path}#{number}"
        if reply_to and reply_to.thread:
            try:
                self._api.post(f"{self._root}/pulls/{number}/comments/{reply_to.thread}/replies", what, {"body": body})
                return
            except Refused as refusal:
                # The thread was deleted, or the token's owner is in the middle of a review.
                if refusal.status not in (404, 422):
                    raise
        self._api.post(f"{self._root}/issues/{number}/comments", what, {"body": body})

    def jobs(self, commit: str) -> list[Job]:
        return ci.jobs(self._api, self._root, commit)

    def log(self, job: Job) -> str:
        path = f"{self._root}/actions/jobs/{job.log}/logs"
        return self._api.log(path, f"read the log of {job.name}") if job.log else ""

    def git_login(self) -> tuple[str, str]:
        return "x-access-token", self._token

    def _pages(self, path: str, what: str, **query: str) -> Iterator[Any]:
        return self._api.pages(f"{self._root}/{path}", what, **query)


def _label(repository: str, branch: str) -> str:
    return f"{repository.partition('/')[0]}:{branch}"
