"""The exit codes within a command's last pipeline. `pipefail` would change what the command does, so it is not used."""

import re

_REPORT = r"""[ -z "$BASH" ] || trap 'printf "\036pipeline %s\036" "${PIPESTATUS[*]}"' EXIT; """
_REPORTED = re.compile(rb"\x1epipeline ([\d ]+)\x1e")
_HARMLESS = {"0", "141"}
"""141 is SIGPIPE, which a reader such as `head` causes by having read enough."""


def reporting(command: str) -> str:
    """On the same line, so that the line numbers in errors stay right."""
    return _REPORT + command if "|" in command else command


def separated(output: bytes) -> tuple[bytes, str]:
    """The command's own output, and the codes, as in `1 | 0`, if one before the last is a failure."""
    codes = b"".join(_REPORTED.findall(output)[-1:]).decode().split()
    return _REPORTED.sub(b"", output), "" if _HARMLESS.issuperset(codes[:-1]) else " | ".join(codes)
