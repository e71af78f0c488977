"""Reading, writing and searching, on every back end."""

import resource
import subprocess
import sys

import pytest

from argus.activities.sandbox.supervisor.wire import native, portable
from argus.activities.workspace import FileProblem

pytestmark = pytest.mark.anyio


async def test_a_write_keeps_mode_and_links(any_sandbox):
    live = await any_sandbox.start()
    await any_sandbox.sh("echo old > tool; chmod 750 tool; ln -s tool soft; echo longer-than-new > a; ln a hard")
    for path in ("soft", "hard", "new/deep/file"):
        await live.write(path, path, b"\xef\xbb\xbfnew\r\n")
    await any_sandbox.sh("test -L soft && test -x tool && cmp tool new/deep/file && cmp a tool && test a -ef hard")
    assert await live.read("r", "tool") == b"\xef\xbb\xbfnew\r\n"


async def test_a_repeated_write_does_not_undo_later_work(any_sandbox):
    live = await any_sandbox.start()
    await live.write("call", "file", b"first")
    await any_sandbox.sh("printf second > file")
    await live.write("call", "file", b"first")
    assert await live.read("call", "file") == b"second"


@pytest.mark.parametrize("linked", [False, True])
def test_a_write_that_does_not_fit_leaves_the_file_whole(tmp_path, linked):
    (tmp_path / "file").write_text("whole")
    if linked:
        (tmp_path / "link").hardlink_to(tmp_path / "file")
    write = "from argus.activities.sandbox.supervisor.files import write; write('file', bytes(10**5), {})"
    done = subprocess.run(
        [sys.executable, "-B", "-c", write],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert b"file too large" in done.stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {"whole"}


async def test_problems_are_sentences(any_sandbox):
    live = await any_sandbox.start()
    await any_sandbox.sh("mkfifo pipe; touch locked; chmod 444 locked")
    problems = {
        "nonesuch does not exist": live.read("1", "nonesuch"),
        "tests is a folder": live.read("2", "tests"),
        "too large": live.read("3", "stats.py", max_bytes=10),
        "not a regular file": live.read("4", "pipe"),
        "locked is read-only": live.write("5", "locked", b""),
        "a part of it is a file": live.write("6", "stats.py/inner", b""),
        "is a file": live.list("7", "stats.py"),
        "not a valid pattern": live.grep("8", "("),
        "not a valid path": live.read("9", "a\0b"),
        "nowhere does not exist": live.glob("10", "*", "nowhere"),
    }
    for sentence, call in problems.items():
        with pytest.raises(FileProblem, match=sentence) as problem:
            await call
        assert problem.value.missing == ("does not exist" in sentence)


async def test_the_users_own_files_cannot_be_written_by_their_path(any_sandbox):
    live = await any_sandbox.start()
    if any_sandbox.kind == "host":
        with pytest.raises(FileProblem, match="user's own checkout"):
            await live.write("w", f"{any_sandbox.repo.path}/stats.py", b"")
    else:
        await live.write("w", f"{any_sandbox.repo.path}/stats.py", b"")
    assert any_sandbox.repo.git("status", "--porcelain") == b""


async def test_searches_skip_what_is_ignored_or_binary_unless_pointed_at_it(any_sandbox):
    any_sandbox.repo.put("scratch/deep/old.py", "def mean(): ...\n")
    any_sandbox.repo.put("blob.py", b"def mean\0")
    live = await any_sandbox.start()
    assert (await live.list("1")).lines == (".gitignore", "blob.py", "scratch/", "stats.py", "tests/")
    assert (await live.glob("2", "**/*.{py,txt}")).lines == ("blob.py", "stats.py", "tests/test_stats.py")
    assert (await live.glob("3", "scratch/**/*.py")).lines == ("scratch/deep/old.py",)
    assert (await live.glob("4", "test_[r-t]*.p?", "tests")).lines == ("tests/test_stats.py",)
    assert (await live.grep("5", "DEF MEAN", ignore_case=True)).lines == ("stats.py:5:def mean(xs):",)
    assert (await live.grep("6", "def mean", "scratch")).lines == ("scratch/deep/old.py:1:def mean(): ...",)
    assert len((await live.grep("7", "mean", glob="test_*.py")).lines) == 3
    assert len((await live.grep("8", "def", "stats.py")).lines) == 2
    await any_sandbox.sh("seq 9 > numbers")
    around = (await live.grep("9", "[134]|9", "numbers", context_lines=1)).lines
    assert " ".join(around).replace("numbers", "") == ":1:1 -2-2 :3:3 :4:4 -5-5 -8-8 :9:9"


async def test_results_are_bounded_and_say_so(any_sandbox):
    live = await any_sandbox.start()
    await any_sandbox.sh("mkdir many; cd many; seq 1200 | xargs touch; seq 5000 > 1; printf '%09000d needle' 0 > 2")
    for call in (live.list("1", "many"), live.glob("2", "many/*"), live.grep("3", r"\d", "many")):
        assert (await call).cut
    [line] = (await live.grep("4", "needle")).lines
    assert line.endswith("needle")
    assert len(line) < 400


async def test_a_runaway_regex_is_stopped(any_sandbox):
    live = await any_sandbox.start()
    await live.write("w", "bait", b"a" * 100 + b"!")
    with pytest.raises(FileProblem, match="was stopped"):
        await live.grep("g", "(a+)+$", timeout_seconds=0.5)
    await any_sandbox.sh("true")


@pytest.mark.parametrize("name", ["plain", "café", "\udcff\udcfe", "\U0010fe80", "\udcc3\U0010feff"])
def test_any_file_name_survives_as_valid_text(name):
    assert native(portable(name).encode().decode()) == name
