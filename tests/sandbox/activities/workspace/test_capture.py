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


async def test_the_users_repository_is_only_read(any_sandbox, monkeypatch):
    repo = any_sandbox.repo
    repo.put("staged.txt", "staged")
    repo.git("add", "staged.txt")
    repo.put("notes.txt", "untracked")
    (repo.path / "stats.py").touch()
    add_large_folder(repo)
    before = everything_in(repo.path)
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / "wrong"))
    await any_sandbox.start()
    assert any_sandbox.base.dirty
    assert (
        await any_sandbox.sh("git status --porcelain; git reset -q --hard; cat staged.txt notes.txt")
        == "stageduntracked"
    )
    await any_sandbox.run("echo changed > scratch/part/1; git clean -qfdx; rm -rf ./*")
    await any_sandbox.tree()
    assert everything_in(repo.path) == before


async def test_the_base_does_not_move_with_the_user(sandbox):
    sandbox.repo.put("scratch/version", "1")
    await sandbox.start()
    assert not sandbox.base.dirty
    assert sandbox.base.tree == sandbox.repo.git("rev-parse", "HEAD^{tree}").decode().strip()
    shutil.rmtree(sandbox.repo.path / ".git")
    sandbox.repo.put("scratch/version", "2")
    assert await sandbox.workspaces.capture() == sandbox.base
    await sandbox.reopen(sandbox.base.tree)
    assert await sandbox.sh("cat scratch/version; git log --format=%s") == "1Work\n"


async def test_history_reaches_the_last_tag_and_nothing_beyond_the_base(any_sandbox):
    repo = any_sandbox.repo
    repo.git("tag", "-am", "Release", "v1")
    add_commits(repo, 130)
    repo.git("checkout", "-qb", "future")
    repo.commit({"answer.txt": "42"})
    repo.git("tag", "v2")
    future = repo.git("rev-parse", "HEAD").decode().strip()
    repo.git("checkout", "-q", "main")
    repo.git("remote", "add", "origin", "https://user:secret@example.invalid/repo")
    await any_sandbox.start()
    assert await any_sandbox.sh("git describe") == repo.git("describe").decode()
    assert (
        await any_sandbox.sh("git for-each-ref --format='%(refname)'; git remote") == "refs/heads/main\nrefs/tags/v1\n"
    )
    assert (await any_sandbox.run(f"git cat-file -e {future}")).exit_code != 0
    await any_sandbox.sh("git fsck && echo x > new && git add new && git commit -qm New")


async def test_a_long_history_is_cut(sandbox):
    add_commits(sandbox.repo, 130)
    await sandbox.start()
    assert await sandbox.sh("git rev-list --count HEAD") == "100\n"


async def test_personal_ignore_rules_are_honoured(sandbox):
    (sandbox.user_home / ".gitconfig").write_text("[core]\nexcludesFile = ~/ignore\n")
    (sandbox.user_home / "ignore").write_text("*.swp")
    sandbox.repo.put(".git/info/exclude", "*.local\n")
    for name in ("a.swp", "logs/b.local"):
        sandbox.repo.put(name, "")
    await sandbox.start()
    assert not sandbox.base.dirty
    await sandbox.sh("test -e a.swp && test -e logs/b.local && touch c.swp logs/source.py")
    assert await sandbox.changed() == {"logs/source.py": "added"}


async def test_secrets_come_only_when_carried(any_sandbox):
    add_large_folder(any_sandbox.repo)
    key = "-----BEGIN PRIVATE KEY-----\nprivate"
    files = {".env": "private", "deploy.pem": key, "scratch/part/.env": "private", "conf/.env.test": "carried"}
    for name, content in {**files, "scratch/id_rsa": "carried", "cert.pem": "public"}.items():
        any_sandbox.repo.put(name, content)
    await any_sandbox.start(carry=("conf/.env.*", "scratch/id_rsa"))
    assert (await any_sandbox.run("grep -rl private .")).output == b""
    assert await any_sandbox.sh("cat conf/.env.test scratch/id_rsa") == "carriedcarried"
    assert not files.keys() & set(await any_sandbox.workspaces.snapshots.paths(await any_sandbox.tree()))
    assert ".env, deploy.pem, scratch/part/.env" in any_sandbox.base.notes[0]


@pytest.mark.parametrize("overlays", [True, False])
async def test_each_workspace_gets_pristine_ignored_files(any_sandbox, monkeypatch, overlays):
    if not overlays:
        monkeypatch.setattr(Bubblewrap, "mounting", lambda *_: "read-only")
    add_large_folder(any_sandbox.repo)
    any_sandbox.repo.put("__pycache__/stats.pyc", "stale")
    await any_sandbox.start()
    copied = (any_sandbox.folder / "workspaces/work/1/copy/scratch/part").exists()
    assert copied == (any_sandbox.kind != "bubblewrap" or not overlays)
    await any_sandbox.sh(
        "test ! -e __pycache__ && echo changed > scratch/part/1 && rm scratch/part/2 && touch scratch/new"
    )
    await any_sandbox.reopen(await any_sandbox.tree())
    assert await any_sandbox.sh("cat scratch/part/[12]; ls scratch") == "original\noriginal\npart\n"


async def test_ignored_files_are_never_written_through_a_link(sandbox, tmp_path):
    sandbox.repo.put("tests/scratch/generated", "")
    (tmp_path / "outside").mkdir()
    await sandbox.start()
    await sandbox.sh(f"rm -r tests; ln -s {tmp_path}/outside tests")
    await sandbox.reopen(await sandbox.tree())
    assert not list((tmp_path / "outside").iterdir())


