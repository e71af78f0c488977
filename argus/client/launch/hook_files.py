"""Storing a hook's files. The sandbox cannot see the user's, and an agent could edit the repository's."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from argus.config.extensions.scripts import Mention, Scripts, source_of
from argus.core.errors import InputError
from argus.core.extensions import Hook, file_variable
from argus.core.session.hooks import GUARDS
from argus.core.text import headline
from argus.store.content import Store

_MOST_FILES = 200
_LARGEST_DATA_BYTES = 1_000_000
_HOLDS_SECRETS = re.compile(
    r"\.env.*|.*\.(env|pem|key)|\.\w*rc|\.(\w+_)?profile|argus_config\.yaml"
    r"|(.*[._-])?(secrets?|tokens?|credentials?|auth|keys?)(\.\w+)?",
    re.IGNORECASE,
)


def pinned(hook: Hook, scripts: Scripts, root: Path, store: Store) -> Hook:
    named = scripts.run_by(hook.command)
    first = {each.file for each in named}
    # A hook that is no guard may be there to try the agent's work, so it is given the project as the copy has it.
    code = [
        file
        for file in scripts.reached_by(hook.command)
        if (file in first or hook.event in GUARDS or not _is_the_projects(file, first, root))
        and not (_HOLDS_SECRETS.fullmatch(file.name) and not source_of(file).startswith("#!") and file not in first)
        and not file.name.startswith(".env")
    ]
    data = [
        file
        for script in code
        for file in scripts.named_beside(script)
        if not _HOLDS_SECRETS.fullmatch(file.name) and file.stat().st_size <= _LARGEST_DATA_BYTES
    ]
    if len({*code, *data}) > _MOST_FILES:
        raise InputError(
            f"The hook `{headline(hook.command)}` loads over {_MOST_FILES} files, which is the limit in a mission. "
            "Install it as a program, and name that."
        )
    contents = {file: file.read_bytes() for file in (*code, *data)}
    for file in code:
        if text := source_of(file):
            contents[file] = _redirected(text, scripts.loaded_by(file), code).encode(errors="surrogateescape")
    files = {str(file): store.put(content) for file, content in contents.items()}
    if hook.event in GUARDS:
        hook = held_to(hook, scripts.with_all_loaded(each.file for each in named if not each.span), root)
    return hook.but(files=files, pinned_command=_redirected(hook.command, named, code)) if files else hook


def held_to(hook: Hook, files: Iterable[Path], root: Path) -> Hook:
    """The hook with digests of the project's files among these, so that it runs only while they are unchanged."""
    in_project = (file for file in files if file.is_relative_to(root))
    return hook.but(
        digests={str(file.relative_to(root)): hashlib.sha256(file.read_bytes()).hexdigest() for file in in_project}
    )


def _is_the_projects(file: Path, scripts: Iterable[Path], root: Path) -> bool:
    own_folders = (script.parent for script in scripts if script.parent != root)
    return file.is_relative_to(root) and not any(map(file.is_relative_to, own_folders))


def _redirected(text: str, mentions: Iterable[Mention], files: Sequence[Path]) -> str:
    """Shell text in which each word that names one of the files names its pinned copy."""
    spans = {each.span: each.file for each in mentions if each.span and each.file in files}
    untouched = len(text)
    for (start, end), file in sorted(spans.items(), reverse=True):
        if end <= untouched:
            text, untouched = f'{text[:start]}"${file_variable(files.index(file))}"{text[end:]}', start
    return text
