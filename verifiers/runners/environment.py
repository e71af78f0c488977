"""The reporters' variables, and the scripts that set them again behind `env -i`."""

import shlex
from collections.abc import Iterable
from typing import NamedTuple

_ENV = """#!/bin/bash
real=$(command -v -p env); front=(); emptied=
while :; do case "$1" in
  -|-i|--ignore-environment) emptied=1; front+=("$1"); shift ;;
  -u|-C) front+=("$1" "$2"); shift 2 || break ;;
  -S*|--split-string*) emptied=; break ;;
  -*|*=*) front+=("$1"); shift ;;
  *) break ;;
esac; done
[[ $emptied && $# -gt 0 ]] && front+=(/bin/sh RESTORE)
exec "$real" "${front[@]}" "$@"
"""


class Export(NamedTuple):
    name: str
    value: str
    joined_by: str | None
    """If given, the value goes in front of what the variable holds."""

    @property
    def statement(self) -> str:
        rest = f'"${{{self.name}:+{self.joined_by}${self.name}}}"' if self.joined_by else ""
        return f"export {self.name}={shlex.quote(self.value)}{rest}"


def env_shim(restore: str) -> str:
    """Stands in for `env` on the path. In an emptied environment it starts the program through the script `restore`."""
    return _ENV.replace("RESTORE", shlex.quote(restore))


def restore_script(exports: Iterable[Export]) -> str:
    """The command may have passed a variable on by itself, and a shim that is twice on the path would call itself."""
    lines = (f'case "${each.name}" in *{shlex.quote(each.value)}*) ;; *) {each.statement} ;; esac' for each in exports)
    return "\n".join([*lines, 'exec "$@"\n'])
