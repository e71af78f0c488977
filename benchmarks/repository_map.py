"""How often the files that a commit changed lead the map that is made from its subject, beside Aider's map.

Usage: repository_map.py REPOSITORY:COMMIT...
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from peer import SCRIPTS, Peer, bare_env

from argus.activities.mission import repository_map
from argus.activities.workspace.snapshots import Snapshots
from argus.system.git import Git

AIDER = Peer("aider-chat==0.86.*", "aider_map.py", [])
PLACES = (1, 3, 10)


def ours(git: Git, intent: str) -> list[str]:
    terms = repository_map.terms_of(intent)
    texts = dict(Snapshots(git, git.cwd).texts("HEAD", repository_map.named_first(terms)))
    return [line.partition(": ")[0] for line in repository_map.ranked(texts, terms, max(PLACES))]


def aiders(git: Git, intent: str) -> list[str]:
    command = [AIDER.installed() / "python", SCRIPTS / AIDER.script]
    printed = subprocess.check_output(command, input=intent, cwd=git.cwd, env=bare_env(str(git.cwd)), text=True)
    return list(json.loads(printed.splitlines()[-1]))


def main() -> None:
    files, found = 0, Counter[tuple[str, int]]()
    for repository, _, commit in (each.rpartition(":") for each in sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            git = Git.unconfigured(Path(folder))
            git.run("clone", "--quiet", "--shared", "--no-checkout", str(Path(repository).absolute()), ".")
            git.run("checkout", "--quiet", f"{commit}^")
            changed = set(git.records("diff", "-z", "--name-only", "--diff-filter=MD", "HEAD", commit))
            intent, files = git.text("log", "-1", "--format=%s", commit), files + len(changed)
            for name, ranking in (("Argus", ours(git, intent)), ("Aider", aiders(git, intent))):
                found.update({(name, most): len(changed.intersection(ranking[:most])) for most in PLACES})
    print(f"{len(sys.argv) - 1} commits changed {files} files.")
    print(f"| Among the first | {' | '.join(map(str, PLACES))} |")
    for name in ("Argus", "Aider"):
        print(f"| {name} | {' | '.join(f'{found[name, most]} ({found[name, most] / files:.0%})' for most in PLACES)} |")


if __name__ == "__main__":
    main()