async def test_setup_runs_once_for_each_set_of_manifests(any_sandbox):
    add_large_folder(any_sandbox.repo)
    any_sandbox.repo.commit({"requirements.txt": "one\n"})
    install = "cp requirements.txt scratch/installed; rm scratch/part/1; echo $RANDOM$RANDOM > scratch/run"
    await any_sandbox.start(
        setup=(install, "mkdir node_modules; cd node_modules; seq 300 | xargs touch", "touch generated")
    )
    first = await any_sandbox.sh("test ! -e scratch/part/1 -a -e node_modules/7 -a -e generated && cat scratch/run")
    assert await any_sandbox.changed() == {}
    await any_sandbox.sh("echo edit >> stats.py; echo tampered > scratch/run")
    await any_sandbox.reopen(await any_sandbox.tree())
    assert await any_sandbox.sh("cat scratch/run") == first
    await any_sandbox.sh("echo two > requirements.txt")
    await any_sandbox.reopen(await any_sandbox.tree())
    assert await any_sandbox.sh("cat scratch/installed") == "two\n"
    assert not (any_sandbox.repo.path / "scratch/installed").exists()


async def test_a_failing_setup_is_named_with_its_output(any_sandbox):
    with pytest.raises(SetupFailed, match=r"(?s)setup.*code 4.*no index"):
        await any_sandbox.start(setup=("echo no $(echo index); exit 4",))


async def test_a_submodule_is_there_to_read_and_keeps_its_entry(any_sandbox, tmp_path):
    Repo(tmp_path / "library").commit({"lib.py": "one"})
    any_sandbox.repo.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "library", "vendor/lib"
    )
    any_sandbox.repo.commit({"vendor/lib/lib.py": "dirty"})
    Repo(any_sandbox.repo.path / "clone").commit({"other.py": "nested"})
    live = await any_sandbox.start()
    assert not any_sandbox.base.dirty
    assert "clone" in any_sandbox.base.notes[0]
    assert await any_sandbox.sh("git status --porcelain; cat vendor/lib/lib.py clone/other.py") == "dirtynested"
    assert not (await live.snapshot()).notes
    with pytest.raises(FileProblem, match="vendor/lib is a submodule"):
        await live.write("w", "vendor/lib/lib.py", b"")
    edit = await any_sandbox.run("echo edited > vendor/lib/lib.py")
    snapshot = await live.snapshot()
    assert snapshot.tree == any_sandbox.base.tree
    assert edit.exit_code != 0 or "vendor/lib" in snapshot.notes[0]


async def test_lfs_content_is_there_to_read_and_keeps_its_pointer(any_sandbox):
    any_sandbox.repo.git("config", "filter.lfs.clean", "sed s/^/pointer-to-/")
    any_sandbox.repo.commit({".gitattributes": "*.bin filter=lfs\n", "model.bin": "weights\n"})
    live = await any_sandbox.start()
    assert not any_sandbox.base.dirty
    assert await any_sandbox.sh("git status --porcelain; git reset -q --hard; cat model.bin") == "weights\n"
    with pytest.raises(FileProblem, match="Git LFS"):
        await live.write("w", "model.bin", b"")
    await any_sandbox.sh("echo edited > model.bin; echo more > new.bin")
    snapshot = await live.snapshot()
    assert "model.bin" in snapshot.notes[0]
    await any_sandbox.reopen(snapshot.tree)
    assert await any_sandbox.sh("cat model.bin") == "weights\n"
    await any_sandbox.deliver(snapshot.tree)
    assert (
        any_sandbox.repo.git("show", "argus/m1:model.bin", "argus/m1:new.bin")
        == b"pointer-to-weights\npointer-to-more\n"
    )


async def test_a_sparse_checkout_is_not_a_deletion(sandbox):
    sandbox.repo.git("sparse-checkout", "set", "nothing")
    await sandbox.start()
    assert not sandbox.base.dirty
    await sandbox.sh("test -e tests/test_stats.py")


async def test_what_cannot_be_captured_is_named(sandbox, tmp_path):
    (tmp_path / "plain").mkdir()
    refusals = {
        "git init": {"repo": str(tmp_path / "plain")},
        "not a folder": {"repo": str(tmp_path / "absent")},
        "not the top": {"repo": str(sandbox.repo.path / "tests")},
        r"\.env\.absent": {"carry": (".env.absent",)},
        "relative path": {"carry": ("../plain",)},
    }
    for named, sandbox_spec in refusals.items():
        with pytest.raises(InputError, match=named):
            await sandbox.configure(**sandbox_spec).capture()
    sandbox.repo.git("checkout", "-qb", "other")
    sandbox.repo.commit({"stats.py": "theirs"})
    sandbox.repo.git("checkout", "-q", "main")
    sandbox.repo.commit({"stats.py": "ours"})
    with pytest.raises(subprocess.CalledProcessError):
        sandbox.repo.git("merge", "other")
    with pytest.raises(InputError, match=r"unmerged paths: stats\.py"):
        await sandbox.configure().capture()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
async def test_an_unreadable_file_is_named_unless_it_is_ignored(sandbox):
    for name in ("scratch/volume", "closed"):
        sandbox.repo.put(name, "x")
        (sandbox.repo.path / name).chmod(0)
    with pytest.raises(InputError, match="cannot be read: closed"):
        await sandbox.start()
    (sandbox.repo.path / "closed").unlink()
    live = await sandbox.start()
    await sandbox.sh("touch new; mkdir locked; touch locked/a; chmod 0 new locked")
    notes = " ".join((await live.snapshot()).notes)
    assert "cannot be read: new" in notes
    assert "locked" in notes
