"""What the user has allowed a repository to run. Trust is in exact content, at one path, with the scripts it names."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from argus.config.extensions import hooks_file
from argus.config.extensions.scripts import Scripts
from argus.core.errors import InputError
from argus.system.files import write_whole
from argus.system.home import Home

CONFIG, HOOKS, MCP = "argus_config.yaml", ".argus/argus_hooks.yaml", ".mcp.json"


class Trust:
    def __init__(self, home: Home, root: Path) -> None:
        self._home, self._root = home, root

    def candidates(self) -> list[Path]:
        """The files that Argus reads from a repository unasked."""
        files = (self._root / name for name in (CONFIG, HOOKS, MCP))
        return [file for file in files if file.is_file() and file != self._home.config]

    def usable(self, name: str, notices: list[str]) -> Path | None:
        file = self._root / name
        if file not in self.candidates():
            return None
        if self.covers(file):
            return file
        notices.append(f"{name} is not used, because you have not trusted it as it now is. See `argus trust`.")
        return None

    def covers(self, file: Path) -> bool:
        return self._mark(file).exists()

    def grant(self, file: Path) -> None:
        write_whole(self._mark(file), os.fsencode(file))

    def has_lapsed(self, file: Path) -> bool:
        """Whether it was trusted, and it or one of its scripts has changed since."""
        return file.is_file() and bool(self._marks(file)) and not self.covers(file)

    def revoke(self, file: Path) -> None:
        for mark in self._marks(file):
            mark.unlink()

    def _marks(self, file: Path) -> list[Path]:
        return [mark for mark in self._home.trust.glob("v1/*") if mark.read_bytes() == os.fsencode(file)]

    def scripts(self, file: Path) -> list[Path]:
        """The repository's own, which its commands run or those load."""
        with suppress(InputError):
            scripts = Scripts(self._root, os.environ)
            found = (each for text in _commands(hooks_file.document(file)) for each in scripts.reached_by(text))
            return sorted({script for script in found if script.is_relative_to(self._root)})
        return []

    def _mark(self, file: Path) -> Path:
        whole = hashlib.sha256()
        for each in (file, *self.scripts(file)):
            whole.update(os.fsencode(each) + b"\0" + hashlib.sha256(each.read_bytes()).digest())
        return self._home.trust / "v1" / whole.hexdigest()


def _commands(written: object) -> Iterator[str]:
    """Whatever stands under `command`, `run` or `probe`, at any depth, and the short form of a hook."""

    def line(*parts: object) -> str:
        return " ".join(line(*part) if isinstance(part, list) else str(part) for part in parts if part)

    if isinstance(written, dict):
        keys = {str(key).lower(): value for key, value in written.items()}
        yield from (line(keys[key], keys.get("args")) for key in ("command", "run", "probe") if key in keys)
        if isinstance(args := keys.get("args"), list) and isinstance(program := keys.get("command"), str):
            yield hooks_file.command_line(program, (each for each in args if isinstance(each, str)))
        short = keys.get("hooks")
        yield from (each for each in (short if isinstance(short, list) else [short]) if isinstance(each, str))
    for each in written.values() if isinstance(written, dict) else written if isinstance(written, list) else ():
        yield from _commands(each)
