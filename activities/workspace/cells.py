"""A cell's life: a copy is made and furnished, a supervisor is started on it, and in the end both go."""

import errno
import os
import subprocess
from asyncio import to_thread
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from argus.activities.sandbox import Cell, Inside, sandbox_of
from argus.activities.workspace import channel, disk, layers
from argus.activities.workspace.errors import SetupFailed
from argus.activities.workspace.layers import Layer, Piece
from argus.activities.workspace.origin import Origin
from argus.activities.workspace.recorder import Recorder
from argus.activities.workspace.relocation import relocate
from argus.core.errors import InputError, WorkspaceLost
from argus.core.text import clip, printable
from argus.core.values import Tree
from argus.core.workspace import Site
from argus.system import supervisors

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


class Cells:
    def __init__(
        self,
        site: Site,
        origin: Origin,
        variables: Mapping[str, str],
        hidden: tuple[Path, ...],
        proxies: Callable[[], Mapping[str, str]],
    ) -> None:
        self._site, self._origin, self._variables, self._hidden = site, origin, variables, hidden
        self._proxies = proxies
        self.sandbox = sandbox_of(site)

    def at(self, folder: Path) -> Cell:
        return Cell(self._site, folder, self._origin.history / "objects", self._hidden, variables=self._variables)

    async def start(self, folder: Path, tree: Tree, layer: Layer, *, setting_up: bool = False) -> Cell:
        pieces, site = layer.pieces, self._site
        cell = replace(self.at(folder), image=layer.image, setting_up=setting_up)
        if setting_up:
            cell = replace(cell, proxies=await to_thread(self._proxies))
        cell = await to_thread(self._build, cell, tree, layer)
        inside = self.sandbox.inside(cell)
        try:
            fields, output = await channel.ask(
                folder,
                "configure",
                env=self._environment(cell, inside, layer),
                path_first=[os.path.join(inside.root, each) for each in layer.programs],
                frozen=self._frozen(inside, pieces),
                scratch=inside.scratch,
                services=() if setting_up else site.services,
                limits=site.limits.model_dump(exclude={"gpus"}) if site.sandbox == "bubblewrap" else None,
                timeout_seconds=_SERVICE_START_SECONDS,
            )
        except WorkspaceLost as error:
            raise await to_thread(self._why_no_start, cell) from error
        if "failed_service" in fields:
            raise SetupFailed(
                f"The service command `{fields['failed_service']}` exited with code {fields['exit_code']}. "
                f"Mend it in the contract. It printed:\n{clip(printable(output).strip(), _OUTPUT_CHARACTERS)}"
            )
        return cell

    def stop(self, folder: Path) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self.sandbox.stop(self.at(folder), supervisors.recorded(folder))

    def discard(self, folder: Path) -> None:
        if not folder.is_symlink():
            self.stop(folder)
        delete(folder)

    def _build(self, cell: Cell, tree: Tree, layer: Layer) -> Cell:
        pieces, inside = layer.pieces, self.sandbox.inside(cell)
        mounting = cache(lambda: self.sandbox.mounting(cell.folder))
        cell.scratch.mkdir()
        if npmrc := self._site.registries.npmrc:
            (cell.scratch / "npmrc").write_text(npmrc)
        Recorder(cell, self._origin).check_out(tree, pieces, inside.history)
        cell = replace(cell, mounts=layers.furnish(cell, pieces, mounting))
        if self._site.sandbox == "bubblewrap":
            cell = replace(cell, caches=layers.cache_mounts(cell, layer, mounting))
        if inside.root != self._site.repo:
            for venv in (piece.path for piece in pieces if (cell.copy / piece.path / "pyvenv.cfg").exists()):
                relocate(Path(inside.root, venv), (self._site.repo, *layer.made_in), inside.root)
        Recorder(cell, self._origin).remember(pieces)
        with channel.listening(cell.folder) as listener:
            supervisor = self.sandbox.start(cell, listener)
        supervisors.record(cell.folder, supervisor)
        return cell

    def _environment(self, cell: Cell, inside: Inside, layer: Layer) -> dict[str, str]:
        site = self._site
        local = {"USER": os.path.basename(site.user_home), **site.toolchain_env, "HOME": site.user_home}
        # Without a ceiling, git would find whatever repository lies above a copy whose `.git` is gone.
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(inside.root)}
        usual = {} if inside.path is None else {**local, "PATH": inside.path}
        return {
            **UNATTENDED,
            **usual,
            **ceiling,
            **self._for_tools(cell, inside, layer),
            **self._variables,
            **inside.env,
        }

    def _for_tools(self, cell: Cell, inside: Inside, layer: Layer) -> dict[str, str]:
        """Package managers get the user's settings in every sandbox, or they would take a lock file for outdated."""
        site = self._site
        env = site.registries.env | layer.env
        if site.registries.npmrc and site.sandbox != "host":
            env["NPM_CONFIG_USERCONFIG"] = f"{inside.scratch}/npmrc"
        if site.sandbox != "host" and not cell.network:  # They then use their caches without asking first.
            env |= {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true"}
        venvs = [os.path.dirname(each) for each in layer.programs if os.path.basename(each) == "bin"]
        if venvs and "VIRTUAL_ENV" in site.toolchain_env:
            env["VIRTUAL_ENV"] = os.path.join(inside.root, venvs[0])
        return env

    def _frozen(self, inside: Inside, pieces: Sequence[Piece]) -> dict[str, str]:
        frozen = {os.path.join(inside.root, piece.path): piece.frozen for piece in pieces if piece.frozen}
        if not Path(inside.root).is_relative_to(self._site.repo):
            frozen[self._site.repo] = f"it is in the user's own checkout, and the workspace is {inside.root}"
        return frozen

    def _why_no_start(self, cell: Cell) -> Exception:
        said = printable(cell.log.read_bytes()).strip() if cell.log.exists() else ""
        if not said and disk.has_less_free(cell.folder, than_bytes=_ROOM_TO_START_BYTES):
            return OSError(errno.ENOSPC, disk.NO_SPACE, str(cell.folder))  # Its complaint did not fit in the log.
        if not said:
            return WorkspaceLost(f"The supervisor of the workspace in {cell.folder} was ended as it started.")
        return InputError(
            f"The {self._site.sandbox} sandbox did not start: {clip(said, _OUTPUT_CHARACTERS)}\n"
            "Run `argus doctor`, or choose another with `--sandbox`."
        )


def delete(path: Path) -> None:
    """Delete whatever a command left: `rm` copes with any depth, and `chmod` with folders that were locked."""
    for argv in (["rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if os.path.lexists(path):
            subprocess.run([*argv, path], env={"PATH": os.defpath}, stdin=subprocess.DEVNULL, capture_output=True)
