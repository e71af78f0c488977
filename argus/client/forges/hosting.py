"""A repository's remotes on the forges that Argus knows: where its issues are, and where its pull requests go."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from argus import forges
from argus.client.forges import tokens
from argus.client.launch.secrets import Secrets
from argus.config import forges as known
from argus.config.forges import ForgeEntry, Hosted
from argus.config.settings import Settings
from argus.core.errors import InputError
from argus.core.pull_request.activities import IssueText
from argus.core.pull_request.destination import Destination, IssueLink, Remote
from argus.core.pull_request.forge import ForgeSpec, HostedRepository
from argus.core.text import headline
from argus.forges.issues import read_issue
from argus.forges.protocol import Forge
from argus.repository.remotes import CREDENTIAL_VARIABLES
from argus.system.git import Git

_CONFIGURE = "Add its forge under `forges` in the configuration, with its `url` and `kind`."


class Hosting:
    def __init__(self, root: Path, settings: Settings, tell: Callable[[str], None]) -> None:
        self._git, self._tell = Git.of_operator(root), tell
        self._forges = (*settings.forges, *known.PUBLIC)
        self._tokens: dict[str, str] = {}

    def issue(self, url: str, label: str = "") -> IssueText:
        if not (found := known.issue_at(url, self._forges)):
            raise InputError(f"{headline(url, 200)} looks like an issue, on a forge that is not known. {_CONFIGURE}")
        hosted, number = found
        repository = self._forge(hosted).repository()
        if not any(repository.path in (each.path, each.parent) for _, each in self._remotes_on(hosted.forge)):
            raise InputError(
                f"The issue is in {repository.path}, and no remote of {self._git.cwd} is that or a fork of it. "
                "Run this in a clone of it, or give the issue's text as the intent."
            )
        text = read_issue(self._forge(hosted), repository.path, number, label)
        if text.objection:
            raise InputError(text.objection)
        return text

    def destination(self, secrets: Secrets, branch: str | None, issue: IssueLink | None = None) -> Destination:
        """`branch` is the user's, which the work began from. None stands for the one that is checked out."""
        secrets.deployment.require("pull_request")
        at = known.issue_at(issue.url, self._forges) if issue else None
        if not (at or self._remotes):
            raise InputError(f"No remote of {self._git.cwd} is on a forge that is known. {_CONFIGURE}")
        forge = at[0].forge if at else next(iter(self._remotes.values())).forge
        token, remotes = self.required_token(forge.url), list(self._remotes_on(forge))
        target = self._forge(at[0]).repository() if at else _target(remotes)
        related = [(name, each) for name, each in remotes if target.path in (each.path, each.parent)]
        if not (writable := next(((name, each) for name, each in related if each.can_push), None)):
            raise InputError(
                f"The token for {forge.url} cannot push to {target.path}, and no remote here is a fork that it can "
                "push to. Fork the repository, add the fork with `git remote add`, and try again."
            )
        target_name = next((name for name, each in related if each.path == target.path), "")
        destination = Destination(
            forge=ForgeSpec(
                kind=forge.kind, url=forge.url, token=secrets.keep("FORGE_TOKEN", token), poll_seconds=forge.poll
            ),
            target=Remote(path=target.path, clone_url=target.clone_url, name=target_name),
            source=Remote(path=writable[1].path, clone_url=writable[1].clone_url, name=writable[0]),
            base_branch=self._base_branch(Hosted(forge, target.path), branch) or target.default_branch,
            git_env=secrets.variables([name for name in CREDENTIAL_VARIABLES if secrets.env.get(name)]),
        )
        from_fork = f", from the fork {destination.source.path}" * (destination.source.path != target.path)
        self._tell(f"The pull request goes to {destination.base_branch} in {target.path}{from_fork}.")
        if from_fork and forge.kind == "github":
            self._tell("GitHub does not tell a fork who may write, so only its owner and its reviewers are heard.")
        return destination

    def required_token(self, url: str) -> str:
        if not (forge := next((each for each in self._forges if each.url == url), None)):
            raise InputError(f"{url} is no longer known. {_CONFIGURE}")
        if not (token := self._token(forge)):
            raise tokens.missing(forge)
        return token

    def _token(self, forge: ForgeEntry) -> str:
        if forge.url not in self._tokens:
            self._tokens[forge.url] = tokens.token_for(forge, self._forges, os.environ)
        return self._tokens[forge.url]

    def _forge(self, hosted: Hosted) -> Forge:
        spec = ForgeSpec(kind=hosted.forge.kind, url=hosted.forge.url)
        return forges.connect(spec, hosted.repository, self._token(hosted.forge))

    @cached_property
    def _remotes(self) -> dict[str, Hosted]:
        """The one that the user pushes to comes first."""
        usual = [self._git.optional("config", "remote.pushDefault"), "origin", "upstream"]
        names = sorted(self._git.text("remote").split(), key=lambda name: [*usual, name].index(name))
        return {
            name: hosted for name in names if (hosted := self._hosted(self._git.text("remote", "get-url", "--", name)))
        }

    def _hosted(self, url: str) -> Hosted | None:
        with suppress(ValueError):  # not a URL
            if (hosted := known.repository_at(url, self._forges)) or not (place := known.ssh_place(url)):
                return hosted
            return known.repository_at(f"{_ssh_host(place[0])}:{place[1]}", self._forges)
        return None

    def _remotes_on(self, forge: ForgeEntry) -> Iterator[tuple[str, HostedRepository]]:
        """A remote that is gone is passed over, unless all are."""
        refusals, on_forge = [], {name: each for name, each in self._remotes.items() if each.forge == forge}
        for name, hosted in on_forge.items():
            try:
                yield name, self._forge(hosted).repository()
            except InputError as refusal:
                refusals.append(refusal)
        if refusals and len(refusals) == len(on_forge):
            raise refusals[0]

    def _base_branch(self, target: Hosted, branch: str | None) -> str | None:
        """The branch on the forge that the user's stands for, if there is one."""
        if not (branch := self._git.optional("symbolic-ref", "-q", "--short", "HEAD") if branch is None else branch):
            return None
        tracked = (self._git.optional("config", f"branch.{branch}.merge") or branch).removeprefix("refs/heads/")
        return tracked if self._forge(target).branch_tip(tracked) else None


def _target(remotes: list[tuple[str, HostedRepository]]) -> HostedRepository:
    """A fork's parent gets the request only if the user has it as a remote too."""
    first = remotes[0][1]
    return next((each for _, each in remotes if each.path == first.parent), first)


def _ssh_host(alias: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        settings = subprocess.run(["ssh", "-G", "--", alias], capture_output=True, text=True, timeout=10, check=True)
        return dict(line.partition(" ")[::2] for line in settings.stdout.splitlines()).get("hostname", alias)
    return alias
