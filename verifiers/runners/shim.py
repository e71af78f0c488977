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
log={folder}/$$-$RANDOM.log
PATH="$rest" "$real" "${{front[@]}}" test "$@" 2>&1 | tee "$log"
code=${{PIPESTATUS[0]}}
if [[ $code == 0 ]] || {{ {explained}; }}; then exit 0; fi
echo "$code" > "$log.exit"
exit "$code"
"""


async def install(launch: Launch, program: str, adjust: str, explained: str) -> None:
    """`adjust` is shell code that resets the arguments after `test`.

    `explained` is a shell condition: that failures in `$log` account for the exit `$code`. The shim then exits with 0,
    so that the rest of `go test && ...` can run.
    """
    folder = f"{launch.folder}/{program}"
    script = _SHIM.format(folder=_escaped(folder), program=program, adjust=adjust, explained=explained)
    launch.preamble.append(f"chmod +x {shlex.quote(await launch.put(f'{program}/{program}', script))}")
    if by_path := re.search(rf"(/[^\s'\"]+/{program})(?= test\b)", launch.command):
        launch.export("PATH", posixpath.dirname(by_path[1]), joined_by=":")
        launch.command = launch.command.replace(by_path[1], program)
    launch.export("PATH", folder, joined_by=":")


async def logs(launch: Launch, program: str) -> list[str]:
    return await launch.collect(f"{program}/*.log")


async def passed_on_a_failure(launch: Launch, program: str) -> bool:
    return bool(await launch.collect(f"{program}/*.exit"))


def _escaped(path: str) -> str:
    return re.sub(r"([^\w.-])", r"\\\1", path)
