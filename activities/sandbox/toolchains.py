"""Finding the toolchains that a mission names, wherever they are installed.

A program seldom works alone: it needs the installation around it, and whatever its links and its
first line lead to. Only the operator's own words and files are read here, never an agent's.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from argus.activities.sandbox.backend import PYTHON
from argus.core.workspace import SandboxSpec

SYSTEM = tuple(map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")))

_VERSION_MANAGER = re.compile(
    r"(/nix|/gnu|/snap|/opt/[^/]+|.*?/\.(?:pyenv|asdf|nvm|rbenv|nodenv|goenv|jenv|rvm|sdkman|volta|cargo|rustup"
    r"|bun|deno|ghcup|opam|linuxbrew|dotnet)|.*?/\.local/share/(?:mise|fnm|pnpm|uv/python))(?:/|$)"
)
_PROGRAM_FOLDERS = {"bin", "sbin", "condabin"}
_SHARED = ("/tmp", "/var/tmp", "/var/lib", "/run/user", "/home", "/opt", "/mnt", "/media", "/srv")
_SHARED_AT_HOME = (".local/share", ".local/state", ".config", ".cache", "Desktop", "Documents", "Downloads")
_NEVER = ("/proc", "/dev", "/sys")
_NEEDED_AT_HOME = {
    ".cargo/bin": (".rustup",),
    ".local/bin": (".local/lib",),
    ".asdf/shims": (".tool-versions",),
    ".local/share/mise/shims": (".config/mise/config.toml",),
}
_CERTIFICATES = ("/etc/ssl", "/etc/ssl/certs", "/etc/pki/tls/certs")
_VERSIONS = ("versions/*", "versions/node/*", "installs/*/*", "toolchains/*")
_INSTALLED = ("bin", "lib", "lib/*-linux-*", "lib/node_modules", "lib/python*/*-packages", "python*/site-packages")
_MOST_LINKS = 40


@dataclass
class Toolchains:
    places: set[Path] = field(default_factory=set)
    """Real paths to show, read-only."""
    links: dict[Path, str] = field(default_factory=dict)
    """The symlinks on the way to them."""


def find(sandbox_spec: SandboxSpec, *, online: bool = False, installing: bool = False) -> Toolchains:
    """What a sandbox needs besides the system's folders and the repository. Nothing in it lies within another part."""
    search = _Search(sandbox_spec)
    search.installation(Path(sys.base_prefix))
    search.program(Path(PYTHON))
    for entry in dict.fromkeys(sandbox_spec.path.split(os.pathsep)):
        search.path_entry(Path(sandbox_spec.repo, entry))
    for value in (*sandbox_spec.toolchain_env.values(), *(sandbox_spec.registries.folders if installing else ())):
        for entry in filter(os.path.isabs, value.split(os.pathsep)):
            search.installation(Path(entry))
    if online:
        for entry in filter(
            os.path.isabs, (*_CERTIFICATES, *sandbox_spec.toolchain_env.get("SSL_CERT_DIR", "").split(":"))
        ):
            search.certificates(Path(entry))
    for marker in _virtualenvs(sandbox_spec):
        search.installation(marker.parent)
    for command in (*sandbox_spec.commands, *sandbox_spec.setup, *sandbox_spec.services):
        for word in _words(command):
            if "/" not in word or command not in sandbox_spec.untrusted:
                search.word(word)
    return search.result()


def last_installs(sandbox_spec: SandboxSpec) -> list[tuple[str, int]]:
    """When each folder that programs and packages are installed into last gained or lost an entry."""
    prefixes = {Path("/usr"), Path("/usr/local"), *find(sandbox_spec).places}
    prefixes |= {each for prefix in prefixes for pattern in _VERSIONS for each in prefix.glob(pattern)}
    folders = {*prefixes, *(each for prefix in prefixes for pattern in _INSTALLED for each in prefix.glob(pattern))}
    return sorted((str(each), each.stat().st_mtime_ns) for each in folders if os.path.exists(each))


def _virtualenvs(sandbox_spec: SandboxSpec) -> Iterator[Path]:
    """The marks of those in the checkout, whose interpreters lie elsewhere."""
    yield from Path(sandbox_spec.repo, sandbox_spec.folder).glob("*/pyvenv.cfg")
    for folder in ("*", "*/.venv", "*/venv", "*/*/.venv"):
        yield from Path(sandbox_spec.repo).glob(f"{folder}/pyvenv.cfg")


def _words(command: str, depth: int = 0) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):
        for word in lexer:
            yield from filter(None, re.split("[=:]", word))
            if " " in word and depth < 2:  # It may be a command itself, as after `sh -c`.
                yield from _words(word, depth + 1)


