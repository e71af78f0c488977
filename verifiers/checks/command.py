"""`command`: the exit code, and nothing else. Also how every other kind reads a command that did not run."""

import re
import shlex

from argus.core.mission.contract import Check
from argus.core.units import format_seconds
from argus.verifiers import pre_commit
from argus.verifiers.options import Options, RepoPaths, require_command
from argus.verifiers.protocol import CannotRun, Case, Ran, Reading, Subject
from argus.verifiers.reach import reach_of

_NO_PROGRAM = re.compile(r"([^\s:]+)'?: (?:command not found|not found|No such file or directory|Permission denied)")
_LAUNCH_FAILED = re.compile(r"^make.*Error 12[67]$", re.MULTILINE)
_NO_TOOL = re.compile(r"^\S*python[\d.]*: No module named (pytest|ruff|mypy|flake8|pylint|coverage|tox|nox)$", re.M)
_NO_TARGET = re.compile(r"No rule to make target \S+\.  Stop|No targets specified and no makefile|Missing script: \S+")
_SIGNALLED = range(129, 160)


class CommandOptions(Options):
    protect: RepoPaths = ()


class Command:
    def __init__(self, check: Check) -> None:
        require_command(check)
        self._check, self._options = check, CommandOptions.of(check)

    async def measure(self, base: Subject) -> Reading:
        ran = await run(self._check, base)
        require_ran(self._check, ran)
        return by_exit_code(self._check, ran).as_a_whole(self._check.name).but(protects=self._options.protect)

    async def judge(self, case: Case) -> Reading:
        ran = await run(self._check, case.candidate)
        return by_exit_code(self._check, ran).as_a_whole(self._check.name, case.before)


async def run(check: Check, subject: Subject) -> Ran:
    shell, command = await subject.shell(), check.run
    if (await reach_of(subject, command)).uses_pre_commit:
        if check.is_standard:
            config = f"{shell.new_folder()}/local-hooks.yaml"
            await shell.write(config, pre_commit.local_only(await subject.read(pre_commit.CONFIG) or b""))
            command += f" --config {shlex.quote(config)}"
        command = f"{pre_commit.STAGE_THE_WORK}; {command}"
    return await shell.run(command, timeout_seconds=check.timeout_seconds)


def was_cut_short(ran: Ran) -> bool:
    return ran.exit_code is None or ran.exit_code in _SIGNALLED


def by_exit_code(check: Check, ran: Ran) -> Reading:
    if ran.exit_code is None:
        summary = f"timed out after {format_seconds(check.timeout_seconds)}"
        return Reading(outcome="inconclusive", summary=summary, output=ran.output)
    if ran.exit_code in _SIGNALLED:
        return Reading(outcome="inconclusive", summary=f"ended by signal {ran.exit_code - 128}", output=ran.output)
    return Reading(outcome="fail" if ran.exit_code else "pass", summary=f"exit {ran.exit_code}", output=ran.output)


def require_ran(check: Check, ran: Ran) -> None:
    """Tell a command that could not run on the base from one that ran and failed."""
    if ran.exit_code is None:
        limit = format_seconds(check.timeout_seconds)
        raise CannotRun(f"it did not finish on the base within {limit}. Give it a longer `timeout`, or narrow it.")
    if ran.exit_code == 0:
        return
    if obstacle := pre_commit.obstacle(ran.output):
        raise CannotRun(obstacle)
    remedy = "Install it, activate the environment that has it, or add a `setup` command to the contract."
    programs = _NO_PROGRAM.findall(ran.output)
    if programs and (ran.exit_code in (126, 127) or _LAUNCH_FAILED.search(ran.output)):
        raise CannotRun(f"the program `{programs[-1]}` was not found, or is not executable. {remedy}")
    if tool := _NO_TOOL.search(ran.output):
        raise CannotRun(f"{tool[1]} is not installed for that Python. {remedy}")
    if _NO_TARGET.search(ran.output) or re.match(r"\S*sh: -c: line \d+: (syntax error|unexpected EOF)", ran.output):
        raise CannotRun(f"the command is not valid here. Correct it. {ran.quoted}")
