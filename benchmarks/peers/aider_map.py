"""Aider's ranking of the files in the current folder, for the intent on standard input."""

import json
import re
import subprocess
import sys
from pathlib import Path

from aider.io import InputOutput
from aider.repomap import RepoMap

intent = sys.stdin.read()
paths = [each for each in subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0") if each]
# As Aider's chat does, take each word for an identifier, and for the name of a file.
words = set(re.split(r"\W+", intent))
stems = {word.lower() for word in words if len(word) >= 5}
named = {path for path in paths if Path(path).stem.lower() in stems or Path(path).name in intent.split()}
repo_map = RepoMap(root=str(Path.cwd()), io=InputOutput(pretty=False, yes=True))
tags = repo_map.get_ranked_tags([], [str(Path(each).absolute()) for each in paths], named, words)
print(json.dumps(list(dict.fromkeys(tag[0] for tag in tags))))
