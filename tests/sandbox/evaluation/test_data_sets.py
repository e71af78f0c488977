import pytest

from support.home import TestHome

ROWS = [
    {"instance_id": "Pallets__flask-1", "base_commit": "a" * 40, "problem_statement": "Café\u2028is wrong.\nMend it."},
    {"instance_id": "pallets__flask-2", "base_commit": "b" * 40, "problem_statement": "Another.", "image": "mine:1"},
]


def write_parquet(file):
    import pyarrow.parquet

    file.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"image": None} | row for row in ROWS]), file)


@pytest.mark.slow
def test_a_data_set_is_loaded_by_its_library_or_named_as_out_of_reach(tmp_path):
    """The library takes a folder of the data set's name for the data set."""
    env = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    words = "eval", "swebench", "Lite", "--model", "openai-chat:x", "--id", "none"
    home = TestHome(tmp_path / "home")
    done = home.cli(*words, env=env)
    assert (done.code, "SWE-bench/SWE-bench_Lite could not be loaded from Hugging Face" in done.stderr) == (2, True)
    write_parquet(tmp_path / "SWE-bench/SWE-bench_Lite/data/test-00000-of-00001.parquet")
    assert "The ids begin: Pallets__flask-1, pallets__flask-2." in home.cli(*words, env=env).stderr
