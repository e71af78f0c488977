"""Keys and variables, in 0600 files for as long as their mission lives. Everything else holds only their names."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from pathlib import Path
from typing import IO, AnyStr, Literal, Self, TypeAlias

from argus.core.errors import InputError
from argus.system.files import write_whole
from argus.system.secret_patterns import find_secrets, passwords_in_urls, tokens_in_paths

_SECRET_NAME = re.compile(r"^(key|webhook)\.|KEY|TOKEN|SECRET|PASSW|CREDENTIAL|PRIVATE", re.IGNORECASE)
MASK = re.compile(rb"\[secret(?: [\w.+]+)?\]")
_UNNAMED = "[secret]"
_WHOLE, _EACH_LINE_AFTER_ITS_SIGN = re.compile(rb"(?s).+"), re.compile(rb"\A.+|(?<=\n.).+")
_MOST_HUNK_BYTES = 4_000_000
_SHORTEST_SECRET = 8
"""Anything shorter is too likely to be an ordinary word as well."""

Samples: TypeAlias = Callable[[Set[bytes]], Iterable[bytes]]
"""Picks, from values that look secret, those that are made up and so may be shown."""


class Redactor:
    """Takes secrets out of text on its way to a model or the store."""

    def __init__(self, secrets: dict[str, str], samples: Samples | None = None) -> None:
        """`secrets` has a mask for each known value. Given `samples`, whatever else looks secret is masked too."""
        self._secrets, self._samples = secrets, samples

    @classmethod
    def of(cls, credentials: Iterable[tuple[str, str]]) -> Self:
        """For keys, variables whose names say that they are secret, and logins inside URLs."""
        secrets: dict[str, str] = {}
        for name, value in credentials:
            mask = f"[secret {name.removeprefix('env.')}]"
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
                secrets[value] = mask
            # Only in its place in a URL, since a test database's password is so often a word such as "postgres".
            secrets |= {f":{password}@": f":{mask}@" for password in passwords_in_urls(value)}
            secrets |= dict.fromkeys(tokens_in_paths(value), mask)
        return cls(secrets)

    def widened(self, known: Iterable[bytes] = (), samples: Samples = lambda _: ()) -> "Redactor":
        """For text from a repository: it also masks these values, and any other that looks secret."""
        return Redactor(dict.fromkeys(map(os.fsdecode, known), _UNNAMED) | self._secrets, samples)

    def known_in(self, text: bytes) -> set[bytes]:
        return {value for secret in self._secrets if (value := os.fsencode(secret)) in text}

    def __call__(self, text: AnyStr) -> AnyStr:
        raw = text.encode(errors="surrogatepass") if isinstance(text, str) else text
        raw = self._masked(raw, _WHOLE)
        return raw.decode(errors="surrogatepass") if isinstance(text, str) else raw

    def copy_patch(self, source: IO[bytes], target: IO[bytes]) -> bool:
        """True if anything was masked. Every line keeps its place and its sign, so the copy still reads as a patch."""
        changed = False
        for hunk in _hunks(source):
            target.write(masked := self._masked(hunk, _EACH_LINE_AFTER_ITS_SIGN))
            changed |= masked != hunk
        return changed

    def _masked(self, text: bytes, parts: re.Pattern[bytes]) -> bytes:
        text = _replaced(text, {os.fsencode(secret): mask for secret, mask in self._secrets.items()}, parts)
        if self._samples and (found := find_secrets(text)):
            text = _replaced(text, dict.fromkeys(found.difference(self._samples(found)), _UNNAMED), parts)
        return text


def _replaced(text: bytes, masks: dict[bytes, str], parts: re.Pattern[bytes]) -> bytes:
    for secret in sorted(masks, key=len, reverse=True):
        text = text.replace(secret, masks[secret].encode().join(parts.split(secret)))
    return text


def _hunks(patch: IO[bytes]) -> Iterator[bytes]:
    """A private key whose end is out of sight is masked to the end of the text, so each hunk is a text of its own."""
    hunk = bytearray()
    for line in patch:
        if line.startswith((b"@@ ", b"diff --git ")) or len(hunk) > _MOST_HUNK_BYTES:
            yield bytes(hunk)
            hunk.clear()
        hunk += line
    yield bytes(hunk)


class Credentials:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "v1"

    @staticmethod
    def name(mission: str, kind: Literal["key", "env", "webhook"], label: str) -> str:
        return f"{mission}/{kind}.{label}"

    @staticmethod
    def of_worker(variable: str, *, optional: bool = False) -> str:
        """The name for a variable that a fleet's worker has in its own environment."""
        return f"worker/env.{variable}{'?' * optional}"

    @staticmethod
    def variable_of(name: str) -> tuple[str, bool]:
        """The variable behind such a name, and whether it may be missing."""
        return name.removeprefix("worker/env.").removesuffix("?"), name.endswith("?")

    def put(self, name: str, value: str) -> None:
        write_whole(self._folder / name, os.fsencode(value))

    def get(self, name: str) -> str:
        try:
            return os.fsdecode((self._folder / name).read_bytes())
        except FileNotFoundError:
            raise InputError(f"The credential {name} is missing from {self._folder}.") from None

    def variables(self, names: dict[str, str]) -> dict[str, str]:
        return {variable: self.get(name) for variable, name in names.items()}

    def redactor(self, mission: str, more: Iterable[tuple[str, str]] = ()) -> Redactor:
        return Redactor.of([*more, *self._named_values(mission)])

    def _named_values(self, mission: str) -> Iterable[tuple[str, str]]:
        return ((file.name, os.fsdecode(file.read_bytes())) for file in (self._folder / mission).glob("[!.]*"))

    def lend(self, campaign: str, mission: str) -> None:
        """Give a mission its campaign's credentials, by a symlink, so that a renewed key serves all of its missions."""
        (self._folder / campaign).mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (self._folder / mission).symlink_to(campaign)

    def forget(self, mission: str) -> None:
        if (self._folder / mission).is_symlink():
            (self._folder / mission).unlink(missing_ok=True)
        shutil.rmtree(self._folder / mission, ignore_errors=True)
