"""Reaching a mission's forge with its credentials."""

from argus import forges
from argus.activities.runtime import Runtime
from argus.core.errors import InputError
from argus.core.pull_request.activities import OnForge
from argus.core.pull_request.destination import Remote
from argus.forges.protocol import Forge
from argus.repository import ancestry
from argus.repository.remotes import RemoteGit
from argus.store.credentials import Redactor


def forge_of(runtime: Runtime, request: OnForge, remote: Remote | None = None) -> Forge:
    spec = request.destination.forge
    return forges.connect(spec, (remote or request.destination.target).path, runtime.credentials.get(spec.token))


def git_of(runtime: Runtime, request: OnForge, remote: Remote) -> RemoteGit:
    env = runtime.credentials.variables(request.destination.git_env)
    found = RemoteGit(request.sandbox_spec, remote, env, forge_of(runtime, request).git_login())
    ancestry.require_repository(found.git)
    return found


def redactor_of(runtime: Runtime, request: OnForge) -> Redactor:
    return runtime.credentials.redactor(request.sandbox_spec.mission).widened()


def deleted(branch: str, repository: str) -> InputError:
    return InputError(
        f"The branch {branch} in {repository} was deleted, and Argus does not bring it back. Restore it to go on."
    )
