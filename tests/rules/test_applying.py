"""`apply` changes the working tree once, and never takes a patch for applied when it is not."""

import pytest

from argus.client.repository import apply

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
