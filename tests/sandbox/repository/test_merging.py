import os

import pytest

from argus.core.workspace import SandboxSpec
from argus.repository.merging import merge
from argus.system.git import Git

LINES = "".join(f"{number}\n" for number in range(20))


@pytest.fixture
def merged(repo, tmp_path):
    repo.commit({"text": LINES, "blob": b"\0base"})
    sandbox_spec = SandboxSpec(mission="m", repo=str(repo.path), path=os.environ["PATH"], user_home=str(tmp_path))

    def side(files):
        for name, content in files.items():
            (repo.path / name).unlink() if content is None else repo.put(name, content)
        repo.git("add", "-A")
        tree = repo.git("write-tree").decode().strip()
        repo.git("reset", "-q", "--hard")
        return tree

    def run(ours, theirs):
        git = Git.private(sandbox_spec, repo.path / ".git")
        tree, conflicts = merge(git, tmp_path, side({}), side(ours), side(theirs), "theirs")
        return {path: repo.git("show", f"{tree}:{path}") for path in git.entries(tree)}, conflicts

    return run


def test_changes_to_different_places_are_both_kept(merged):
    ours = {"text": LINES.replace("0\n", "top\n", 1), "same": "x", "stats.py": None}
    files, conflicts = merged(ours, {"text": LINES + "end\n", "same": "x", "new/one": "1", "stats.py": None})
    assert not conflicts
    assert (files["text"].split()[0], files["text"].split()[-1], files["new/one"]) == (b"top", b"end", b"1")
    assert "stats.py" not in files


@pytest.mark.parametrize(
    ("ours", "theirs", "path", "kept"),
    [
        ({"new": "a\n"}, {"new": "b\n"}, "new", b"<<<<<<<"),
        ({"blob": b"\0ours"}, {"blob": b"\0theirs"}, "blob", b"\0ours"),
        ({"text": None}, {"text": "edited"}, "text", b"edited"),
        ({"text": "edited"}, {"text": None}, "text", b"edited"),
        ({"place": "a file"}, {"place/inner": "x"}, "place", b"a file"),
        ({"place/inner": "x"}, {"place": "a file"}, "place/inner", b"x"),
    ],
)
def test_a_clash_is_a_conflict_and_never_a_silent_loss(merged, ours, theirs, path, kept):
    files, conflicts = merged(ours, theirs)
    assert conflicts == list(theirs)
    assert files[path].startswith(kept)
