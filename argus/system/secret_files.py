"""Telling the files that hold secrets, in a project, beside a toolchain or in the system's configuration."""

import fnmatch
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from argus.system.files import open_unfollowed


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns.split())), re.IGNORECASE)


_SECRET = _any_of(
    """.env .env.* *.env .envrc .dev.vars .netrc .pypirc .pgpass .git-credentials .htpasswd .vault-token .vault_pass*
    id_rsa id_dsa id_ecdsa id_ed25519 *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk master.key *.tfstate *.tfstate.backup
    credentials credentials.json credentials.toml credentials.y*ml secrets.json secrets.toml secrets.y*ml
    client_secret*.json service[-_]account*.json kubeconfig"""
)
_SECRET_FOLDER = _any_of(".ssh .aws .gnupg .kube .azure .secrets")
_TEMPLATE = _any_of("*.example *.sample *.template *.dist *.defaults example.* sample.* template.*")
_SOMETIMES_SECRET = _any_of(
    """*.pem *.key .npmrc .yarnrc .yarnrc.yml pip.conf uv.toml .condarc .gemrc .gitconfig gradle.properties
    auth.json auth.toml"""
)
# In a project these names are too ordinary to mean anything.
_TOOL_SETTINGS = _any_of("npmrc condarc gitconfig wgetrc environment auth.conf settings.xml config.toml")
_CREDENTIAL = re.compile(
    rb"PRIVATE KEY-----|\A\s*[\w+/=-]{32,}\s*\Z|://[^/\s@]+@|<password>"
    rb"|^[^#;\n]*(?:token|password|secret|_auth|api_?key|authorization|oauth)\w*[\"']?\s*[=:]\s*[\"']?[^\s$\"']",
    re.IGNORECASE | re.MULTILINE,
)
_COMMENT = re.compile(rb"<!--.*?-->|^\s*[#;].*?$", re.DOTALL | re.MULTILINE)


def looks_secret(folder: str | Path, name: str) -> bool:
    """Judged by its name or, for a kind of file that only sometimes holds a secret, by its content."""
    if _SECRET_FOLDER.match(name):
        return True
    if _SECRET.match(name):
        return not _TEMPLATE.match(name) and not os.path.isdir(os.path.join(folder, name))
    return bool(_SOMETIMES_SECRET.match(name)) and _holds_credential(os.path.join(folder, name))


def _is_secret_setting(folder: str | Path, name: str) -> bool:
    if _TOOL_SETTINGS.match(name):
        return _holds_credential(os.path.join(folder, name))
    return looks_secret(folder, name)


def _holds_credential(path: str) -> bool:
    with suppress(OSError), open_unfollowed(path) as file:
        return bool(_CREDENTIAL.search(_COMMENT.sub(b"", file.read(32_768) or b"")))
    return False


def beside_toolchain(root: Path) -> Iterator[Path]:
    """Package managers keep their tokens at the top of their folder, or in its `etc` or `conf`."""
    for folder in (root, root / "etc", root / "conf"):
        with suppress(OSError):
            yield from (folder / name for name in os.listdir(folder) if _is_secret_setting(folder, name))


def in_configuration(folder: str) -> Iterator[Path]:
    """What looks secret, and whatever is closed to other users: root could read that even with no capabilities."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH or _is_secret_setting(folder, entry.name):
                yield Path(entry)
            elif entry.is_dir():
                yield from in_configuration(entry.path)
