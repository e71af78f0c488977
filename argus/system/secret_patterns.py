"""Finding secrets in text by their look: a provider's key format, or a random value under a name such as `password`."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import re2

_DETECTORS = """AzureStorageKey DiscordBotToken GitHubToken GitLabToken Mailchimp OpenAI PypiToken SendGrid Slack
    SquareOAuth Stripe TelegramBotToken"""
_MORE_FORMATS = (
    r"sk-(?:ant|proj|svcacct|or)-[\w-]{32,}",
    r"sk-[A-Za-z0-9]{30,}",
    r"github_pat_\w{40,}",
    r"AIza[\w-]{35}",
    r"(?:GOCSPX-|ya29\.|dckr_pat_)[\w-]{27,}",
    r"(?:whsec|hf|npm|gsk)_[A-Za-z0-9]{32,}",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
)
"""Formats that detect-secrets lacks, or matches only in part."""
_MORE_NAMES = ("token", "api-key", "access_?key", "signing_?key", "encryption_?key", "credential", "authorization")
_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,120}?)[\w+/]{40}(?s:.)*?(?:-----END|\z)"
_IN_URL = r"://[^/@\s:]*:([^/@\s'\"]{8,})@"
_VALUE = r"""(?:"([^"\s\\]{8,})\\?"|'([^'\s]{8,})'|(?:Bearer |Basic )?([\w+/=~!@#%^&*-]{8,})(?:[\s,;}"'\\]|\z))"""
_PASSWORD_IN_URL = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_PLACEHOLDER = re.compile(rb"(?i)example|changeme|your[_-]|xxxxxx|000000")
_NO_PASSWORD = re.compile(rb"\$\{|\{\{|^[<$%]|^\.{0,2}/[a-z]+/|://|^[\^~>=v]*\d+\.\d|0-9|a-z")
"""A variable, a path, an address, a version or a regular expression."""
_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_SHORTEST_RANDOM_BYTES = 16
_MEAN_RUN_OF_WORDS = 3
"""Names in code have longer runs of one kind of character than random text has."""

_URL_PATH = re.compile(r"https?://[^/\s]+/([^\s,|?]*)")
_TOKEN_IN_PATH = re.compile(r"(?:://dl\.cloudsmith\.io|/auth|/priv|/t)/([\w-]{12,})/")
_IN_BOTH_CASES = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w-]{16,200}")
"""The names of feeds and platforms, and their ids, can look random too, but are in one case."""

_SAMPLE_PATH = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|testdata|testing|_*fixtures_*|__mocks__|__snapshots__|cassettes|examples?)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$|[._-](test|spec)\.\w+$|(Tests?|Spec)\.\w+$"
)


class _Patterns(NamedTuple):
    formats: Any
    named: Any


def find_secrets(text: bytes, *, in_settings: bool = False) -> set[bytes]:
    """`in_settings` is for a private file, where any password counts, however weak. In source that would be noise."""
    patterns = _patterns()
    by_format = (found for found in _values(patterns.formats, text) if _is_key(found))
    by_name = (found for found in _values(patterns.named, text) if _is_password(found, weak=in_settings))
    return set(chain(by_format, by_name))


def passwords_in_urls(text: str) -> list[str]:
    """All of them, however short or ordinary."""
    return _PASSWORD_IN_URL.findall(text)


def tokens_in_paths(text: str) -> set[str]:
    """The logins that some package registries take as a part of the address's path."""
    found = set(_TOKEN_IN_PATH.findall(text))
    parts = (part for path in _URL_PATH.findall(text) for part in path.split("/") if _IN_BOTH_CASES.fullmatch(part))
    return found | {part for part in parts if _is_password(part.encode(errors="replace"), weak=False)}


def holds_samples(path: str) -> bool:
    """Whether a repository's file is a test or an example, whose keys are made up."""
    return bool(_SAMPLE_PATH.search(path))


def is_binary(start: bytes) -> bool:
    """Git's own test."""
    return b"\0" in start[:8_000]


def _values(pattern: Any, text: bytes) -> Iterator[bytes]:
    return (next(filter(None, found.groups())) for found in pattern.finditer(text))


def _is_key(value: bytes) -> bool:
    return value.startswith(b"-----BEGIN") or not _PLACEHOLDER.search(value)


def _is_password(value: bytes, *, weak: bool) -> bool:
    mixed = re.search(rb"[0-9]", value) and re.search(rb"[A-Za-z]", value)
    if not mixed or _PLACEHOLDER.search(value) or _NO_PASSWORD.search(value):
        return False
    runs = _RUN.findall(value)
    return weak or (len(value) >= _SHORTEST_RANDOM_BYTES and sum(map(len, runs)) < _MEAN_RUN_OF_WORDS * len(runs))


@cache
def _patterns() -> _Patterns:
    """Compiled with RE2, which takes linear time on any text, and only when needed, since the import is slow."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins import keyword

    by_type: dict[str, Any] = get_mapping_from_secret_type_to_class()
    plugins = {each.__name__: each for each in by_type.values()}
    known = [plugins["AWSKeyDetector"].denylist[0]]
    known += [pattern for name in _DETECTORS.split() for pattern in plugins[f"{name}Detector"].denylist]
    # RE2 has no lookahead and a limit on counts. Neither is needed, since each match runs to the end of its word.
    formats = [re.sub(r"\(\?!\\w\)|(?<=,)1024", "", each.pattern).strip() for each in known]
    names = "|".join(name for name in (*keyword.DENYLIST, *_MORE_NAMES) if name.isascii())
    assignment = rf"""(?i:(?:{names})(?:[_-]?(?:key|base|value))*)\\?["']?\]?[ \t]*(?::=|=>|[=:])[ \t]*(?:b|r|\\)?"""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return _Patterns(
        re2.compile(rf"({_PRIVATE_KEY})|\b((?:{'|'.join((*formats, *_MORE_FORMATS))})[\w-]*)".encode(), options),
        re2.compile(rf"{assignment}{_VALUE}|{_IN_URL}".encode(), options),
    )
