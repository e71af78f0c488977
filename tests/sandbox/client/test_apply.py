"""`apply` changes the working tree once, and never takes a patch for applied when it is not."""

import pytest

from argus.client.repository import apply
from support.repo import Repo

BLOCK = "a\nb\nc\n{}\nd\ne\nf\n"


@pytest.mark.parametrize("name", ["plain name", 'caf\u00e9 "quoted"'])
@pytest.mark.parametrize(
    ("before", "after", "mode"),
    [
        ("x\n", "x\n", 0o755),
        (BLOCK.format("wrong") + BLOCK.format("right"), BLOCK.format("right") * 2, 0o644),
        ("x\n" * 9, "x\n" * 10, 0o644),
    ],
    ids=["mode alone", "fits backwards elsewhere", "would apply twice"],
)
def test_a_patch_is_applied_exactly_once(repo, name, before, after, mode):
    repo.commit({name: before})
    repo.put(name, after)
    (file := repo.path / name).chmod(mode)
    patch = repo.git("diff", "--binary", "--full-index")
    repo.git("checkout", ".")
    assert [apply(repo.path, patch), apply(repo.path, patch)] == [True, False]
    assert (file.read_text(), bool(file.stat().st_mode & 0o100)) == (after, mode == 0o755)


@pytest.mark.parametrize(
    ("attribute", "before", "after"),
    [
        ("filter=vault", b"plain one\n", b"plain two\n"),
        ("text eol=crlf", b"one\r\nend\r\n", b"two\r\nend\r\n"),
        ("working-tree-encoding=UTF-16", "one\n".encode("utf-16"), "two\n".encode("utf-16")),
    ],
    ids=["filter", "line endings", "encoding"],
)
def test_a_file_that_git_converts_is_patched_as_it_is_on_disk(repo, tmp_path, attribute, before, after):
    for key in ("clean", "smudge"):
        repo.git("config", f"filter.vault.{key}", "tr a-z n-za-m")
    repo.commit({".gitattributes": f"*.x {attribute}\n", "old.x": before})
    raw = Repo(tmp_path / "raw")
    raw.commit({"old.x": before})
    raw.commit({"old.x": after, "new.x": after})
    patch = raw.git("diff", "--binary", "--full-index", "HEAD~")
    assert [apply(repo.path, patch), apply(repo.path, patch)] == [True, False]
    assert [(repo.path / name).read_bytes() for name in ("old.x", "new.x")] == [after, after]
