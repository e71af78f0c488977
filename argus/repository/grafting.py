"""Changing a few paths of a large tree. Only the folders above them are read or written, and no index is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from argus.core.values import Tree
from argus.system.git import ABSENT, FOLDER, SUBMODULE, Entry, Git, joined

_KINDS = {FOLDER: "tree", SUBMODULE: "commit"}


def changes(before: Mapping[str, Entry], after: Mapping[str, Entry]) -> list[Entry]:
    gone = [entry._replace(mode=ABSENT) for path, entry in before.items() if path not in after]
    return gone + [entry for path, entry in after.items() if before.get(path) != entry]


def graft(git: Git, tree: Tree, changed: Sequence[Entry]) -> Tree:
    return (_folder(git, tree, changed) or git.text("mktree")) if changed else tree


def _folder(git: Git, tree: Tree | None, changed: Sequence[Entry]) -> Tree | None:
    """None stands for a folder with nothing in it, which git does not keep."""
    children = git.children(tree) if tree else {}
    below = defaultdict[str, list[Entry]](list)
    here = []
    for entry in changed:
        name, _, rest = entry.path.partition("/")
        if rest:
            below[name].append(entry._replace(path=rest))
        else:
            here.append(entry)
    # A file may have become a folder, or a folder a file, so what goes comes first and what is new comes last.
    for entry in here:
        if entry.mode == ABSENT:
            del children[entry.path]
    for name, inner in below.items():
        old = children.pop(name, None)
        if new := _folder(git, old.id if old else None, inner):
            children[name] = Entry(FOLDER, new, name)
    children |= {entry.path: entry for entry in here if entry.mode != ABSENT}
    lines = joined(f"{mode} {_KINDS.get(mode, 'blob')} {id_}\t{name}" for mode, id_, name in children.values())
    return git.text("mktree", "-z", stdin=lines) if lines else None
