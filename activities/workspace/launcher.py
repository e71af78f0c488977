"""A sandbox's life: a copy is made and given its layer, a supervisor is started on it, and at last both are removed."""

import errno
import os
from asyncio import to_thread
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from argus.activities.sandbox import InnerPaths, SandboxInstance, sandbox_of
from argus.activities.workspace import channel, mounts
from argus.activities.workspace.errors import SetupFailed
from argus.activities.workspace.recorder import Recorder
from argus.activities.workspace.relocation import relocate
from argus.core.errors import InputError, WorkspaceLost
from argus.core.text import clip, printable
from argus.core.values import Tree
from argus.core.workspace import SandboxSpec
from argus.repository.layers import Layer, Piece
from argus.repository.origin import Origin
from argus.system import durability, supervisors
from argus.system.files import delete_tree

UNATTENDED = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "false",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    # Bytecode is trusted by size and whole seconds, so it could mask a quick edit of the same length.
    "PYTHONDONTWRITEBYTECODE": "1",
}
_SERVICE_START_SECONDS = 60
_OUTPUT_CHARACTERS = 4_000
_ROOM_TO_START_BYTES = 1_000_000


class SandboxLauncher:
    def __init__(
        self,
        sandbox_spec: SandboxSpec,
        origin: Origin,
        variables: Mapping[str, str],
        hidden: tuple[Path, ...],
        proxies: Callable[[], Mapping[str, str]],
    ) -> None:
        self._sandbox_spec, self._origin, self._variables, self._hidden = sandbox_spec, origin, variables, hidden
        self._proxies = proxies
        self.sandbox = sandbox_of(sandbox_spec)

    def at(self, folder: Path) -> SandboxInstance:
        return SandboxInstance(
            self._sandbox_spec, folder, self._origin.history / "objects", self._hidden, variables=self._variables
        )

    async def start(self, folder: Path, tree: Tree, layer: Layer, *, setting_up: bool = False) -> SandboxInstance:
        pieces, sandbox_spec = layer.pieces, self._sandbox_spec
        instance = replace(self.at(folder), image=layer.image, setting_up=setting_up)
        if setting_up:
            instance = replace(instance, proxies=await to_thread(self._proxies))
        instance = await to_thread(self._build, instance, tree, layer)
        inside = self.sandbox.inside(instance)
        try:
            fields, output = await channel.ask(
                folder,
                "configure",
                env=self._environment(instance, inside, layer),
                path_first=[os.path.join(inside.root, each) for each in layer.programs],
                frozen=self._frozen(inside, pieces),
                scratch=inside.scratch,
                services=() if setting_up else sandbox_spec.services,
                limits=sandbox_spec.limits.model_dump(exclude={"gpus"})
                if sandbox_spec.sandbox == "bubblewrap"
                else None,
                timeout_seconds=_SERVICE_START_SECONDS,
            )
        except WorkspaceLost as error:
            raise await to_thread(self._why_no_start, instance) from error
        if "failed_service" in fields:
            raise SetupFailed(
                f"The service command `{fields['failed_service']}` exited with code {fields['exit_code']}. "
                f"Mend it in the contract. It printed:\n{clip(printable(output).strip(), _OUTPUT_CHARACTERS)}"
            )
        return instance

    def stop(self, folder: Path) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self.sandbox.stop(self.at(folder), supervisors.recorded(folder))

    def discard(self, folder: Path) -> None:
        if not folder.is_symlink():
            self.stop(folder)
        delete_tree(folder)

    def _build(self, instance: SandboxInstance, tree: Tree, layer: Layer) -> SandboxInstance:
        pieces, inside = layer.pieces, self.sandbox.inside(instance)
        mounting = cache(lambda: self.sandbox.mounting(instance.folder))
        instance.scratch.mkdir()
        if npmrc := self._sandbox_spec.registries.npmrc:
            (instance.scratch / "npmrc").write_text(npmrc)
        Recorder(instance, self._origin).check_out(tree, pieces, inside.history)
        instance = replace(instance, mounts=mounts.add_layer(instance, pieces, mounting))
        if self._sandbox_spec.sandbox == "bubblewrap":
            instance = replace(instance, caches=mounts.cache_mounts(instance, layer, mounting))
        if inside.root != self._sandbox_spec.repo:
            for venv in (piece.path for piece in pieces if (instance.copy / piece.path / "pyvenv.cfg").exists()):
                relocate(Path(inside.root, venv), (self._sandbox_spec.repo, *layer.made_in), inside.root)
        Recorder(instance, self._origin).remember(pieces)
        with channel.listening(instance.folder) as listener:
            supervisor = self.sandbox.start(instance, listener)
        supervisors.record(instance.folder, supervisor)
        return instance

    def _environment(self, instance: SandboxInstance, inside: InnerPaths, layer: Layer) -> dict[str, str]:
        sandbox_spec = self._sandbox_spec
        local = {
            "USER": os.path.basename(sandbox_spec.user_home),
            **sandbox_spec.toolchain_env,
            "HOME": sandbox_spec.user_home,
        }
        # Without a ceiling, git would find whatever repository lies above a copy whose `.git` is gone.
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(inside.root)}
        usual = {} if inside.path is None else {**local, "PATH": inside.path}
        return {
            **UNATTENDED,
            **usual,
            **ceiling,
            **self._for_tools(instance, inside, layer),
            **self._variables,
            **inside.env,
        }

    def _for_tools(self, instance: SandboxInstance, inside: InnerPaths, layer: Layer) -> dict[str, str]:
        """Package managers get the user's settings in every sandbox, or they would take a lock file for outdated."""
        sandbox_spec = self._sandbox_spec
        env = sandbox_spec.registries.env | layer.env
        if sandbox_spec.registries.npmrc and sandbox_spec.sandbox != "host":
            env["NPM_CONFIG_USERCONFIG"] = f"{inside.scratch}/npmrc"
        if sandbox_spec.sandbox != "host" and not instance.network:  # They then use their caches without asking first.
            env |= {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true"}
        venvs = [os.path.dirname(each) for each in layer.programs if os.path.basename(each) == "bin"]
        if venvs and "VIRTUAL_ENV" in sandbox_spec.toolchain_env:
            env["VIRTUAL_ENV"] = os.path.join(inside.root, venvs[0])
        return env

    def _frozen(self, inside: InnerPaths, pieces: Sequence[Piece]) -> dict[str, str]:
        frozen = {os.path.join(inside.root, piece.path): piece.frozen for piece in pieces if piece.frozen}
        if not Path(inside.root).is_relative_to(self._sandbox_spec.repo):
            frozen[self._sandbox_spec.repo] = f"it is in the user's own checkout, and the workspace is {inside.root}"
        return frozen

    def _why_no_start(self, instance: SandboxInstance) -> Exception:
        said = printable(instance.log.read_bytes()).strip() if instance.log.exists() else ""
        if not said and durability.has_less_free(instance.folder, than_bytes=_ROOM_TO_START_BYTES):
            return OSError(
                errno.ENOSPC, durability.NO_SPACE, str(instance.folder)
            )  # Its complaint did not fit in the log.
        if not said:
            return WorkspaceLost(f"The supervisor of the workspace in {instance.folder} was ended as it started.")
        return InputError(
            f"The {self._sandbox_spec.sandbox} sandbox did not start: {clip(said, _OUTPUT_CHARACTERS)}\n"
            "Run `argus doctor`, or choose another with `--sandbox`."
        )
