"""The layer that a tree's workspaces get: the dependencies that this very tree declares.

    layers/KEY            the layer for one set of manifests
    layers/KEY.TREE       one try at it. A failure is kept here alone, so another tree tries again
    layers/install-ID     one install that the Engineer asked for

Inferred installs add to what is there: the base's to the user's environment, and any other tree's to the base's.
The contract's own `setup` always starts from the user's.
"""

import os
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from argus.activities.workspace import build_once, launcher, mounts
from argus.activities.workspace.declared import Declared, declared_by, is_manifest
from argus.activities.workspace.errors import SetupFailed
from argus.activities.workspace.live import LiveWorkspace
from argus.activities.workspace.recorder import Recorder
from argus.activities.workspace.snapshots import Snapshots
from argus.core.activities import Installed
from argus.core.text import clip, printable
from argus.core.units import format_seconds
from argus.core.values import Tree
from argus.core.workspace import Registries, SandboxSpec
from argus.projects.discovery import Project
from argus.repository import layers
from argus.repository.layers import Layer
from argus.repository.origin import Origin, load, save
from argus.repository.paths import within
from argus.system import durability
from argus.system.git import Git

_SETUP_SECONDS = 3_600
_OUTPUT_CHARACTERS = 3_000
_OTHER_HOSTS = " If it downloads from anywhere but your package registries, list the hosts under `network`."


class _Job(NamedTuple):
    script: str
    project: Project | None = None
    """None for a command of the contract's."""
    outputs: tuple[str, ...] = ()


