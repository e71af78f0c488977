"""GitHub, GitLab and Gitea or Forgejo, behind one `Forge`. The client and the worker both use it."""

from functools import lru_cache

from argus.core.errors import InputError
from argus.core.pull_request.forge import ForgeKind, ForgeSpec
from argus.forges.protocol import Forge


def connect(spec: ForgeSpec, path: str, token: str) -> Forge:
    """The repository at `path`. With an empty token it reads what is public. Nothing is sent until the first call."""
    token = token.strip()
    # An HTTP library that refuses a header quotes it in its error.
    if not all("!" <= character <= "~" for character in token):
        raise InputError(f"The token for {spec.url} has a space or a character that is not ASCII. Copy it again.")
    return _client(spec.kind, spec.url, path, token)


@lru_cache(maxsize=32)
def _client(kind: ForgeKind, url: str, path: str, token: str) -> Forge:
    """Kept, so that its ETags last from one poll to the next. Each library is slow to import."""
    match kind:
        case "github":
            from argus.forges.github import GitHub

            return GitHub(url, path, token)
        case "gitlab":
            from argus.forges.gitlab import GitLab

            return GitLab(url, path, token)
        case "gitea":
            from argus.forges.gitea import Gitea

            return Gitea(url, path, token)
