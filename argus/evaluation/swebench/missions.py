"""An instance as a mission. The agent gets the problem, the files at the base commit and the image's environment.

The image's own repository may hold later history. So its files are taken into a new repository of one commit, and
`setup` leaves in its place a link to the mission's copy, which is also how an editable install comes to find that.
"""

import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from argus.activities.sandbox.docker.engine import Engine, docker_errors
from argus.activities.sandbox.docker.images import prepared
from argus.config.contract_file import ContractFile
from argus.config.terms import CheckEntry
from argus.core.errors import ArgusError, InputError
from argus.core.mission.spec import MissionSpec
from argus.core.text import headline
from argus.evaluation.driver import MissionDriver
from argus.evaluation.swebench.instances import Instance
from argus.store.credentials import Credentials
from argus.system.git import Git

_ENVIRONMENT = "/opt/miniconda3/envs/testbed/bin"
"""The official images activate this only in root's shell."""
_TESTS = ("**/{test,tests,testing,__tests__}", "**/test_*", "**/*_test.*", "**/*.{test,spec}.*")
"""Released, since a fix often changes what an old test asserts. The harness brings the tests that count."""
_READY = "argus: at the base"
_GIT = "git -c 'safe.directory=*'"
_RESET_SCRIPT = f"""exec 2>&1; cd {{folder}} && {_GIT} reset -q --hard {{commit}} && {_GIT} clean -ffdxq &&
rm -rf .git && echo '{_READY}'"""
# What the image's build left in the repository, such as compiled modules, goes to the copy.
_LINK_SCRIPT = f"""copy=$PWD && cd {{folder}} &&
{_GIT} ls-files -z --others --directory | xargs -0 -r cp -a --parents -t "$copy" &&
cd / && rm -rf {{folder}} && ln -s "$copy" {{folder}}"""


class InstanceTask(NamedTuple):
    instance: Instance
    checks: Sequence[str]
    engine: Engine

    @property
    def id(self) -> str:
        return self.instance.id

    def stage(self, driver: MissionDriver, repo: Path) -> tuple[MissionSpec, dict[str, str]]:
        instance = self.instance
        try:
            path = prepared(self.engine, instance.image).path
            self._extract_files(repo)
        except InputError as error:  # it is this image's trouble, and the others can go on
            raise ArgusError(str(error)) from error
        Git.unconfigured(repo).init_with_files("The base", ignored_too=True)
        terms = ContractFile(
            intent=f"Resolve this issue.\n\n{instance.problem}",
            verify=tuple(CheckEntry(run=command) for command in self.checks),
            may_change=_TESTS,
            image=instance.image,
            setup=(_LINK_SCRIPT.format(folder=instance.folder),),
        )
        spec, secrets = driver.build_spec(repo, terms, None)
        if instance.is_pro:
            return spec, secrets
        name = Credentials.name(spec.id, "env", "PATH")
        secrets[name] = f"{_ENVIRONMENT}:{path}"
        return spec.but(sandbox_spec=spec.sandbox_spec.but(env={"PATH": name})), secrets

    def grade(self, driver: MissionDriver, repo: Path, patch: bytes) -> None:
        """The harness grades an arm's predictions together."""

    def _extract_files(self, repo: Path) -> None:
        instance = self.instance
        script = _RESET_SCRIPT.format(folder=instance.folder, commit=instance.base_commit)
        with (
            docker_errors(f"The repository could not be taken from {instance.image}"),
            tempfile.TemporaryFile() as file,
        ):
            container, said = self.engine.run(instance.image, script, repo)
            try:
                if _READY not in said:
                    raise InputError(
                        f"{instance.image} has no repository at {instance.folder} with the commit "
                        f"{instance.base_commit}: {headline(said, 300)}"
                    )
                file.writelines(self.engine.api.get_archive(container, f"{instance.folder}/.")[0])
            finally:
                self.engine.remove(container)
            file.seek(0)
            with tarfile.open(fileobj=file) as archive:
                archive.extractall(repo, filter=_safe_member)


def _safe_member(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
    """Plain files and links within the repository, less anything that git on this machine would read as its own."""
    if ".git" in member.name.lower().split("/"):
        return None
    with suppress(tarfile.FilterError):
        return tarfile.data_filter(member, destination)
    return None
