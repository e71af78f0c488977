"""Choosing a mission's sandbox and image. `host` is never chosen, only asked for."""

from collections.abc import Callable
from pathlib import Path

from argus.config.contract_file import ContractFile
from argus.config.settings import Settings
from argus.core.errors import InputError
from argus.core.workspace import ResourceLimits, SandboxKind, SandboxSpec
from argus.system import sandboxes

_IMAGES = {
    "python:3.13": ("pyproject.toml", "setup.py", "requirements*.txt", "Pipfile"),
    "golang:1": ("go.mod",),
    "rust:1": ("Cargo.toml",),
    "maven:3": ("pom.xml",),
    "gradle:jdk21": ("build.gradle*",),
    "ruby:3": ("Gemfile",),
    "node:22": ("package.json",),
}
_BY_SOURCE = {"python:3.13": ("*.py", "*/*.py"), "node:22": ("*.[jt]s", "*/*.[jt]s")}
_ANY_OTHER = "buildpack-deps:stable"


def usual_sandbox(*, has_image: bool = False) -> SandboxKind:
    return "docker" if has_image or not sandboxes.bubblewrap_works() else "bubblewrap"


def image_for(root: Path) -> str:
    signs = (*_IMAGES.items(), *_BY_SOURCE.items())
    return next((image for image, patterns in signs if any(any(root.glob(each)) for each in patterns)), _ANY_OTHER)


def sandboxed(
    sandbox_spec: SandboxSpec, settings: Settings, written: ContractFile, tell: Callable[[str], None], *, here: bool
) -> SandboxSpec:
    """`here` says that it runs on this machine. A fleet's workers are Linux, and find their own engines."""
    image = (written.image or "").strip()
    kind = settings.sandbox or (usual_sandbox(has_image=bool(image)) if here or image else "bubblewrap")
    limits = ResourceLimits(
        **settings.resources.model_dump(exclude_none=True) | written.resources.model_dump(exclude_none=True)
    )
    sandbox_spec = sandbox_spec.but(park_seconds=settings.park_after or sandbox_spec.park_seconds)
    if kind != "docker":
        if limits.gpus:
            raise InputError(f"The {kind} sandbox cannot be given GPUs. Use `--sandbox docker`.")
        if image:
            tell(f"The {kind} sandbox runs no image, so {image} is not used.")
        return sandbox_spec.but(sandbox=kind, limits=limits)
    if not image:
        why = "" if settings.sandbox else "Bubblewrap cannot run here, so the sandbox is Docker. "
        image = image_for(Path(sandbox_spec.repo))
        tell(f"{why}No `image` was given, so this mission uses {image}.")
    return sandbox_spec.but(
        sandbox=kind, limits=limits, image=image, docker_host=sandboxes.docker_host() if here else ""
    )
