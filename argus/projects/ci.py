"""The commands that a repository's CI runs, as far as they can be read without running it."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from argus.projects.files import Files, at, ini, items, parsed, strings, table

_WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_WRAPPERS = re.compile(
    r"""^(?:-\ +)?
    (?:(?:uv|poetry|pdm|pipenv|hatch)\ run(?:\ +--(?:with|extra|group|python)\ +\S+|\ +-\S+)*\ +)?
    (?:xvfb-run(?:\ +-a)?\ +)?
    (?:(?:\S*python[\d.]*|\{env_?python\})(?:\ +-[bBIu]+|\ +-[WX]\ *\S+)*\ +-m\ +)?
    (?:coverage\ run(?:\ +-(?!m\ )\S+)*\ +-m\ +)?""",
    re.VERBOSE,
)
_REPORTING = re.compile(
    r"(?<= )(?:(?:--cov|--cov-report|--cov-config|--cov-fail-under|--junit-?xml|--color|--durations|--tb|--basetemp"
    r"|-n|--numprocesses|--dist)(?:=\S+| +[^-\s]\S*|(?= |$))|(?:--cov-\S+|-[vq]+|--verbose|--quiet|-r[a-zA-Z]+"
    r"|-cover\S*|-race|\{posargs:?\})(?= |$))"
)


class CiStep(NamedTuple):
    folder: str
    command: str
    """From its real program on, and without the options that only concern CI's reports."""

    @property
    def is_plain(self) -> bool:
        """Whether it means the same outside CI."""
        try:
            return bool(shlex.split(self.command)) and not re.search(r"[$`{}<>|;&%]", self.command)
        except ValueError:
            return False


def steps(files: Files) -> list[CiStep]:
    found = []
    for start, script in _scripts(files):
        folder = posixpath.normpath(start)
        for line in re.split(r"\n|&&", script.replace("\\\n", " ")):
            line = re.sub(r"\{posargs:([^{}]+)\}", r"\1", line.strip())
            if moved := re.fullmatch(r"cd +([\w./-]+)", line):
                folder = posixpath.normpath(posixpath.join(folder, moved[1]))
            elif command := " ".join(_REPORTING.sub("", _WRAPPERS.sub("", line)).split()):
                found.append(CiStep("" if folder == "." else folder, command))
    return list(dict.fromkeys(found))


def _scripts(files: Files) -> Iterator[tuple[str, str]]:
    for path in sorted(files.paths):
        folder, name = posixpath.split(path)
        if _WORKFLOW.fullmatch(path):
            yield from _of_workflow(files.yaml(path))
        elif path == ".gitlab-ci.yml":
            yield from (("", "\n".join(strings(job, "script"))) for job in files.yaml(path).values())
        elif name == "tox.ini":
            yield folder, table(files.ini(path), "testenv").get("commands", "")
        elif path == "pyproject.toml":
            tox = table(files.toml(path), "tool", "tox")
            yield "", table(parsed(ini, str(tox.get("legacy_tox_ini"))), "testenv").get("commands", "")
            yield from (("", " ".join(strings(each))) for each in items(tox, "env_run_base", "commands"))


def _of_workflow(workflow: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for job in table(workflow, "jobs").values():
        usual = at(job, "defaults", "run", "working-directory") or at(workflow, "defaults", "run", "working-directory")
        for step in items(job, "steps"):
            yield str(at(step, "working-directory") or usual or ""), str(at(step, "run") or "")
