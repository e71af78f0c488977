"""A commit's jobs and statuses on GitLab.

Besides the project's pipelines for the commit, a merge request has one that may run in the fork that it comes from,
or on a merge of the commit with its target.
"""

from collections.abc import Iterator
from typing import Any, Literal

from argus.core.pull_request.forge import Job
from argus.forges.api import Api
from argus.forges.replies import Refused
from argus.forges.results import one_job_per_name

_MOST_NESTING = 2  # GitLab's own limit on child pipelines
_HIDDEN = (403, 404)
_NOT_ABOUT_THE_COMMIT = ("schedule", "security_orchestration_policy")


class Pipelines:
    def __init__(self, api: Api, root: str, commit: str) -> None:
        self._api, self._root, self._commit = api, root, commit
        self._what = f"list the jobs of {commit}"

    def jobs(self) -> list[Job]:
        listed = self._list(f"{self._root}/pipelines", sha=self._commit)
        pipelines = sorted([*listed, *self._of_requests()], key=lambda each: each["id"])
        latest = {
            (each["project_id"], each["ref"]): each
            for each in pipelines
            if each.get("source") not in ("external", *_NOT_ABOUT_THE_COMMIT)
        }
        jobs = [job for pipeline in latest.values() for job in self._jobs_of(pipeline)]
        replaced = {each["id"] for each in pipelines if each.get("source") != "external"}
        replaced -= {each["id"] for each in latest.values()}
        return one_job_per_name([*jobs, *self._statuses({job.name for job in jobs}, replaced)])

    def _of_requests(self) -> Iterator[Any]:
        for each in self._list(f"{self._root}/repository/commits/{self._commit}/merge_requests"):
            if each["state"] == "opened" and each["sha"] == self._commit:
                pipeline = self._api.get(f"{self._root}/merge_requests/{each['iid']}", self._what).get("head_pipeline")
                if pipeline and self._is_of_the_commit(pipeline):
                    yield pipeline

    def _is_of_the_commit(self, pipeline: Any) -> bool:
        """For a while after a push, a request still has the pipeline of the commit before."""
        if pipeline["sha"] == self._commit:
            return True
        path = f"/projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}"
        merge = pipeline["ref"].startswith("refs/merge-requests/") and self._api.find(path, self._what, _HIDDEN)
        return bool(merge and self._commit in merge["parent_ids"])

    def _jobs_of(self, pipeline: Any, prefix: str = "", depth: int = 0) -> Iterator[Job]:
        project, path = pipeline["project_id"], f"/projects/{pipeline['project_id']}/pipelines/{pipeline['id']}"
        jobs, triggers = self._list(f"{path}/jobs"), self._list(f"{path}/bridges")
        held = pipeline["status"] == "manual"
        for job in jobs:
            yield _job(job, prefix + job["name"], held).but(log=f"{project}/jobs/{job['id']}")
        for trigger in triggers:
            yield _job(trigger, prefix + trigger["name"], held)
            child = trigger.get("downstream_pipeline")
            if child and child["project_id"] == project and depth < _MOST_NESTING and not trigger["allow_failure"]:
                yield from self._jobs_of(child, f"{prefix}{trigger['name']} / ", depth + 1)
        if not jobs and not triggers:  # its file is invalid, or its jobs are hidden from this account
            yield _job(pipeline, f"{prefix}pipeline")

    def _statuses(self, jobs: set[str], replaced: set[int]) -> list[Job]:
        """Those of other CI systems, which GitLab lists together with its own jobs."""
        found = sorted(self._list(f"{self._root}/repository/commits/{self._commit}/statuses"), key=lambda it: it["id"])
        others = (each for each in found if each["name"] not in jobs and each.get("pipeline_id") not in replaced)
        return list({each["name"]: _job(each, each["name"]) for each in others}.values())

    def _list(self, path: str, **query: str) -> list[Any]:
        """Empty where the project has CI turned off, or does not have the commit."""
        try:
            return list(self._api.pages(path, self._what, **query))
        except Refused as refusal:
            if refusal.status not in _HIDDEN:
                raise
            self._api.get(self._root, self._what)
            return []


def _job(item: Any, name: str, held: bool = False) -> Job:
    return Job(
        name=name,
        state=_state(item, held),
        description=item.get("description") or item.get("failure_reason") or item["status"],
        url=item.get("web_url") or item.get("target_url") or "",
    )


def _state(item: Any, held: bool) -> Literal["pending", "passed", "failed"]:
    """In a pipeline that is `held` by a manual job, the later ones wait for a person too."""
    if item["status"] in ("failed", "canceled"):
        return "passed" if item.get("allow_failure") else "failed"
    waits = held and item["status"] == "created"
    return "passed" if waits or item["status"] in ("success", "skipped", "manual") else "pending"
