"""Check runs and commit statuses on GitHub.

A check run knows its job's name but not its workflow's, and GitHub keeps those of runs that a later one has replaced.
The commit's workflow runs supply both.
"""

from collections.abc import Iterator
from typing import Any, Literal

from argus.core.pull_request.forge import Job
from argus.forges.api import Api
from argus.forges.replies import Refused
from argus.forges.results import one_job_per_name

_PASSED = ("success", "neutral", "skipped", "action_required")
_STATUSES = {"success": "passed", "pending": "pending"}


def jobs(api: Api, root: str, commit: str) -> list[Job]:
    what = f"list the checks of {commit}"
    try:
        return one_job_per_name([*_checks(api, root, commit, what), *_statuses(api, root, commit, what)])
    except Refused as refusal:
        if "No commit found" not in refusal.said:
            raise
        return []


def _checks(api: Api, root: str, commit: str, what: str) -> Iterator[Job]:
    runs = _if_allowed(api.pages(f"{root}/actions/runs", what, "workflow_runs", head_sha=commit))
    latest = {(run["workflow_id"], run["event"]): run for run in sorted(runs or (), key=lambda run: run["id"])}
    listing = api.pages(f"{root}/commits/{commit}/check-runs", what, "check_runs")
    checks = list(listing) if runs is None else _if_allowed(listing)
    for run in latest.values():
        if checks is None:  # a fine-grained token cannot read the checks of a private repository
            found = list(api.pages(f"{root}/actions/runs/{run['id']}/jobs", what, "jobs"))
        else:
            found = [check for check in checks if _suite(check) == run.get("check_suite_id")]
        # `name` is the run's own, and a workflow may put anything there.
        workflow = run["path"].partition("@")[0].rpartition("/")[2]
        yield from (_job(each, f"{workflow} / {each['name']}", has_log=True) for each in _newest(found))
        if not found:  # it has not started, or its file is invalid
            yield _job(run, workflow, has_log=False)
    of_runs = {run.get("check_suite_id") for run in runs or ()}
    for check in _newest([check for check in checks or () if _suite(check) not in of_runs]):
        yield _job(check, check["name"], has_log=_app(check) == "github-actions")


def _if_allowed(items: Iterator[Any]) -> list[Any] | None:
    try:
        return list(items)
    except Refused as refusal:
        if refusal.status not in (403, 404):
            raise
        return None


def _suite(check: Any) -> int:
    return int((check.get("check_suite") or {}).get("id", 0))


def _app(check: Any) -> str:
    return str((check.get("app") or {}).get("slug", ""))


def _newest(checks: list[Any]) -> list[Any]:
    return list({(_app(each), each["name"]): each for each in sorted(checks, key=lambda each: each["id"])}.values())


def _job(item: Any, name: str, has_log: bool) -> Job:
    output = item.get("output") or {}
    said = "\n".join(filter(None, (output.get("title"), output.get("summary"))))
    return Job(
        name=name,
        state=_state(item),
        description=said or item["conclusion"] or "",
        url=item["html_url"] or "",
        log=str(item["id"]) if has_log else "",
    )


def _state(item: Any) -> Literal["pending", "passed", "failed"]:
    if item["status"] == "completed":
        return "passed" if item["conclusion"] in _PASSED else "failed"
    return "passed" if item["status"] in ("waiting", "action_required") else "pending"


def _statuses(api: Api, root: str, commit: str, what: str) -> Iterator[Job]:
    for status in api.pages(f"{root}/commits/{commit}/status", what, "statuses"):
        yield Job(
            name=status["context"],
            state=_STATUSES.get(status["state"], "failed"),
            description=status["description"] or "",
            url=status["target_url"] or "",
        )
