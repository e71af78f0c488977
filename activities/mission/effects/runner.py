"""Starts one action, unless it has been started before, and records how it ended.

Usage: runner.py FOLDER SECONDS PROGRAM [ARGUMENT...]. It needs the standard library alone.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_CANNOT_START = 127


def _claim(folder: Path) -> bool:
    """The claim is on the disk before the action starts, so not even a power cut can lead to a second start."""
    try:
        with (folder / "started").open("x") as claim:
            claim.write(str(os.getsid(0)))
    except FileExistsError:
        return False
    for each in (folder / "started", folder, *folder.parents[:3]):
        descriptor = os.open(each, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)
    return True


def _run(argv: list[str], seconds: float, lock: int) -> int | None:
    try:
        action = subprocess.Popen(argv, pass_fds=[lock], process_group=0)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", flush=True)
        return _CANNOT_START
    try:
        exit_code = action.wait(seconds)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError):
            os.killpg(action.pid, signal.SIGKILL)
        exit_code = action.wait()
    # A shell reports a child that was killed as 128 plus the signal. Either way the action was cut off.
    return None if exit_code < 0 or exit_code - 128 in (signal.SIGKILL, signal.SIGTERM) else exit_code


def main(folder: Path, seconds: float, argv: list[str]) -> None:
    lock = os.open(folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(lock, fcntl.LOCK_SH)
    if _claim(folder):
        result = json.dumps({"format": 1, "exit_code": _run(argv, seconds, lock)})
        with (folder / "draft").open("w") as draft:
            draft.write(result)
            draft.flush()
            os.fsync(draft.fileno())
        (folder / "draft").replace(folder / "result")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
