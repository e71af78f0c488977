"""A GitLab on loopback. The project is in a subgroup, and `writer` is a member only of the group above."""

from types import SimpleNamespace as Record

from support.forges import gitlab_schema
from support.forges.loopback import Loopback, route
from support.forges.server import Answer

PROJECT = "/projects/{id}"
ISSUE, REQUEST = PROJECT + "/issues/{issue_iid}", PROJECT + "/merge_requests/{merge_request_iid}"
LEVELS = {"admin": 50, "write": 30, "read": 20}
USERS = ["owner", "writer", "stranger"]
NOTES = {
    "title": '<p>changed title from <code class="idiff">a</code> to <code class="idiff">b</code></p>',
    "body": "changed the description",
    "ticked": "marked the checklist item **tested** as completed",
    "close": "closed",
}


def user(name):
    return {"username": name}


class GitLab(Loopback):
    kind, path, prefix = "gitlab", "group/subgroup/project", "/api/v4"

    def __init__(self):
        super().__init__()
        self.pipelines, self.merges, self.has_ci = [], {}, True

    def id_of(self, path):
        return list(self.branches).index(path) + 1

    def pipeline(self, commit, ref="main", status="running", project=None, request=None, source="push"):
        fields = {"project": self.id_of(project or self.path), "source": source, "jobs": [], "triggers": []}
        self.pipelines.append(self.record(commit=commit, ref=ref, status=status, **fields))
        if request:
            self.pulls[request].pipeline = self.pipelines[-1]
        return self.pipelines[-1]

    def job(self, pipeline, name, status, log=None, allow_failure=False, child=None):
        job = self.record(name=name, status=status, log=log, allow_failure=allow_failure, child=child)
        (pipeline.triggers if child else pipeline.jobs).append(job)

    def merge_commit(self, commit):
        self.merges[merge := self._sha("merge", commit)] = [self.branches[self.path]["main"], commit]
        return merge

    def fail_job(self, log):
        self.job(self.pipeline(commit := self.push("with-ci")), "test", "failed", log)
        return commit

    def handle(self, handler, request, parameters):
        if project := parameters.pop("id", None):
            request.project = list(self.branches)[int(project) - 1] if project.isdecimal() else project
            self.check_repository(request, request.project)
        private = ("/notes", "/discussions", "/members", "/resource_label_events", "/statuses", "/user")
        if not request.user and (request.method == "POST" or any(part in request.path for part in private)):
            return Answer(401, {"message": "401 Unauthorized"})
        if (request.method == "POST" and self.archived) or ("/pipelines" in request.path and not self.has_ci):
            return Answer(403, {"message": "403 Forbidden"})
        answer = handler(request, *parameters.values())
        answer = answer if isinstance(answer, Answer) else Answer(201 if request.method == "POST" else 200, answer)
        gitlab_schema.check(handler.route, request, answer)
        return answer

    @route("GET", "/user")
    def get_user(self, request):
        return user(request.user)

    @route("GET", "/users")
    def get_users(self, request):
        return [user(name) | {"id": at} for at, name in enumerate(USERS) if name == request.query["username"]]

    @route("GET", PROJECT)
    def get_project(self, request):
        path, is_fork = request.project, request.project != self.path
        direct = {"access_level": 50} if request.user == (path.partition("/")[0] if is_fork else "owner") else None
        found = {
            "id": self.id_of(path),
            "path_with_namespace": path,
            "default_branch": "main",
            "http_url_to_repo": f"{self.url}/{path}.git",
            "namespace": {"kind": "user" if is_fork else "group", "path": path.split("/")[-2]},
        }
        found |= {"permissions": {"project_access": direct, "group_access": None}} if request.user else {}
        return found | ({"forked_from_project": {"path_with_namespace": self.path}} if is_fork else {})

    @route("GET", PROJECT + "/members/all/{user_id}")
    def get_member(self, request, user_id):
        members = {USERS.index(name): access for name, access in self.access.items() if request.project == self.path}
        return {"state": "active", "access_level": LEVELS[self.found(members, user_id)]}

    @route("GET", PROJECT + "/repository/branches/{branch}")
    def get_branch(self, request, branch):
        if branch not in self.branches[request.project]:
            raise Answer(404, {"message": "404 Branch Not Found"})
        return {"commit": {"id": self.branches[request.project][branch]}}

    def _issue(self, issue):
        return {
            "id": issue.id,
            "iid": issue.number,
            "web_url": f"{self.url}/{self.path}/-/issues/{issue.number}",
            "title": issue.title,
            "description": issue.body or None,
            "author": user(issue.user),
            "state": "opened" if issue.state == "open" else "closed",
            "labels": issue.labels,
        }

    def _sorted(self, request, items):
        return items if request.query.get("sort") == "asc" else items[::-1]

    @route("GET", PROJECT + "/issues")
    def get_issues(self, request):
        wanted = set(filter(None, request.query.get("labels", "").split(",")))
        found = [self._issue(each) for each in self.issues.values() if wanted <= set(each.labels)]
        return self.page(request, self._sorted(request, [it for it in found if it["state"] == request.query["state"]]))

    @route("GET", ISSUE)
    def get_issue(self, request, number):
        return self._issue(self.found(self.issues, number))

    @route("GET", ISSUE + "/resource_label_events")
    def get_label_events(self, request, number):
        events = [
            {"id": each.id, "user": user(each.user), "created_at": each.at, "label": {"name": each.label}}
            | {"action": "add" if each.kind == "label" else "remove"}
            for each in self.found(self.issues, number).events
            if each.label
        ]
        return self.page(request, events)

    def _note(self, note, system=False):
        flags = {"system": system, "internal": getattr(note, "internal", False)}
        return {"id": note.id, "body": note.body, "author": user(note.user), "created_at": note.at} | flags

    @route("GET", ISSUE + "/notes")
    def get_notes(self, request, number):
        issue = self.found(self.issues, number)
        own = [self._note(Record(**vars(it), body=NOTES[it.kind]), True) for it in issue.events if it.kind in NOTES]
        notes = self._sorted(request, sorted([*own, *map(self._note, issue.comments)], key=lambda note: note["id"]))
        # What the account may not read is dropped after paging.
        return self.page(request, notes, shown=lambda note: not note["internal"] or request.user in self.access)

    def _request(self, pull):
        return {
            "id": pull.id,
            "iid": pull.number,
            "web_url": f"{self.url}/{self.path}/-/merge_requests/{pull.number}",
            "state": "opened" if pull.state == "open" else pull.state,
            "draft": pull.title.startswith("Draft:"),
            "sha": pull.head,
            "source_project_id": self.id_of(pull.source),
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "has_conflicts": pull.conflicts,
        }

    @route("GET", PROJECT + "/merge_requests")
    def get_requests(self, request):
        found = [self._request(each) for each in self.pulls.values() if each.branch == request.query["source_branch"]]
        found = [each for each in found if request.query.get("state", "all") in ("all", each["state"])]
        return self.page(request, self._sorted(request, found))

    @route("POST", PROJECT + "/merge_requests")
    def post_request(self, request):
        sent = request.body
        assert sent.get("target_project_id", self.id_of(request.project)) == self.id_of(self.path)
        if self.open_pulls(request.project, sent["source_branch"]):
            raise Answer(409, {"message": ["Another open merge request already exists for this source branch: !1"]})
        texts = sent["source_branch"], sent["target_branch"], sent["title"], sent["description"]
        pull = self.add_pull(request.user, request.project, *texts, draft=None)
        self._obey(pull, pull.body)
        return self._request(pull)

    def _obey(self, pull, text):
        if "/merge" in map(str.rstrip, text.replace("\r", "").split("\n")):
            self.merge(pull.number)

    @route("GET", REQUEST)
    def get_request(self, request, number):
        pull = self.found(self.pulls, number)
        return self._request(pull) | {"head_pipeline": self._pipeline(getattr(pull, "pipeline", None))}

    def _threads(self, pull):
        """Each as the notes in it, by the id of the first. A review's text is an ordinary note."""
        reviews = [each for each in pull.reviews if each.body and not each.pending]
        threads = {pull.id: [self._note(pull, system=True) | {"body": "added 1 commit"}]}
        threads |= {each.id: [self._note(each)] for each in (*pull.comments, *reviews)}
        for each in (line for line in pull.lines if not line.review.pending):
            first = each.first or each
            place = {"position": {"new_path": "stats.py", "new_line": each.line}} if each.line else {}
            threads.setdefault(first.id, []).append(self._note(each) | place | {"resolved": first.resolved})
        return threads

    @route("GET", REQUEST + "/discussions")
    def get_discussions(self, request, number):
        threads = sorted(self._threads(self.found(self.pulls, number)).items())
        return self.page(request, [{"id": str(first), "notes": notes} for first, notes in threads])

    @route("POST", REQUEST + "/discussions/{discussion_id}/notes")
    def post_reply(self, request, number, thread):
        pull = self.found(self.pulls, number)
        self.found(self._threads(pull), thread)
        first = next((it for it in pull.lines if it.id == int(thread)), Record(id=int(thread), line=0, resolved=False))
        self._obey(pull, request.body["body"])
        return self._note(self.reply(pull, first, request.body["body"], request.user))

    @route("POST", REQUEST + "/notes")
    def post_note(self, request, number):
        self._obey(self.found(self.pulls, number), request.body["body"])
        return self._note(self.comment_on_request(int(number), request.body["body"], request.user))

    def _pipeline(self, it):
        where = it and {"project_id": it.project, "sha": it.commit, "ref": it.ref, "web_url": f"{self.url}/{it.id}"}
        return it and {"id": it.id, "status": it.status, "source": it.source} | where

    def _pipelines(self, request):
        return {each.id: each for each in self.pipelines if each.project == self.id_of(request.project)}

    @route("GET", PROJECT + "/pipelines")
    def get_pipelines(self, request):
        found = [it for it in self._pipelines(request).values() if it.source != "parent_pipeline"]
        return self.page(request, [self._pipeline(it) for it in reversed(found) if it.commit == request.query["sha"]])

    def _job(self, job):
        return {"id": job.id, "name": job.name, "status": job.status, "allow_failure": job.allow_failure}

    @route("GET", PROJECT + "/pipelines/{pipeline_id}/jobs")
    def get_jobs(self, request, pipeline):
        jobs = self.found(self._pipelines(request), pipeline).jobs
        return self.page(request, [self._job(each) | {"web_url": f"{self.url}/{each.id}"} for each in jobs])

    @route("GET", PROJECT + "/pipelines/{pipeline_id}/bridges")
    def get_triggers(self, request, pipeline):
        found = self.found(self._pipelines(request), pipeline).triggers
        return self.page(request, [self._job(it) | {"downstream_pipeline": self._pipeline(it.child)} for it in found])

    @route("GET", PROJECT + "/jobs/{job_id}/trace")
    def get_log(self, request, job_id):
        log = self.found({job.id: job for each in self._pipelines(request).values() for job in each.jobs}, job_id).log
        return Answer(200) if log is None else self.storage.redirect(log)

    @route("GET", PROJECT + "/repository/commits/{sha}")
    def get_commit(self, request, commit):
        return {"id": commit, "parent_ids": self.merges.get(commit, [])}

    @route("GET", PROJECT + "/repository/commits/{sha}/merge_requests")
    def get_requests_of(self, request, commit):
        if commit == "0" * 40:
            raise Answer(404, {"message": "404 Commit Not Found"})
        return self.page(request, [self._request(each) for each in self.pulls.values() if each.head == commit])

    @route("GET", PROJECT + "/repository/commits/{sha}/statuses")
    def get_statuses(self, request, commit):
        pipelines = [
            it for it in self._pipelines(request).values() if it.commit == commit and it.source != "parent_pipeline"
        ]
        jobs = [self._job(job) | {"pipeline_id": each.id} for each in pipelines for job in each.jobs]
        others = [
            {"id": each.id, "name": each.name, "status": each.state.replace("failure", "failed"), "pipeline_id": 1}
            | {"description": each.description, "target_url": each.link}
            for each in self.latest_statuses(commit)
        ]
        return self.page(request, [*jobs, *others])
