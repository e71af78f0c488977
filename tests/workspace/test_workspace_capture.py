"""From the user's checkout to a base, a layer and a private `.git`."""

import os
import shutil
import subprocess

import pytest

from argus.activities.sandbox.bubblewrap import Bubblewrap
from argus.activities.workspace import FileProblem, SetupFailed
from argus.core.errors import InputError
from support.repo import Repo

pytestmark = pytest.mark.anyio


def everything_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def add_large_folder(repo, name="scratch"):
    for number in range(250):
        repo.put(f"{name}/part/{number}", "original\n")


def add_commits(repo, number):
    commit = "commit refs/heads/main\ncommitter T <t@example.com> {} +0000\ndata 1\nc\n"
    stream = commit.format(2**31) + "from HEAD^0\n" + "".join(commit.format(2**31 + n) for n in range(1, number))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream.encode(), check=True)


async def test_the_users_repository_is_only_read(each, monkeypatch):
    repo = each.repo
    repo.put("staged.txt", "staged")
    repo.git("add", "staged.txt")
    repo.put("notes.txt", "untracked")
    (repo.path / "stats.py").touch()
    add_large_folder(repo)
    before = everything_in(repo.path)
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / "wrong"))
    await each.start()
    assert each.base.dirty
    assert await each.sh("git status --porcelain; git reset -q --hard; cat staged.txt notes.txt") == "stageduntracked"
    await each.run("echo changed > scratch/part/1; git clean -qfdx; rm -rf ./*")
    await each.tree()
    assert everything_in(repo.path) == before


async def test_the_base_does_not_move_with_the_user(bench):
    bench.repo.put("scratch/version", "1")
    await bench.start()
    assert not bench.base.dirty
    assert bench.base.tree == bench.repo.git("rev-parse", "HEAD^{tree}").decode().strip()
    shutil.rmtree(bench.repo.path / ".git")
    bench.repo.put("scratch/version", "2")
    assert await bench.workspaces.capture() == bench.base
    await bench.reopen(bench.base.tree)
    assert await bench.sh("cat scratch/version; git log --format=%s") == "1Work\n"


async def test_history_reaches_the_last_tag_and_nothing_beyond_the_base(each):
    repo = each.repo
    repo.git("tag", "-am", "Release", "v1")
    add_commits(repo, 130)
    repo.git("checkout", "-qb", "future")
    repo.commit({"answer.txt": "42"})
    repo.git("tag", "v2")
    future = repo.git("rev-parse", "HEAD").decode().strip()
    repo.git("checkout", "-q", "main")
    repo.git("remote", "add", "origin", "https://user:secret@example.invalid/repo")
    await each.start()
    assert await each.sh("git describe") == repo.git("describe").decode()
    assert await each.sh("git for-each-ref --format='%(refname)'; git remote") == "refs/heads/main\nrefs/tags/v1\n"
    assert (await each.run(f"git cat-file -e {future}")).exit_code != 0
    await each.sh("git fsck && echo x > new && git add new && git commit -qm New")


async def test_a_long_history_is_cut(bench):
    add_commits(bench.repo, 130)
    await bench.start()
    assert await bench.sh("git rev-list --count HEAD") == "100\n"


async def test_personal_ignore_rules_are_honoured(bench):
    (bench.user_home / ".gitconfig").write_text("[core]\nexcludesFile = ~/ignore\n")
    (bench.user_home / "ignore").write_text("*.swp")
    bench.repo.put(".git/info/exclude", "*.local\n")
    for name in ("a.swp", "logs/b.local"):
        bench.repo.put(name, "")
    await bench.start()
    assert not bench.base.dirty
    await bench.sh("test -e a.swp && test -e logs/b.local && touch c.swp logs/source.py")
    assert await bench.changed() == {"logs/source.py": "added"}


async def test_secrets_come_only_when_carried(each):
    add_large_folder(each.repo)
    key = "-----BEGIN PRIVATE KEY-----\nprivate"
    files = {".env": "private", "deploy.pem": key, "scratch/part/.env": "private", "conf/.env.test": "carried"}
    for name, content in {**files, "scratch/id_rsa": "carried", "cert.pem": "public"}.items():
        each.repo.put(name, content)
    await each.start(carry=("conf/.env.*", "scratch/id_rsa"))
    assert (await each.run("grep -rl private .")).output == b""
    assert await each.sh("cat conf/.env.test scratch/id_rsa") == "carriedcarried"
    assert not files.keys() & set(await each.workspaces.snapshots.paths(await each.tree()))
    assert ".env, deploy.pem, scratch/part/.env" in each.base.notes[0]


@pytest.mark.parametrize("overlays", [True, False])
async def test_each_workspace_gets_pristine_ignored_files(each, monkeypatch, overlays):
    if not overlays:
        monkeypatch.setattr(Bubblewrap, "mounting", lambda *_: "read-only")
    add_large_folder(each.repo)
    each.repo.put("__pycache__/stats.pyc", "stale")
    await each.start()
    copied = (each.folder / "workspaces/work/1/copy/scratch/part").exists()
    assert copied == (each.kind != "bubblewrap" or not overlays)
    await each.sh("test ! -e __pycache__ && echo changed > scratch/part/1 && rm scratch/part/2 && touch scratch/new")
    await each.reopen(await each.tree())
    assert await each.sh("cat scratch/part/[12]; ls scratch") == "original\noriginal\npart\n"


