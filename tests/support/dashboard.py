"""The real `argus ui`, and ways to call on it."""

import json
import os
import subprocess
from contextlib import contextmanager

import httpx2
from bs4 import BeautifulSoup

from support.home import ARGUS, KEY

HOSTILE = "<img id=planted src=x onerror=alert(1)>\"'</pre></title>"


class Dashboard:
    def __init__(self, process):
        self.process = process
        self.url = json.loads(process.stdout.readline())["url"]
        self.origin, self.token = self.url.split("/?token=")
        self.port = int(self.origin.rpartition(":")[2])
        self.owner = self.visitor(authorization=f"Bearer {self.token}")

    def visitor(self, **headers):
        return httpx2.Client(base_url=self.origin, headers=headers, trust_env=False, timeout=180)

    def api(self, path, **query):
        return self.owner.get(f"/api{path}", params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.owner.post(f"/api{path}", json=body)

    def page(self, path):
        html = self.owner.get(path, follow_redirects=True).raise_for_status().text
        return BeautifulSoup(html, "html.parser", preserve_whitespace_tags={"td"})

    def wait_of(self, mission):
        (wait,) = (each for each in self.api("/waits") if each["mission"] == mission)
        return wait

    def answer(self, wait, reply, **more):
        return self.post(f"/waits/{wait['id']}/answer", **{"digest": wait["digest"], "reply": reply, **more})


@contextmanager
def serving(home):
    theirs = ("ARGUS_", "OPENAI_", "ANTHROPIC_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    env |= {"ARGUS_HOME": str(home), "OPENAI_API_KEY": KEY}
    command = [ARGUS, "ui", "--no-browser", "--json"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        try:
            yield Dashboard(process)
        finally:
            process.terminate()


def words(node):
    return " ".join(node.get_text(" ").split())
