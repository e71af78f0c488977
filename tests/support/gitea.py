"""A real Gitea on loopback, with the users `owner`, `writer` and `stranger`. None of them is a site administrator."""

import os
import pwd
import subprocess
import uuid

import httpx2
import pytest

from support import need
from support.fleet import free_ports, listening, started
from support.home import eventually

USERS = ("owner", "writer", "stranger")
PASSWORD = "not-a-secret-1"
SETTINGS = """\
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 20
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, url):
        self.url = url
        self._http = httpx2.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60)
        self._tokens = {}

    def __call__(self, path, body=None, user="owner", method=None):
        """The API's reply. It is a POST if there is a body, and else a GET."""
        method = method or ("GET" if body is None else "POST")
        reply = self._http.request(method, path, json=body, auth=(user, PASSWORD))
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def token(self, user="owner", scopes=("all",)):
        if (user, scopes) not in self._tokens:
            made = self(f"/users/{user}/tokens", {"name": uuid.uuid4().hex, "scopes": scopes}, user)
            self._tokens[user, scopes] = made["sha1"]
        return self._tokens[user, scopes]

    def host(self, repo, **options):
        """Makes a repository of `owner`'s, to which `writer` may push, as `origin` of `repo`. Returns `owner/NAME`."""
        path = self("/user/repos", {"name": f"project-{uuid.uuid4().hex[:8]}", **options})["full_name"]
        self(f"/repos/{path}/collaborators/writer", {"permission": "write"}, method="PUT")
        repo.git("remote", "add", "origin", f"{self.url}/{path}.git")
        self.push(repo, "--set-upstream", "origin", "main")
        eventually(lambda: not self(f"/repos/{path}")["empty"])
        return path

    def push(self, repo, *arguments, user="owner"):
        """`git push ARGUMENTS` as that user. No login stays behind in the repository."""
        login = f"http.extraHeader=Authorization: token {self.token(user)}"
        repo.git("-c", login, "-c", "http.proxy=", "push", "--quiet", *arguments)

    def as_runner(self, call, body, runner=None):
        """What a runner of Actions would ask or report."""
        login = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]} if runner else {}
        reply = self._http.post(f"{self.url}/api/actions/runner.v1.RunnerService/{call}", json=body, headers=login)
        assert reply.is_success, f"{call}: {reply.status_code} {reply.text}"
        return reply.json()

    def close(self):
        self._http.close()


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    folder, [port] = tmp_path_factory.mktemp("gitea"), free_ports(1)
    (settings := folder / "app.ini").write_text(SETTINGS.format(port=port, user=pwd.getpwuid(os.getuid()).pw_name))
    program = [need("gitea"), "--work-path", folder, "--config", settings]
    subprocess.run([*program, "migrate"], check=True, capture_output=True)
    for name in USERS:
        user = ["--username", name, "--password", PASSWORD, "--email", f"{name}@example.com"]
        create = [*program, "admin", "user", "create", *user, "--must-change-password=false"]
        subprocess.run(create, check=True, capture_output=True)
    with started([*program, "web"], folder):
        eventually(lambda: listening(port))
        server = Gitea(f"http://127.0.0.1:{port}")
        yield server
        server.close()
