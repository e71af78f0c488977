"""Commit statuses on Gitea, and the logs of those that its Actions report."""

import re
from typing import Any
from urllib.parse import urljoin

from argus.core.pull_request.forge import Job
from argus.forges.api import Api
from argus.forges.gitea import wire
from argus.forges.results import one_job_per_name

_ACTIONS_PAGE = re.compile(r"/actions/runs/(\d+)/jobs/\d+$")
_EVENT = re.compile(r" \(\w+\)$")
_STATES = {"pending": "pending", "error": "failed", "failure": "failed"}


def jobs(api: Api, root: str, url: str, commit: str) -> list[Job]:
    statuses = wire.pages(api, f"{root}/commits/{commit}/status", f"list the statuses of {commit}", "statuses")
    return one_job_per_name(_job(status, url, commit) for status in sorted(statuses, key=lambda each: each["id"]))


def _job(status: Any, url: str, commit: str) -> Job:
    target = status["target_url"]
    page = _ACTIONS_PAGE.search(target) if target.startswith(("/", f"{url}/")) else None
    return Job(
        name=_EVENT.sub("", status["context"]) if page else status["context"],
        state=_STATES.get(status["status"], "passed"),
        description=status["description"],
        url=urljoin(url, target) if target.startswith("/") else target,
        log=f"{commit} {page[0]}" if page else "",
    )


def log(api: Api, root: str, home: str, job: Job) -> str:
    """A status links to a page, whose numbers need not be the API's, and only the owner may list the runs.

    Failing that there is the page's own download, which takes no token, and so serves only a public repository.
    """
    what = f"read the log of {job.name}"
    commit, _, page = job.log.partition(" ")
    run_page = page.rpartition("/jobs/")[0]
    listed = api.find(f"{root}/actions/runs", what, (403, 404), head_sha=commit, limit=50) or {}
    ids = (run["id"] for run in listed.get("workflow_runs") or () if run.get("html_url", "").endswith(run_page))
    path = f"{root}/actions/runs/{next(ids, run_page.rpartition('/')[2])}/jobs"
    if "jobs" in (api.find(path, what, (403, 404)) or ()):
        for each in wire.pages(api, path, what, "jobs"):
            if each["html_url"].endswith(page) and each["head_sha"] == commit:
                return api.log(f"{root}/actions/jobs/{each['id']}/logs", what)
    return api.log(f"{home}{page}/logs", what)
