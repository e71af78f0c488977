"""From an MCP server as it is written to the one that is started, on the machine that has its variables."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import pairwise
from urllib.parse import parse_qsl

from argus.core.errors import InputError
from argus.core.extensions import McpLaunch
from argus.system.secret_patterns import find_secrets, passwords_in_urls

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(
    r"(key|token|secret|passw(or)?d|credentials?|auth|authorization|cookie)$|password in", re.IGNORECASE
)
_SCHEME = re.compile(r"^(bearer|basic|token)\b", re.IGNORECASE)


def filled_in(written: McpLaunch, env: Mapping[str, str]) -> McpLaunch:
    """Raises `InputError` for a variable that is not set."""

    def value(found: re.Match[str]) -> str:
        if found[2] is None and found[1] not in env:
            raise InputError(f"it needs {found[1]}, which is not set")
        return env.get(found[1]) or found[2] or ""

    def expanded(text: str) -> str:
        return _VARIABLE.sub(value, text)

    command = expanded(written.command)
    words = [command] if written.args or not command or os.path.exists(command) else shlex.split(command)
    return McpLaunch(
        command=words[0],
        args=(*words[1:], *map(expanded, written.args)),
        env={name: expanded(text) for name, text in written.env.items()},
        url=expanded(written.url),
        headers={name: expanded(text) for name, text in written.headers.items()},
    )


def written_secret(written: McpLaunch) -> str | None:
    """The place of a value that is written out and looks secret, by its name or its form. A default counts."""
    for name, text in _named_parts(written):
        literal = _SCHEME.sub("", _VARIABLE.sub(lambda found: found[2] or "", text)).strip()
        if (literal and _SECRET_NAME.search(name)) or find_secrets(literal.encode(errors="replace")):
            return name
    return None


def _named_parts(written: McpLaunch) -> Iterator[tuple[str, str]]:
    yield from (*written.env.items(), *written.headers.items())
    words = [*written.command.split(), *written.args]
    for word, following in pairwise([*words, "-"]):
        if found := re.fullmatch(r"([\w-]+)(?:=|: )(.*)", word):
            yield found[1], found[2]
        elif word.startswith("-") and not following.startswith("-"):
            yield word, following
    for text in (written.url, *words, *written.env.values()):
        yield from parse_qsl(text.partition("?")[2])
        yield from (("the password in its address", password) for password in passwords_in_urls(text))
    yield from (("its command", " ".join(words)), ("its address", written.url))
