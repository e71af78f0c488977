"""A user's repository on a real Gitea, with a home that knows that forge and a model that does what it is told."""

import base64
import time
from contextlib import suppress

from argus import InputError
from support.campaigns import TIMEOUT_SECONDS, job
from support.home import IS_FIXED, IS_INTACT, eventually
from support.repo import Repo

FIX = job("sed -i 's,(len(xs) + 1),len(xs),' stats.py")


class Hosted:
    def __init__(self, home, gitea, repo, model, url=None, patience_seconds=TIMEOUT_SECONDS):
        self.home, self.gitea, self.repo, self.model = home, gitea, repo, model
        self.path, self._patience_seconds = gitea.host(repo), patience_seconds
        repo.git("config", "user.name", "Some User")
        repo.git("config", "user.email", "user@example.com")
        home.configure(forges=[{"url": url or gitea.url, "kind": "gitea", "token_env": "GITEA_TOKEN", "poll": "1s"}])

    def api(self, path, body=None, user="owner", method=None):
        return self.gitea(f"/repos/{self.path}/{path}".rstrip("/"), body, user, method)

    def issue(self, body=FIX, more="", user="stranger"):
        return self.api("issues", {"title": "mean() is too small", "body": f"```\n{body}\n```\n{more}"}, user)

    def launch(self, intent=FIX, **options):
        usual = {"model": "openai-chat:scripted", "base_url": self.model.url, "verify": [IS_FIXED, IS_INTACT]}
        return self.home.start(intent, repo=self.repo.path, **{**usual, "pr": True, "max_attempts": 1, **options}).id

    def run(self, intent=FIX, **options):
        return self.home.settled(self.launch(intent, **options))

    def when(self, mission, condition):
        try:
            return eventually(lambda: condition(view := self.home.mission(mission)) and view, self._patience_seconds)
        except AssertionError:
            raise AssertionError("\n".join(line.text for line in self.home.log(mission))) from None

    def wait(self, mission):
        return self.when(mission, lambda view: view.waits).waits[0]

    def say(self, view, body, user="writer"):
        self.api(f"issues/{view.pull_request.number}/comments", {"body": body}, user)

    def review(self, view, *line_comments, body=""):
        comments = [{"path": "stats.py", "new_position": line, "body": text} for line, text in line_comments]
        review = {"event": "COMMENT", "body": body, "comments": comments}
        self.api(f"pulls/{view.pull_request.number}/reviews", review, "writer")

    def replies(self, view, at_least=0):
        """Argus's, in the conversation and on lines."""

        def posted():
            number = view.pull_request.number
            comments = self.api(f"issues/{number}/comments?limit=50")
            for review in self.api(f"pulls/{number}/reviews?limit=50"):
                comments += self.api(f"pulls/{number}/reviews/{review['id']}/comments")
            return [each for each in comments if each["body"].startswith("<!-- argus")]

        self.when(view.id, lambda _: len(posted()) >= at_least or time.sleep(0.5))
        return posted()

    def head(self, branch):
        return self.api(f"branches/{branch}")["commit"]["id"]

    def file(self, branch, path):
        return base64.b64decode(self.api(f"contents/{path}?ref={branch}")["content"]).decode()

    def commit_elsewhere(self, branch, files):
        """As a maintainer does from a clone of their own."""
        clone = Repo(self.repo.path.parent / "elsewhere")
        url = f"{self.gitea.url}/{self.path}.git"
        clone.git("fetch", "-q", url, branch)
        clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
        clone.commit(files)
        self.gitea.push(clone, url, f"HEAD:refs/heads/{branch}", user="writer")
        return clone.git("rev-parse", "HEAD").decode().strip()

    def merge(self, view):
        def merged():
            with suppress(AssertionError):  # Gitea refuses until it has tried the latest push for conflicts
                self.api(f"pulls/{view.pull_request.number}/merge", {"Do": "merge"})
                return True

        eventually(merged)

    def close(self):
        for view in self.home.missions():
            if view.repo == str(self.repo.path) and (view.pull_request_note or not view.ended_at):
                with suppress(InputError):  # it is over
                    self.home.cancel(view.id)
