"""What people do on the real Gitea, with the same methods as a loopback forge."""

import time
from itertools import count

from argus.core.pull_request.forge import ForgeSpec
from argus.forges import connect
from support.home import eventually


class Gitea:
    kind = "gitea"

    def __init__(self, server, repo):
        self.api, self.repo, self.url = server, repo, server.url
        self.path = server.host(repo)
        self.root, self._labels, self._pushes = f"/repos/{self.path}", {}, count()

    def token(self, user):
        return self.api.token(user) if user else ""

    def connect(self, user="writer", path=None, token=None):
        return connect(ForgeSpec(kind="gitea", url=self.url), path or self.path, token or self.token(user))

    def tick(self):
        """Its times are in whole seconds."""
        time.sleep(1.05 - time.time() % 1)

    def hide(self):
        self.api(self.root, {"private": True}, method="PATCH")

    def archive(self):
        self.api(self.root, {"archived": True}, method="PATCH")

    def grant(self, user, access):
        self.api(f"{self.root}/collaborators/{user}", {"permission": access}, method="PUT")

    def fork(self, user):
        return self.api(f"{self.root}/forks", {}, user)["full_name"]

    def push(self, branch, to=None, files=None):
        """Each commit changes the last line of `stats.py`."""
        has_branch = self.repo.git("branch", "--list", branch)
        self.repo.git("checkout", "-q", *([branch] if has_branch else ["-b", branch, "main"]))
        text = (self.repo.path / "stats.py").read_text()
        self.repo.commit(files or {"stats.py": f"{text}# {next(self._pushes)}\n"})
        path = to or self.path
        self.api.push(self.repo, f"{self.url}/{path}.git", branch, user=to.partition("/")[0] if to else "owner")
        return self.repo.git("rev-parse", "HEAD").decode().strip()

    def delete_branch(self, branch):
        self.api.push(self.repo, "origin", f":{branch}")

    def open_issue(self, title="A fault", body="", user="stranger"):
        return self.api(f"{self.root}/issues", {"title": title, "body": body}, user)["number"]

    def label(self, number, name, user="owner"):
        if name not in self._labels:
            self._labels[name] = self.api(f"{self.root}/labels", {"name": name, "color": "#ffffff"})["id"]
        self.api(f"{self.root}/issues/{number}/labels", {"labels": [self._labels[name]]}, user)

    def unlabel(self, number, name):
        self.api(f"{self.root}/issues/{number}/labels/{self._labels[name]}", method="DELETE")

    def edit(self, number, user, **changes):
        self.api(f"{self.root}/issues/{number}", changes, user, "PATCH")

    def close_issue(self, number):
        self.edit(number, "owner", state="closed")

    def comment_on_issue(self, number, body, user="owner"):
        self.api(f"{self.root}/issues/{number}/comments", {"body": body}, user)

    comment_on_request = comment_on_issue
    close_request = close_issue

    def review(self, number, body, lines=(), user="owner", pending=False):
        comments = [{"path": "stats.py", "new_position": line, "body": text} for line, text in lines]
        review = {"event": "PENDING" if pending else "COMMENT", "body": body, "comments": comments}
        self.api(f"{self.root}/pulls/{number}/reviews", review, user)

    def text_of(self, number):
        found = self.api(f"{self.root}/pulls/{number}")
        return found["title"], found["body"]

    def merge(self, number):
        eventually(lambda: self.api(f"{self.root}/pulls/{number}")["mergeable"])
        self.api(f"{self.root}/pulls/{number}/merge", {"Do": "merge"})

    def make_conflict(self, number):
        self.push("main")

    def status(self, commit, name, state, description=""):
        status = {"context": name, "state": state, "description": description}
        self.api(f"{self.root}/statuses/{commit}", status | {"target_url": f"https://ci.example/{name}"})

    def fail_job(self, log):
        """Pushes a workflow, and plays the runner of its job. Returns the commit."""
        workflow = "name: ci\non: [push]\njobs:\n  test:\n    runs-on: tests\n    steps: [{run: 'false'}]\n"
        commit = self.push("with-ci", files={".gitea/workflows/ci.yml": workflow})
        token = self.api(f"{self.root}/actions/runners/registration-token", {})["token"]
        runner = self.api.as_runner("Register", {"name": "tests", "token": token, "labels": ["tests"]})["runner"]
        task = eventually(lambda: self.api.as_runner("FetchTask", {}, runner).get("task"))["id"]
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        rows = [{"time": now, "content": line} for line in (log or "").splitlines()]
        self.api.as_runner("UpdateLog", {"taskId": task, "index": 0, "rows": rows, "noMore": True}, runner)
        self.api.as_runner("UpdateTask", {"state": {"id": task, "result": "RESULT_FAILURE", "stoppedAt": now}}, runner)
        return commit
