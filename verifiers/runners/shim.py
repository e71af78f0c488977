"""Standing in for `go` or `cargo` on the path, to add flags to its `test` command and keep all that it prints."""

import posixpath
import re
import shlex

from argus.verifiers.runners.runner import Launch

_SHIM = """#!/bin/bash
rest=":$PATH:"; rest="${{rest//:{folder}:/:}}"; rest="${{rest#:}}"; rest="${{rest%:}}"
real=$(PATH="$rest" command -v {program}) || {{ echo "{program}: command not found" >&2; exit 127; }}
front=(); [[ "$1" == +* ]] && {{ front=("$1"); shift; }}
[[ "$1" == test ]] || exec "$real" "${{front[@]}}" "$@"
shift
{adjust}
PATH="$rest" "$real" "${{front[@]}}" test "$@" 2>&1 | tee {folder}/$$-$RANDOM.log
exit "${{PIPESTATUS[0]}}"
"""


async def install(launch: Launch, program: str, adjust: str) -> None:
    """`adjust` is shell code that resets the arguments after `test`."""
    folder = f"{launch.folder}/{program}"
    script = _SHIM.format(folder=_escaped(folder), program=program, adjust=adjust)
    launch.preamble.append(f"chmod +x {shlex.quote(await launch.put(f'{program}/{program}', script))}")
    if by_path := re.search(rf"(/[^\s'\"]+/{program})(?= test\b)", launch.command):
        launch.export("PATH", posixpath.dirname(by_path[1]), joined_by=":")
        launch.command = launch.command.replace(by_path[1], program)
    launch.export("PATH", folder, joined_by=":")


async def logs(launch: Launch, program: str) -> list[str]:
    return await launch.collect(f"{program}/*.log")


def _escaped(path: str) -> str:
    return re.sub(r"([^\w.-])", r"\\\1", path)
