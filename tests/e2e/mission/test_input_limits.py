import pytest

from argus import InputError


def test_held_out_files_past_the_limit_start_nothing(own_home, repo, model, tmp_path):
    (folder := tmp_path / "hidden").mkdir()
    with (folder / "data").open("wb") as sparse:
        sparse.truncate(100_000_001)
    with pytest.raises(InputError, match="hidden holds over 100 MB"):
        own_home.launch(repo, model(), terms={"held_out": {"run": "true", "files": str(folder)}})
    assert own_home.missions() == []
