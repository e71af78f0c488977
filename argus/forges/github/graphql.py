"""What GitHub tells only through GraphQL, which needs a token and has no conditional requests."""

import json
from collections.abc import Iterator
from typing import Any

from argus.core.pull_request.forge import IssueEvent
from argus.forges.api import Api
from argus.forges.replies import Reply

EDITS = """
query Edits($id: ID!, $after: String) {
  node(id: $id) {
    ... on Issue {
      createdAt
      lastEditedAt
      editor { __typename login }
      page: userContentEdits(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { editedAt editor { __typename login } }
      }
    }
  }
}"""
THREADS = """
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    node: pullRequest(number: $number) {
      page: reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { id } } }
      }
    }
  }
}"""
REVIEWER = """
query Reviewer($id: ID!) {
  node(id: $id) { ... on PullRequestReview { authorCanPushToRepository } }
}"""
_STATUSES = {"RATE_LIMITED": 429, "RATE_LIMIT": 429, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404}


class GraphQL:
    def __init__(self, api: Api, url: str) -> None:
        self._api, self._url = api, url

    def body_edits(self, issue_id: str, what: str) -> list[IssueEvent]:
        edits: dict[tuple[str, str], None] = {}
        for issue in self._pages(EDITS, what, id=issue_id):
            # The history starts with the text as it was first written, and keeps only so many entries.
            kept = [each for each in issue["page"]["nodes"] or () if each and each["editedAt"] != issue["createdAt"]]
            last = [{"editedAt": issue["lastEditedAt"], "editor": issue["editor"]}] if issue["lastEditedAt"] else []
            edits |= dict.fromkeys((_login(each["editor"]), each["editedAt"]) for each in (*kept, *last))
        return [IssueEvent(kind="edited", actor=actor, at=at) for actor, at in edits]

    def resolved_threads(self, path: str, number: int, what: str) -> set[str]:
        """The node id of the first comment of each."""
        owner, _, name = path.partition("/")
        pages = self._pages(THREADS, what, owner=owner, name=name, number=number)
        threads = (thread for each in pages for thread in each["page"]["nodes"] if thread and thread["isResolved"])
        return {comment["id"] for thread in threads for comment in thread["comments"]["nodes"]}

    def reviewer_can_push(self, review_id: str, what: str) -> bool:
        return bool(self._node(REVIEWER, what, {"id": review_id})["authorCanPushToRepository"])

    def _pages(self, query: str, what: str, **variables: Any) -> Iterator[Any]:
        after = None
        while True:
            node = self._node(query, what, variables | {"after": after})
            node["page"] = node["page"] or {"nodes": [], "pageInfo": {"hasNextPage": False}}
            yield node
            if not node["page"]["pageInfo"]["hasNextPage"]:
                return
            after = node["page"]["pageInfo"]["endCursor"]

    def _node(self, query: str, what: str, variables: dict[str, Any]) -> Any:
        reply = self._api.exchange("POST", self._url, what, body={"query": query, "variables": variables})
        answer = self._api.parse(reply, what)
        if errors := answer.get("errors"):
            status = _STATUSES.get(errors[0].get("type"), 502)
            raise self._api.site.error(Reply(status, reply.headers, json.dumps({"errors": errors}).encode()), what)
        return answer["data"].get("repository", answer["data"])["node"]


def _login(actor: Any) -> str:
    """As the REST API spells it. Without the suffix, an app could pass for the user of the same name."""
    if not actor:
        return ""
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])
