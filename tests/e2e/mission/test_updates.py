import pytest

from argus import InputError
from support.model import FIX, SUBMIT, bash, write
from support.repo import BUGGY, FIXED

THEIRS = BUGGY.replace("+ 1)", "+ 1)  # theirs")
BOTH = FIXED.replace("/ len(xs)", "/ len(xs)  # theirs")


def test_update_merges_the_base_into_the_branch_once_no_marker_is_left(argus, repo, model):
    scripted = model(FIX, SUBMIT, bash("true"), SUBMIT, write("stats.py", BOTH), SUBMIT, bash("true"), SUBMIT)
    first = argus.run(repo, scripted)
    assert argus.update(first.id) is None
    with pytest.raises(InputError, match="no base 'nowhere'"):
        argus.update(first.id, base="nowhere")

    repo.commit({"stats.py": THEIRS, "new.txt": "new"})
    merged = argus.settled(argus.update(first.id).id)
    assert (merged.status, merged.branch, merged.round_of) == ("verified", first.branch, first.id)
    assert "Markers of a merge conflict are still in: stats.py" in scripted.seen_by("submit")[4].text
    parents = repo.git("log", "-1", "--format=%P", first.branch).split()
    assert parents == [first.commit.encode(), repo.git("rev-parse", "main").strip()]
    assert repo.git("diff", "--name-only", "main", first.branch) == b"stats.py\n"
    assert repo.git("show", f"{first.branch}:stats.py").decode() == BOTH

    repo.commit({"newer.txt": "newer"})
    repo.git("checkout", "-q", first.branch)
    again = argus.settled(argus.update(merged.id).id)
    assert again.branch == f"argus/{again.id}", "a branch that is checked out is left alone"
    assert (repo.git("rev-parse", "HEAD").decode().strip(), repo.git("status", "--porcelain")) == (merged.commit, b"")
    assert repo.git("show", f"{again.branch}:newer.txt") == b"newer"