async def test_ignored_files_are_never_written_through_a_link(bench, tmp_path):
    bench.repo.put("tests/scratch/generated", "")
    (tmp_path / "outside").mkdir()
    await bench.start()
    await bench.sh(f"rm -r tests; ln -s {tmp_path}/outside tests")
    await bench.reopen(await bench.tree())
    assert not list((tmp_path / "outside").iterdir())


async def test_setup_runs_once_for_each_set_of_manifests(each):
    add_large_folder(each.repo)
    each.repo.commit({"requirements.txt": "one\n"})
    install = "cp requirements.txt scratch/installed; rm scratch/part/1; echo $RANDOM$RANDOM > scratch/run"
    await each.start(setup=(install, "mkdir node_modules; cd node_modules; seq 300 | xargs touch", "touch generated"))
    first = await each.sh("test ! -e scratch/part/1 -a -e node_modules/7 -a -e generated && cat scratch/run")
    assert await each.changed() == {}
    await each.sh("echo edit >> stats.py; echo tampered > scratch/run")
    await each.reopen(await each.tree())
    assert await each.sh("cat scratch/run") == first
    await each.sh("echo two > requirements.txt")
    await each.reopen(await each.tree())
    assert await each.sh("cat scratch/installed") == "two\n"
    assert not (each.repo.path / "scratch/installed").exists()


async def test_a_failing_setup_is_named_with_its_output(each):
    with pytest.raises(SetupFailed, match=r"(?s)setup.*code 4.*no index"):
        await each.start(setup=("echo no $(echo index); exit 4",))


async def test_a_submodule_is_there_to_read_and_keeps_its_entry(each, tmp_path):
    Repo(tmp_path / "library").commit({"lib.py": "one"})
    each.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "library", "vendor/lib")
    each.repo.commit({"vendor/lib/lib.py": "dirty"})
    Repo(each.repo.path / "clone").commit({"other.py": "nested"})
    live = await each.start()
    assert not each.base.dirty
    assert "clone" in each.base.notes[0]
    assert await each.sh("git status --porcelain; cat vendor/lib/lib.py clone/other.py") == "dirtynested"
    assert not (await live.snapshot()).notes
    with pytest.raises(FileProblem, match="vendor/lib is a submodule"):
        await live.write("w", "vendor/lib/lib.py", b"")
    edit = await each.run("echo edited > vendor/lib/lib.py")
    snapshot = await live.snapshot()
    assert snapshot.tree == each.base.tree
    assert edit.exit_code != 0 or "vendor/lib" in snapshot.notes[0]


async def test_lfs_content_is_there_to_read_and_keeps_its_pointer(each):
    each.repo.git("config", "filter.lfs.clean", "sed s/^/pointer-to-/")
    each.repo.commit({".gitattributes": "*.bin filter=lfs\n", "model.bin": "weights\n"})
    live = await each.start()
    assert not each.base.dirty
    assert await each.sh("git status --porcelain; git reset -q --hard; cat model.bin") == "weights\n"
    with pytest.raises(FileProblem, match="Git LFS"):
        await live.write("w", "model.bin", b"")
    await each.sh("echo edited > model.bin; echo more > new.bin")
    snapshot = await live.snapshot()
    assert "model.bin" in snapshot.notes[0]
    await each.reopen(snapshot.tree)
    assert await each.sh("cat model.bin") == "weights\n"
    await each.deliver(snapshot.tree)
    assert each.repo.git("show", "argus/m1:model.bin", "argus/m1:new.bin") == b"pointer-to-weights\npointer-to-more\n"


async def test_a_sparse_checkout_is_not_a_deletion(bench):
    bench.repo.git("sparse-checkout", "set", "nothing")
    await bench.start()
    assert not bench.base.dirty
    await bench.sh("test -e tests/test_stats.py")


async def test_what_cannot_be_captured_is_named(bench, tmp_path):
    (tmp_path / "plain").mkdir()
    refusals = {
        "git init": {"repo": str(tmp_path / "plain")},
        "not a folder": {"repo": str(tmp_path / "absent")},
        "not the top": {"repo": str(bench.repo.path / "tests")},
        r"\.env\.absent": {"carry": (".env.absent",)},
        "relative path": {"carry": ("../plain",)},
    }
    for named, sandbox_spec in refusals.items():
        with pytest.raises(InputError, match=named):
            await bench.configure(**sandbox_spec).capture()
    bench.repo.git("checkout", "-qb", "other")
    bench.repo.commit({"stats.py": "theirs"})
    bench.repo.git("checkout", "-q", "main")
    bench.repo.commit({"stats.py": "ours"})
    with pytest.raises(subprocess.CalledProcessError):
        bench.repo.git("merge", "other")
    with pytest.raises(InputError, match=r"unmerged paths: stats\.py"):
        await bench.configure().capture()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
async def test_an_unreadable_file_is_named_unless_it_is_ignored(bench):
    for name in ("scratch/volume", "closed"):
        bench.repo.put(name, "x")
        (bench.repo.path / name).chmod(0)
    with pytest.raises(InputError, match="cannot be read: closed"):
        await bench.start()
    (bench.repo.path / "closed").unlink()
    live = await bench.start()
    await bench.sh("touch new; mkdir locked; touch locked/a; chmod 0 new locked")
    notes = " ".join((await live.snapshot()).notes)
    assert "cannot be read: new" in notes
    assert "locked" in notes