class Environments:
    def __init__(
        self,
        folder: Path,
        sandbox_spec: SandboxSpec,
        origin: Origin,
        git: Git,
        sandbox_launcher: launcher.SandboxLauncher,
    ) -> None:
        self._folder, self._sandbox_spec, self._origin, self._launcher = (
            folder / "layers",
            sandbox_spec,
            origin,
            sandbox_launcher,
        )
        self._snapshots = Snapshots(git, folder)

    async def layer_for(self, tree: Tree, *, strict: bool) -> Layer:
        """If the tree's own dependencies cannot be installed: `SetupFailed` when `strict`, and else the base's."""
        declared, base = await self.declared(tree), await self._base()
        layer = await (self._of_base() if declared.key == base.key else self._of_other(declared, base))
        if layer.failures and declared.key != base.key:
            if strict:
                raise SetupFailed("\n".join(layer.failures.values()))
            layer = await self._of_base()
        programs = await to_thread(layers.program_folders, layer.pieces, declared.folders)
        return replace(layer, toolchains=declared.toolchains, programs=programs)

    async def base_failures(self) -> dict[str, str]:
        """By project, why the base's dependencies could not be installed."""
        return (await self._of_base()).failures

    async def fingerprint(self) -> str | None:
        """Of all that the base's checks can see besides its tree. None if they may see something that is not known.

        That is so with a network, with variables, which tend to name things on one, and with packages just installed.
        """
        spec, layer = self._sandbox_spec, await self._of_base()
        if spec.network or spec.env or layer.made_in:
            return None
        if not (system := await to_thread(self._launcher.sandbox.system_version, spec)):
            return None
        pieces = await to_thread(lambda: [layers.fingerprint(piece) for piece in layer.pieces])
        facts = [
            spec.but(mission="", registries=Registries()).model_dump_json(),
            self._origin.base().head,
            system,
            pieces,
        ]
        return sha256(repr(facts).encode()).hexdigest()

    async def outdated_locks(self, tree: Tree) -> tuple[str, ...]:
        """The lock files that the install for this tree, if there was one, had to change."""
        if (key := (await self.declared(tree)).key) == (await self._base()).key:
            return ()
        link = self._folder / key
        return (await to_thread(_loaded, link)).updated if await to_thread(link.is_symlink) else ()

    async def install(self, tree: Tree, request: str) -> Installed:
        """Install what the tree declares, and bring its lock files up to date. A repeat of a `request` does nothing."""
        declared, base = await self.declared(tree), await self._base()
        if not (self._sandbox_spec.setup or declared.fingerprints):
            why = "has no manifest of npm, pnpm, Yarn, uv, Poetry, pip, Cargo or Go"
            why = why if self._sandbox_spec.infers_setup else "is used as it is, since the contract has no `setup`"
            return Installed(tree=tree, report=f"Nothing was installed: the repository {why}.", failed=True)

        async def build(draft: Path) -> None:
            under = await self._beneath()
            # Go's sums follow the imports, so they can change when no manifest has.
            due = [each for each in declared.in_use if each.id in under.failures or each.ecosystem == "go"]
            projects = list(dict.fromkeys([*declared.changed_since(base), *due])) or declared.in_use
            await self._build(draft, declared, under, await self._jobs(declared, projects, on_request=True))

        layer = await self._once(link := self._folder / f"install-{sha256(request.encode()).hexdigest()[:16]}", build)
        if layer.failures:
            return Installed(tree=tree, report="\n".join(layer.failures.values()), failed=True)
        updated = await self._snapshots.graft(tree, take_from=layer.tree, paths=layer.updated)
        # The base is judged on a layer that no agent's tree had a part in, unless it has none that works.
        if (key := (await self.declared(updated)).key) != base.key or (await self._of_base()).failures:
            await to_thread(_publish, link, key, replace(layer, updated=()))
        locks = f"\nBrought up to date: {clip(', '.join(layer.updated), 500)}." if layer.updated else ""
        return Installed(tree=updated, report=f"{layer.report}{locks}")

    async def _of_base(self) -> Layer:
        """A failed inferred install is only recorded: the checks may not need it, and trying them will tell."""
        base, given = await self._base(), await to_thread(self._given)
        if not (self._sandbox_spec.setup or base.fingerprints):
            link = self._folder / base.key
            return await to_thread(_loaded, link) if await to_thread(link.is_symlink) else given

        async def build(draft: Path) -> None:
            installers = {each.id: base.installer(each, self._checkout) for each in base.in_use if base.fingerprints}
            lacking = [each.project for each in installers.values() if not await to_thread(each.has_nothing_to_do)]
            failures = (await self._build(draft, base, given, await self._jobs(base, lacking))).failures
            for name, failure in failures.items():
                if self._sandbox_spec.setup:
                    raise SetupFailed(failure)
                if foreign := installers[name].foreign_commands():
                    raise SetupFailed(
                        f"The checks would run the `{foreign[0]}` on your PATH in place of the project's own. Install "
                        f"the project in a `.venv`, or give the contract a `setup`. {failure}"
                    )

        return await self._once(self._folder / base.key, build)

    async def _of_other(self, declared: Declared, base: Declared) -> Layer:
        if await to_thread((link := self._folder / declared.key).is_symlink):
            return await to_thread(_loaded, link)

        async def build(draft: Path) -> None:
            jobs = await self._jobs(declared, declared.changed_since(base))
            await self._build(draft, declared, await self._beneath(), jobs)

        layer = await self._once(attempt := self._folder / f"{declared.key}.{declared.tree}", build)
        if not layer.failures:
            await to_thread(_publish, attempt, declared.key, layer)
        return layer

    async def _jobs(self, declared: Declared, projects: Sequence[Project], *, on_request: bool = False) -> list[_Job]:
        if self._sandbox_spec.setup:
            return [_Job(command) for command in self._sandbox_spec.setup]
        base = await self._base()

        def job(project: Project) -> _Job:
            installer = declared.installer(project, self._checkout)
            before = None if declared.key == base.key else base.files
            return _Job(installer.script(before, on_request=on_request), project, installer.outputs)

        return [await to_thread(job, project) for project in projects]

    async def _build(self, draft: Path, declared: Declared, under: Layer, jobs: Sequence[_Job]) -> Layer:
        layer = replace(under, failures={}, report="", tree="", updated=())
        if jobs:
            layer = await self._run(draft, declared, layer, jobs)
        await to_thread(_save, draft, layer)
        await to_thread(durability.flush_tree, draft)
        return layer

    async def _run(self, draft: Path, declared: Declared, under: Layer, jobs: Sequence[_Job]) -> Layer:
        programs = layers.program_folders(under.pieces, declared.folders) if self._sandbox_spec.setup else ()
        start = replace(under, toolchains=declared.toolchains, programs=programs)
        instance = await self._launcher.start(draft, declared.tree, start, setting_up=True)
        live, failures, reports = LiveWorkspace(self._launcher.sandbox, instance, self._origin), {}, []
        for number, job in enumerate(jobs):
            result = await live.run(str(number), job.script, timeout_seconds=_SETUP_SECONDS)
            printed = clip(printable(result.output).strip(), _OUTPUT_CHARACTERS)
            if result.exit_code == 0:
                reports.append(f"Installed {job.project or f'by `{job.script}`'}.\n{printed}".strip())
                continue
            failures[job.project.id if job.project else "setup"] = self._failure(job, result.exit_code, printed)
            if not job.project:
                break
        image = await to_thread(self._launcher.sandbox.save_image, instance)
        await to_thread(self._launcher.stop, draft)
        recorder, outputs = Recorder(instance, self._origin), {path for job in jobs for path in job.outputs}
        pieces = await to_thread(mounts.after_setup, instance, recorder.git, under.pieces)
        after = (await to_thread(recorder.snapshot)).tree
        changes = await self._snapshots.changes(declared.tree, after)
        edited = {each.path for each in changes if each.status == "modified" and is_manifest(each.path)}
        outputs = edited if self._sandbox_spec.setup else outputs
        # Where `uv sync` has just failed, `uv run` would fail alike, though the user's virtualenv may well serve.
        unsynced = any(job.project and job.project.tool == "uv" and job.project.id in failures for job in jobs)
        return Layer(
            env=under.env | ({"UV_NO_SYNC": "1"} if unsynced else {}),
            pieces=tuple(piece for piece in pieces if not within(piece.path, outputs)),
            image=image,
            caches=await to_thread(mounts.caches_after_setup, instance, under.caches),
            made_in=(*under.made_in, live.root),
            failures=failures,
            report="\n".join(reports),
            tree=after,
            updated=tuple(each.path for each in changes if within(each.path, outputs)),
        )

    def _failure(self, job: _Job, exit_code: int | None, printed: str) -> str:
        outcome = (
            f"took over {format_seconds(_SETUP_SECONDS)}" if exit_code is None else f"exited with code {exit_code}"
        )
        if job.project:
            return f"The dependencies of {job.project} could not be installed: it {outcome}, and printed:\n{printed}"
        hint = "" if self._sandbox_spec.network or self._sandbox_spec.sandbox == "host" else _OTHER_HOSTS
        return f"The setup command `{job.script}` {outcome}.{hint} It printed:\n{printed}"

    @property
    def _checkout(self) -> Path | None:
        """A fleet's worker has no checkout, and a container can use nothing that was installed for this system."""
        is_usable = not self._launcher.sandbox.own_system and self._sandbox_spec.has_checkout
        return Path(self._sandbox_spec.repo) if is_usable else None

    def _given(self) -> Layer:
        foreign = self._launcher.sandbox.own_system
        return Layer(tuple(piece for piece in self._origin.pieces() if not (foreign and layers.is_environment(piece))))

    async def _beneath(self) -> Layer:
        return await to_thread(self._given) if self._sandbox_spec.setup else await self._of_base()

    async def _base(self) -> Declared:
        return await self.declared((await to_thread(self._origin.base)).tree)

    async def declared(self, tree: Tree) -> Declared:
        return await to_thread(declared_by, self._sandbox_spec.model_dump_json(), self._origin.snapshots, tree)

    async def _once(self, link: Path, build: Callable[[Path], Awaitable[None]]) -> Layer:
        await build_once.once(link, build, self._launcher.discard)
        return await to_thread(_loaded, link)


def _save(folder: Path, layer: Layer) -> None:
    save(folder / "layer.json", **vars(layer))


def _loaded(link: Path) -> Layer:
    return Layer(**{name: value for name, value in load(link / "layer.json").items() if name != "format"})


def _publish(built: Path, key: str, layer: Layer) -> None:
    """Make it the layer for a key. One that it replaces stays on disk, for the workspaces that are using it."""
    (folder := built.resolve() / f"as-{token_hex(4)}").mkdir()
    _save(folder, layer)
    durability.flush_tree(folder)
    (link := built.with_name(folder.name)).symlink_to(folder.relative_to(built.parent))
    os.replace(link, built.with_name(key))
