"""A GitHub Enterprise Server on loopback. The user `actions` stands for a job's own token."""

from support.forges import github_schema
from support.forges.loopback import Loopback, route
from support.forges.server import Answer

REPO = "/repos/{owner}/{repo}"
NOT_FOUND = 404, {"message": "Not Found"}
EVENTS = {"label": "labeled", "unlabel": "unlabeled", "title": "renamed", "close": "closed"}


def user(login):
    login = "github-actions[bot]" if login == "actions" else login
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"} if login else None


def actor(login):
    return {"__typename": user(login)["type"], "login": login.removesuffix("[bot]")} if login else None


def invalid(message):
    return Answer(422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]})


def connection(nodes, after):
    start = int(after or 0)
    more = {"hasNextPage": len(nodes) > start + 100, "endCursor": str(start + 100)}
    return {"pageInfo": more, "nodes": nodes[start : start + 100]}


class GitHub(Loopback):
    kind, path, prefix = "github", "owner/project", "/api/v3"

    def __init__(self):
        super().__init__()
        self.access["actions"] = "write"
        self.runs, self.checks = [], []
        self.has_drafts, self.forks_take_pushes, self.forbidden = True, True, ()

    def next_number(self, records):
        return len(self.issues) + len(self.pulls) + 1

    def run(self, commit, event="push", file="ci.yml", status="completed", conclusion="success"):
        self.runs.append(self.record(commit=commit, event=event, file=file, status=status, conclusion=conclusion))
        return self.runs[-1]

    def check(self, commit, name, conclusion, run=None, log=None, status="completed", summary=None):
        fields = {"conclusion": conclusion, "status": status, "summary": summary}
        self.checks.append(self.record(commit=commit, name=name, run=run, log=log, **fields))

    def fail_job(self, log):
        self.check(commit := self.push("with-ci"), "test", "failure", self.run(commit), log)
        return commit

    def answer(self, request):
        if request.path == "/api/graphql":
            return self._graphql(request)
        return super().answer(request)

    def pattern(self, parameter):
        return "(?:heads/.+|[^/]+)" if parameter == "ref" else "[^/]+"

    def handle(self, handler, request, parameters):
        own = {name: value for name, value in parameters.items() if name not in ("owner", "repo")}
        if "repo" in parameters:
            request.repository = f"{parameters['owner']}/{parameters['repo']}"
            self.check_repository(request, request.repository)
        if any(part in request.path for part in self.forbidden):
            return Answer(403, {"message": "Resource not accessible by personal access token"})
        if request.method == "POST" and not request.user:
            return Answer(401, {"message": "Requires authentication"})
        if request.method == "POST" and self.archived:
            return Answer(403, {"message": "Repository was archived so is read-only."})
        answer = handler(request, *own.values())
        answer = answer if isinstance(answer, Answer) else Answer(201 if request.method == "POST" else 200, answer)
        github_schema.check(handler.route, parameters, request, answer)
        return answer

    @route("GET", "/user")
    def get_user(self, request):
        if request.user == "actions":
            raise Answer(403, {"message": "Resource not accessible by integration"})
        return user(request.user)

    @route("GET", "/installation/repositories")
    def get_installed(self, request):
        return self.page(request, [self._repository(self.path)], "repositories")

    def _repository(self, path):
        return {
            "id": list(self.branches).index(path),
            "full_name": path,
            "url": f"{self.url}{self.prefix}/repos/{path}",
            "owner": user(path.partition("/")[0]),
            "default_branch": "main",
            "clone_url": f"{self.url}/{path}.git",
        }

    @route("GET", REPO)
    def get_repository(self, request):
        push = request.user != "actions" and self.can_push(request.user, request.repository)
        found = self._repository(request.repository) | ({"permissions": {"push": push}} if request.user else {})
        return found if request.repository == self.path else found | {"parent": self._repository(self.path)}

    @route("GET", REPO + "/collaborators/{username}/permission")
    def get_permission(self, request, username):
        if not self.can_push(request.user, self.path):
            raise Answer(403 if request.user else 401, {"message": "Must have push access to view this."})
        if username == "nobody":
            raise Answer(*NOT_FOUND)
        return {"permission": self.access.get(username, "read")}

    @route("GET", REPO + "/git/ref/{ref}")
    def get_ref(self, request, ref):
        if not (commit := self.branches[request.repository].get(ref.removeprefix("heads/"))):
            raise Answer(*NOT_FOUND)
        return {"ref": f"refs/{ref}", "object": {"sha": commit}}

    def _issue(self, issue):
        is_pull = issue.number in self.pulls
        return {
            "id": issue.id,
            "node_id": f"I_{issue.number}",
            "number": issue.number,
            "html_url": f"{self.url}/{self.path}/{'pull' if is_pull else 'issues'}/{issue.number}",
            "repository_url": f"{self.url}{self.prefix}/repos/{getattr(issue, 'moved_to', self.path)}",
            "title": issue.title,
            "body": issue.body or None,
            "user": user(issue.user),
            "state": "open" if issue.state == "open" else "closed",
            "labels": [{"name": name} for name in issue.labels],
            "created_at": issue.at,
            "updated_at": issue.updated,
        } | ({"pull_request": {}} if is_pull else {})

    @route("GET", REPO + "/issues")
    def get_issues(self, request):
        wanted = set(filter(None, request.query.get("labels", "").split(",")))
        found = [each for _, each in sorted((self.issues | self.pulls).items()) if wanted <= set(each.labels)]
        found = [self._issue(each) for each in found if each.state == request.query["state"]]
        return self.page(request, found if request.query.get("direction") == "asc" else found[::-1])

    @route("GET", REPO + "/issues/{issue_number}")
    def get_issue(self, request, number):
        return self._issue(self.found(self.issues | self.pulls, number))

    @route("GET", REPO + "/issues/{issue_number}/events")
    def get_events(self, request, number):
        events = [
            {"id": each.id, "event": EVENTS[each.kind], "actor": user(each.user), "created_at": each.at}
            | ({"label": {"name": each.label}} if each.label else {})
            for each in self.found(self.issues, number).events
            if each.kind in EVENTS
        ]
        return self.page(request, events)

    def _comment(self, comment, time="created_at"):
        return {
            "id": comment.id,
            "node_id": f"C_{comment.id}",
            "user": user(comment.user),
            "body": comment.body,
            "html_url": f"{self.url}/{self.path}#{comment.id}",
            time: comment.at,
        }

    @route("GET", REPO + "/issues/{issue_number}/comments")
    def get_comments(self, request, number):
        return self.page(request, [self._comment(it) for it in self.found(self.issues | self.pulls, number).comments])

    @route("POST", REPO + "/issues/{issue_number}/comments")
    def post_comment(self, request, number):
        pull = self.found(self.pulls, number)
        return self._comment(self.comment_on_request(pull.number, request.body["body"], request.user))

    def _pull(self, pull, whole=True):
        label = f"{pull.source.partition('/')[0]}:{pull.branch}"
        return {
            "id": pull.id,
            "number": pull.number,
            "html_url": f"{self.url}/{self.path}/pull/{pull.number}",
            "title": pull.title,
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": pull.at if pull.state == "merged" else None,
            "draft": pull.draft,
            "head": {"label": label, "ref": pull.branch, "sha": pull.head, "repo": self._repository(pull.source)},
            "base": {"ref": pull.base},
        } | ({"mergeable": False if pull.conflicts else None} if whole else {})

    @route("GET", REPO + "/pulls")
    def get_pulls(self, request):
        found = [self._pull(each, whole=False) for each in reversed(self.pulls.values())]
        found = [each for each in found if request.query.get("state", "open") in ("all", each["state"])]
        return self.page(request, [each for each in found if each["head"]["label"] == request.query["head"]])

    @route("POST", REPO + "/pulls")
    def post_pull(self, request):
        sent, (owner, _, branch) = request.body, request.body["head"].partition(":")
        if self.open_pulls(f"{owner}/project", branch):
            raise invalid(f"A pull request already exists for {sent['head']}.")
        if sent["draft"] and not self.has_drafts:
            raise invalid("Draft pull requests are not supported in this repository.")
        if sent.get("maintainer_can_modify", True) and not self.forks_take_pushes:
            raise invalid("fork_collab Fork collab can't be granted by someone without permission")
        texts = sent["base"], sent["title"], sent["body"], sent["draft"]
        return self._pull(self.add_pull(request.user, f"{owner}/project", branch, *texts))

    @route("GET", REPO + "/pulls/{pull_number}")
    def get_pull(self, request, number):
        return self._pull(self.found(self.pulls, number))

    @route("GET", REPO + "/pulls/{pull_number}/reviews")
    def get_reviews(self, request, number):
        seen = [
            each for each in self.found(self.pulls, number).reviews if not each.pending or each.user == request.user
        ]
        state = {False: "COMMENTED", True: "PENDING"}
        return self.page(request, [self._comment(it, "submitted_at") | {"state": state[it.pending]} for it in seen])

    def _line(self, line):
        place = {"path": "stats.py", "line": line.line, "pull_request_review_id": line.review.id}
        return self._comment(line) | place | ({"in_reply_to_id": line.first.id} if line.first else {})

    @route("GET", REPO + "/pulls/{pull_number}/comments")
    def get_lines(self, request, number):
        lines = self.found(self.pulls, number).lines
        return self.page(request, [self._line(it) for it in lines if not it.review.pending or it.user == request.user])

    @route("POST", REPO + "/pulls/{pull_number}/comments/{comment_id}/replies")
    def post_reply(self, request, number, comment_id):
        pull = self.found(self.pulls, number)
        first = self.found({each.id: each for each in pull.lines if not each.first}, comment_id)
        if any(each.pending and each.user == request.user for each in pull.reviews):
            raise invalid("user_id can only have one pending review per pull request")
        return self._line(self.reply(pull, first, request.body["body"], request.user))

    @route("GET", REPO + "/commits/{ref}/status")
    def get_statuses(self, request, commit):
        statuses = [
            {"id": it.id, "context": it.name, "state": it.state, "description": it.description, "target_url": it.link}
            for it in self.latest_statuses(commit)
        ]
        return self.page(request, statuses, "statuses")

    def _job(self, job):
        return {"id": job.id, "status": job.status, "conclusion": job.conclusion, "html_url": f"{self.url}/{job.id}"}

    @route("GET", REPO + "/commits/{ref}/check-runs")
    def get_checks(self, request, commit):
        if commit == "0" * 40:
            raise Answer(422, {"message": f"No commit found for SHA: {commit}"})
        checks = [
            self._job(each)
            | {"name": each.name, "output": {"title": None, "summary": each.summary}}
            | {"check_suite": {"id": each.run.id + 5000 if each.run else 1}}
            | {"app": {"slug": "github-actions" if each.run else "other"}}
            for each in reversed(self.checks)
            if each.commit == commit
        ]
        return self.page(request, checks, "check_runs")

    @route("GET", REPO + "/actions/runs")
    def get_runs(self, request):
        runs = [
            self._job(each)
            | {"event": each.event, "check_suite_id": each.id + 5000}
            | {"path": f".github/workflows/{each.file}", "workflow_id": sum(each.file.encode())}
            for each in reversed(self.runs)
            if each.commit == request.query["head_sha"]
        ]
        return self.page(request, runs, "workflow_runs")

    @route("GET", REPO + "/actions/runs/{run_id}/jobs")
    def get_jobs(self, request, run_id):
        jobs = [self._job(it) | {"name": it.name} for it in self.checks if it.run and it.run.id == int(run_id)]
        return self.page(request, jobs, "jobs")

    @route("GET", REPO + "/actions/jobs/{job_id}/logs")
    def get_log(self, request, job_id):
        if not request.user:
            raise Answer(403, {"message": "Must have admin rights to Repository."})
        log = self.found({each.id: each for each in self.checks}, job_id).log
        return Answer(410, {"message": "Gone"}) if log is None else self.storage.redirect(log)

    def _graphql(self, request):
        if "authorization" not in request.headers:
            return Answer(401, {"message": "Requires authentication"})
        query, given = request.body["query"], request.body["variables"]
        if "userContentEdits" in query:
            return Answer(200, {"data": {"node": self._edits(self.issues[int(given["id"][2:])], given["after"])}})
        if "reviewThreads" in query:
            firsts = [each for each in self.pulls[given["number"]].lines if not each.first]
            threads = [{"isResolved": it.resolved, "comments": {"nodes": [{"id": f"C_{it.id}"}]}} for it in firsts]
            return Answer(200, {"data": {"repository": {"node": {"page": connection(threads, given["after"])}}}})
        review = next(it for pull in self.pulls.values() for it in pull.reviews if f"C_{it.id}" == given["id"])
        return Answer(200, {"data": {"node": {"authorCanPushToRepository": self.can_push(review.user, self.path)}}})

    def _edits(self, issue, after):
        edits = [each for each in reversed(issue.events) if each.kind == "body"]
        history = [{"editedAt": each.at, "editor": actor(each.user)} for each in ([*edits, issue] if edits else [])]
        last = history[0] if edits else {"editedAt": None, "editor": None}
        times = {"createdAt": issue.at, "lastEditedAt": last["editedAt"]}
        return times | {"editor": last["editor"], "page": connection(history, after)}