class _Search:
    def __init__(self, sandbox_spec: SandboxSpec) -> None:
        self._sandbox_spec = sandbox_spec
        self._home = Path(sandbox_spec.user_home)
        self._found = Toolchains()
        self._seen: set[Path] = set()
        homes = {self._home, self._home.resolve()}
        shared = [*map(Path, _SHARED), *(home / name for home in homes for name in _SHARED_AT_HOME)]
        self._too_wide = {*shared, *(above for place in (*shared, Path(sandbox_spec.repo)) for above in place.parents)}

    def result(self) -> Toolchains:
        covering = {*self._found.places, *SYSTEM, Path(self._sandbox_spec.repo)}
        places = self._found.places - {*SYSTEM, Path(self._sandbox_spec.repo)}
        return Toolchains(
            {place for place in places if covering.isdisjoint(place.parents)},
            {link: to for link, to in self._found.links.items() if covering.isdisjoint((link, *link.parents))},
        )

    def word(self, word: str) -> None:
        if "/" not in word:
            if on_path := shutil.which(word, path=self._sandbox_spec.path):
                self.program(Path(self._sandbox_spec.repo, on_path))
            return
        path = Path(self._sandbox_spec.repo, re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: str(self._home), word))
        if path.name in _PROGRAM_FOLDERS:
            self.path_entry(path)
        elif os.path.isfile(path) and (os.access(path, os.X_OK) or path.parent.name in _PROGRAM_FOLDERS):
            self.program(path)

    def path_entry(self, entry: Path) -> None:
        folder = self._follow(entry)
        if not folder or not folder.is_dir() or folder in self._too_wide:
            return
        self.installation(self._installation_of(folder) or folder)
        for name, needs in _NEEDED_AT_HOME.items():
            for needed in needs if entry == self._home / name else ():
                self._show(self._home / needed)
        if folder not in (Path("/usr/bin"), Path("/usr/sbin")):
            with suppress(OSError), os.scandir(folder) as programs:
                for program in programs:
                    if program.is_symlink() and "/" in os.readlink(program):
                        self.program(Path(program))

    def program(self, path: Path) -> None:
        real = self._follow(path)
        if not real or path in self._seen or not real.is_file():
            return
        self._show(real)
        # By the name that it was reached by: many virtualenvs lead to one interpreter.
        self._seen.add(path)
        # A virtualenv's interpreter is a link out of it, so both ends count.
        for folder in {path.parent.resolve(), real.parent}:
            if installation := self._installation_of(folder):
                self.installation(installation)
        with suppress(OSError), real.open("rb") as file:
            if interpreter := re.match(rb"#!\s*(/\S+)", file.readline(512)):
                self.program(Path(os.fsdecode(interpreter[1])))

    def installation(self, path: Path) -> None:
        root = self._show(path)
        if not root or root in self._seen:
            return
        self._seen.add(root)
        with suppress(OSError):
            if home := re.search(r"^home\s*=\s*(.+)$", (root / "pyvenv.cfg").read_text(errors="replace"), re.M):
                self.program(root / "bin/python")
                if (base := self._follow(Path(home[1].strip()))) and (found := self._installation_of(base)):
                    self.installation(found)

    def certificates(self, folder: Path) -> None:
        """A folder of TLS roots is mostly links, and on some systems they lead out of `/etc` and `/usr`."""
        with suppress(OSError):
            for link in filter(Path.is_symlink, (folder, *folder.iterdir())):
                self._show(link)

    def _installation_of(self, folder: Path) -> Path | None:
        """The whole of what a folder of programs belongs to, where that can be told."""
        parent = folder.parent
        if os.path.exists(parent / "pyvenv.cfg"):
            return parent
        if managed := _VERSION_MANAGER.match(str(folder)):
            return Path(managed[1])
        if "node_modules" in folder.parts:
            return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
        if parent in self._too_wide:
            return None
        is_prefix = any(os.path.isdir(parent / name) for name in ("lib", "libexec", "conda-meta", "pkg/tool"))
        # A checkout with `bin` and `lib` is somebody's project, with who knows what beside them.
        if folder.name in _PROGRAM_FOLDERS and is_prefix and os.path.exists(parent / ".git"):
            self._show(parent / "lib")
            return folder
        return parent if folder.name == "shims" or (folder.name in _PROGRAM_FOLDERS and is_prefix) else None

    def _show(self, path: Path) -> Path | None:
        real = self._follow(path)
        if not real or real in self._too_wide or any(map(real.is_relative_to, _NEVER)):
            return None
        if not (real.is_dir() or real.is_file()):  # A socket would be a way out.
            return None
        self._found.places.add(real)
        return real

    def _follow(self, path: Path) -> Path | None:
        """The real path, if it exists. The links on the way are remembered, so the same spelling works inside."""
        real, ahead, links = "/", list(reversed(path.parts)), {}
        for _ in range(_MOST_LINKS * 20):
            if not ahead:
                break
            step = os.path.normpath(os.path.join(real, ahead.pop()))
            if os.path.islink(step):
                links[Path(step)] = target = os.readlink(step)
                ahead += reversed(Path(target).parts)
            else:
                real = step
        if ahead or not os.path.exists(real):
            return None
        self._found.links |= {link: to for link, to in links.items() if not any(map(link.is_relative_to, _NEVER))}
        return Path(real)
