"""Git's side of a pull request. A fetch moves no ref, and a push is never forced."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from argus.core.errors import InputError, Unavailable
from argus.core.mission.commits import TRAILER
from argus.core.pull_request.destination import Remote
from argus.core.text import clip, printable
from argus.core.workspace import SandboxSpec
from argus.repository import branches
from argus.system.git import Git, GitFailed

CREDENTIAL_VARIABLES = """
    SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_SSL_CAINFO GIT_SSL_CAPATH GH_CONFIG_DIR DBUS_SESSION_BUS_ADDRESS
""".split()  # noqa: SIM905

_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_REFUSAL = re.compile(
    r"Authentication failed|could not read (Username|Password)|denied|not found|not be found|not allowed|rejected\]"
    r"|returned error: (30\d|40[0-7])|Host key verification|certificate|does not appear to be|Unauthorized",
    re.IGNORECASE,
)
_SERVER_FAULT = re.compile(r"Internal Server Error|cannot lock ref", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")


class RemoteGit:
    """Each transfer is tried with the user's own credentials, and then with the forge's token."""

    def __init__(
        self, sandbox_spec: SandboxSpec, remote: Remote, env: Mapping[str, str], login: tuple[str, str]
    ) -> None:
        own = Git.of_operator(Path(sandbox_spec.repo))
        self.git = own.using(**{**Git.of_user(sandbox_spec).env, **env, **_NO_PROMPTS})
        self._remote, self._login = remote, login

    def heads(self) -> dict[str, str]:
        rows = (row.partition("\t") for row in self._transfer("read", ("ls-remote", "--heads")).splitlines())
        return {ref.removeprefix("refs/heads/"): commit for commit, _, ref in rows}

    def fetch(self, branch: str) -> str | None:
        """The branch's tip, which is then in the user's repository. None if the forge has no such branch."""
        if (tip := self.heads().get(branch)) and not self._has_all_of(tip):
            options = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")
            self._transfer("read", ("fetch", "-q", *options), f"refs/heads/{branch}")
            if not self._has_all_of(tip):
                raise Unavailable(f"{branch} was rewritten while it was being fetched.")
        return tip

    def _has_all_of(self, commit: str) -> bool:
        """A fetch that was cut off leaves the commit without some of its files."""
        walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", commit, "--not", "--all")
        # Newer versions of git let the walk pass when the commit itself is missing.
        return bool(branches.commit_of(self.git, commit)) and self.git.optional(*walk) is not None

    def push(self, commit: str, branch: str) -> None:
        options = ("--no-follow-tags", "--recurse-submodules=no", "--no-verify", "--no-signed")
        self._transfer(f"push {branch} to", ("push", "-q", *options), f"{commit}:refs/heads/{branch}")

    def _transfer(self, doing: str, command: tuple[str, ...], *refspecs: str) -> str:
        said = ""
        for git, url in self._ways(pushing=command[0] == "push"):
            try:
                done = git.attempt(*command, "--", url, *refspecs)
            except GitFailed as error:
                raise Unavailable(str(error)) from None
            if not done.returncode:
                return printable(done.stdout)
            said = _LOGIN_IN_URL.sub("", git.error_text(done))
            if "rejected]" in said:  # the login was taken, so another would fare no better
                break
        problem = f"Git could not {doing} {self._remote.path}:\n{clip(said, 1_000)}"
        # Networks fail in more ways than can be listed, so whatever is no refusal may pass.
        raise InputError(problem) if _REFUSAL.search(said) and not _SERVER_FAULT.search(said) else Unavailable(problem)

    def _ways(self, *, pushing: bool) -> Iterator[tuple[Git, str]]:
        name, url = self._remote.name, self._remote.clone_url
        own = name and self.git.optional("remote", "get-url", *["--push"] * pushing, "--", name)
        # The remote may have been pointed elsewhere since the user approved this repository.
        if own and own.casefold().rstrip("/").removesuffix(".git").endswith(self._remote.path.casefold()):
            yield self.git, own
        # In the environment, since any user can read a command line. With no helper, so that none stores it.
        header = f"http.{urlsplit(url)._replace(path='/').geturl()}.extraHeader"
        login = b64encode(":".join(self._login).encode()).decode()
        settings = [("credential.helper", ""), (header, ""), (header, f"Authorization: Basic {login}")]
        settings.append(("http.followRedirects", "false"))
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for index, (key, value) in enumerate(settings):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        yield self.git.using(**env), url


def unpublished(git: Git, commit: str, base: str | None, published: list[str]) -> tuple[list[str], list[str]]:
    """What a push would add to a forge that has these commits: the subjects of the user's own, and all the paths."""
    known = "".join(f"^{each}\n" for each in published).encode()

    def log(*args: str) -> list[str]:
        return git.records("log", "-z", "--no-show-signature", "--ignore-missing", *args, "--stdin", stdin=known)

    own = log("--format=%H %s", "--invert-grep", f"--grep=^{TRAILER}:", commit)
    own += log("--format=%H %s", base) if base and branches.leads_to(git, base, commit) else []
    paths = log("--format=", "--name-only", "--no-renames", "--cc", commit)
    return [row.partition(" ")[2] for row in dict.fromkeys(own)], [path.lstrip("\n") for path in paths]


def changed_by_others(git: Git, head: str, base: str) -> tuple[str, ...]:
    options = ("--no-show-signature", "--format=", "--name-only", "--no-renames", "--cc", "--invert-grep")
    paths = git.records("log", "-z", *options, f"--grep=^{TRAILER}:", head, f"^{base}", "--")
    return tuple(sorted({printable(path.lstrip("\n")) for path in paths} - {""}))
