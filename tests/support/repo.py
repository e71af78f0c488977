"""A user's repository, with a bug in it."""

import os
import subprocess

BUGGY = "def total(xs):\n    return sum(xs)\n\n\ndef mean(xs):\n    return total(xs) / (len(xs) + 1)\n"
FIXED = BUGGY.replace("(len(xs) + 1)", "len(xs)")
TESTS = (
    "from stats import mean, total\n\n\n"
    "def test_total():\n    assert total([1, 2]) == 3\n\n\n"
    "def test_mean():\n    assert mean([2, 4]) == 3\n"
)
IGNORED = "__pycache__/\n.pytest_cache/\nscratch/\n"


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, args)]
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.run(command, cwd=self.path, env=env, check=True, capture_output=True).stdout

    def put(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        for name, content in files.items():
            self.put(name, content)
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")
