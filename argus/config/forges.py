"""The `forges` section of the configuration, and which forge an issue's or a remote's URL is on."""

import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from argus.config.documents import Seconds, Section, Variable
from argus.core.pull_request.forge import ForgeKind
from argus.core.values import AnyCase

_ISSUE_PATH = re.compile(r"(?P<repository>[\w.-]+(?:/[\w.-]+)+?)(?:/-)?/(?:issues|work_items)/(?P<number>\d{1,12})/?")
_SCP_LIKE = re.compile(r"(?:[^/@]+@)?(?P<host>[^/:]+):(?!//)(?P<path>.+)")
_PORTS = {"http": 80, "https": 443}


def _address(written: str) -> str:
    parts = urlsplit(written.strip())
    if parts.scheme not in _PORTS or not parts.hostname or parts.username or parts.query or parts.port == 0:
        raise ValueError("must be an address such as https://git.example.com, with no login in it")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


class ForgeEntry(Section):
    url: Annotated[str, AfterValidator(_address)]
    kind: Annotated[ForgeKind, BeforeValidator(lambda kind: "gitea" if kind == "forgejo" else kind), AnyCase]
    token_env: Variable | None = None
    poll: Annotated[Seconds, Field(ge=1, le=86_400)] = 60

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def path_of(self, url: str) -> str | None:
        """What follows this forge's address in a URL of it."""
        theirs, ours = urlsplit(url), urlsplit(self.url)
        ports = {each.port for each in (theirs, ours)} - {None, *_PORTS.values()}
        is_same = theirs.hostname in (self.host, f"www.{self.host}") and (not ports or theirs.port == ours.port)
        if not (is_same and theirs.scheme in _PORTS and theirs.path.startswith(f"{ours.path}/")):
            return None
        return theirs.path.removeprefix(f"{ours.path}/")


PUBLIC = (ForgeEntry(url="https://github.com", kind="github"), ForgeEntry(url="https://gitlab.com", kind="gitlab"))


class Hosted(NamedTuple):
    forge: ForgeEntry
    repository: str


def looks_like_an_issue(intent: str) -> bool:
    """The whole intent is one URL, with the path of an issue."""
    found = re.fullmatch(r"https?://[^/\s]+/([^?#\s]{1,500})([?#]\S*)?", intent.strip())
    return bool(found and _ISSUE_PATH.fullmatch(found[1]))


def issue_at(url: str, forges: Iterable[ForgeEntry]) -> tuple[Hosted, int] | None:
    for forge in forges:
        if found := _ISSUE_PATH.fullmatch(forge.path_of(url.strip()) or ""):
            return Hosted(forge, found["repository"]), int(found["number"])
    return None


def ssh_place(url: str) -> tuple[str, str] | None:
    """The host, which may be an alias of the user's, and the path."""
    if url.startswith(("ssh://", "git+ssh://")):
        return urlsplit(url).hostname or "", urlsplit(url).path
    return (found["host"], found["path"]) if (found := _SCP_LIKE.fullmatch(url)) else None


def repository_at(url: str, forges: Iterable[ForgeEntry]) -> Hosted | None:
    """By a remote's URL."""
    host, ssh_path = ssh_place(url) or ("", "")
    for forge in forges:
        by_ssh = host.lower() in (forge.host, f"ssh.{forge.host}", f"altssh.{forge.host}")
        if path := ssh_path if by_ssh else forge.path_of(url):
            return Hosted(forge, path.strip("/").removesuffix(".git"))
    return None
