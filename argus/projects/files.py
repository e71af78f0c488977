"""A tree's files as data. A manifest that is missing, broken or of the wrong shape reads as empty."""

import json
import tomllib
from collections.abc import Callable, Iterable
from configparser import ConfigParser
from configparser import Error as IniError
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from argus.system.encoding import decode


class Files:
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes]) -> None:
        self.paths, self._read = frozenset(paths), read

    @classmethod
    def in_folder(cls, root: Path, paths: Iterable[str]) -> Self:
        return cls(paths, lambda path: content_of(root / path))

    def text(self, path: str) -> str:
        return decode(self._read(path)) if path in self.paths else ""

    def json(self, path: str) -> dict[str, Any]:
        return parsed(json.loads, self.text(path))

    def toml(self, path: str) -> dict[str, Any]:
        return parsed(tomllib.loads, self.text(path))

    def yaml(self, path: str) -> dict[str, Any]:
        return parsed(load_yaml, self.text(path))

    def ini(self, path: str) -> dict[str, Any]:
        return parsed(ini, self.text(path))

    def under(self, folder: str) -> list[str]:
        """Relative to the folder."""
        prefix = f"{folder}/" if folder else ""
        return sorted(path.removeprefix(prefix) for path in self.paths if path.startswith(prefix))


def content_of(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            return file.read_bytes()
    return b""


def parsed(parse: Callable[[str], Any], text: str) -> dict[str, Any]:
    try:
        return table(parse(text))
    except (ValueError, TypeError, AssertionError, RecursionError, IniError, YAMLError):
        return {}


def load_yaml(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)  # the C parser crashes on deep nesting
    yaml.allow_duplicate_keys = True
    return yaml.load(text)


def ini(text: str) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table(data: Any, *keys: str) -> dict[str, Any]:
    return found if isinstance(found := at(data, *keys), dict) else {}


def items(data: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := at(data, *keys), list) else []


def strings(data: Any, *keys: str) -> list[str]:
    return [each for each in items(data, *keys) if isinstance(each, str)]


def lies_in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
