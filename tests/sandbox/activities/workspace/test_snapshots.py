"""What enters a snapshot, and what can be done with one."""

import os
import sys

import pytest

from support.repo import BUGGY

pytestmark = pytest.mark.anyio


async def test_a_snapshot_restores_exactly(any_sandbox):
    await any_sandbox.start()
    await any_sandbox.sh(
        r"printf 'a\r\nb\0' > data; echo x > tool; chmod +x tool; ln -s /nowhere link; rm stats.py; mkdir stats.py;"
        "echo '* text eol=crlf ident' > .gitattributes; echo '$Id$' > stats.py/inner; rm -r tests; echo file > tests"
    )
    tree = await any_sandbox.tree()
    await any_sandbox.sh("git reset -q --hard; git clean -qfdx")
    assert await any_sandbox.tree() == any_sandbox.base.tree
    await any_sandbox.reopen(tree)
    assert await any_sandbox.tree() == tree
    assert await any_sandbox.sh("test -x tool && readlink link && cat data stats.py/inner tests") == (
        "/nowhere\na\r\nb\0$Id$\nfile\n"
    )


async def test_quick_edits_of_the_same_size_are_all_seen(any_sandbox):
    live = await any_sandbox.start()
    for number in range(10):
        await any_sandbox.sh(f"printf {number} > stats.py")
        assert await any_sandbox.workspaces.snapshots.read((await live.snapshot()).tree, "stats.py") == b"%d" % number


async def test_stale_bytecode_never_masks_an_edit(sandbox):
    await sandbox.start(commands=(sys.executable,))
    check = f"{sys.executable} -c 'import m; print(m.x)'"
    assert await sandbox.sh(f"echo x=1 > m.py; {check}; echo x=2 > m.py; {check}") == "1\n2\n"


async def test_a_nested_repository_is_taken_as_plain_files(sandbox):
    await sandbox.start()
    await sandbox.sh(
        "echo edit >> stats.py; git init -q sub; echo a > sub/a; git init -q sub/deeper; echo b > sub/deeper/b;"
        "git init -q empty; git clone -q . clone; rm .gitignore; git init -q .gitignore; echo c > .gitignore/c"
    )
    changed = await sandbox.changed()
    assert {"stats.py", "sub/a", "sub/deeper/b", "clone/stats.py", ".gitignore/c"} <= changed.keys()
    assert not [path for path in changed if ".git/" in path or ".argus" in path]
    assert await sandbox.changed() == changed


async def test_no_git_configuration_in_the_copy_is_obeyed_outside(sandbox, tmp_path):
    await sandbox.start()
    marker = tmp_path / "ran"
    settings = f"git config core.fsmonitor 'touch {marker}'; git config filter.x.clean 'touch {marker}'"
    await sandbox.sh(f"{settings}; echo '* filter=x' > .gitattributes; git init -q sub; cd sub; {settings}; touch a")
    await sandbox.deliver(await sandbox.tree())
    assert not marker.exists()


async def test_a_folder_swapped_for_a_link_is_not_followed(sandbox, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/test_stats.py").write_text("private")
    await sandbox.start()
    await sandbox.sh(f"rm -r tests; ln -s {tmp_path}/outside tests")
    assert await sandbox.changed() == {"tests": "added", "tests/test_stats.py": "deleted"}


async def test_the_copy_may_lose_its_own_git_folder(any_sandbox):
    live = await any_sandbox.start()
    await any_sandbox.sh("rm -rf .git; touch new")
    assert await any_sandbox.changed() == {"new": "added"}
    assert (await live.glob("g", "n*")).lines == ("new",)


async def test_ignored_secret_and_large_files_stay_out(sandbox):
    sandbox.repo.commit({"big.bin": "x" * 2000, ".env.test": "A=1"})
    live = await sandbox.start(max_file_bytes=1000)
    await sandbox.sh("mkdir scratch; touch scratch/a .env .env.example grows; echo y >> big.bin; echo B=2 >> .env.test")
    assert "grows" in await sandbox.changed()
    await sandbox.sh("seq 1000 > grows")
    assert await sandbox.changed() == {".env.example": "added", "big.bin": "modified", ".env.test": "modified"}
    assert sorted((await live.snapshot()).notes) == [
        "Not in the snapshot, because they are new and over 1,000 bytes: grows.",
        "Not in the snapshot, because they look secret: .env.",
    ]


async def test_an_ordinary_configuration_file_is_no_secret(sandbox):
    await sandbox.start()
    await sandbox.sh("echo 'max_tokens = 100' > config.toml; echo 'save-exact=true' > .npmrc; touch secrets.py")
    assert (await sandbox.changed()).keys() == {"config.toml", ".npmrc", "secrets.py"}


async def test_a_file_that_comes_to_be_ignored_leaves_the_snapshot(sandbox):
    await sandbox.start()
    await sandbox.sh("mkdir out; touch out/a")
    assert "out/a" in await sandbox.changed()
    await sandbox.sh("printf 'out/\nstats.py\n' >> .gitignore")
    assert await sandbox.changed() == {".gitignore": "modified"}


async def test_the_users_ignored_files_stay_out_whatever_the_rules_become(sandbox):
    sandbox.repo.put("scratch/data", "private")
    sandbox.repo.put(".env", "KEY=1")
    await sandbox.start(carry=(".env",))
    await sandbox.sh("printf '!scratch\n!.env\n' > .gitignore")
    assert await sandbox.changed() == {".gitignore": "modified"}


async def test_a_file_name_may_be_anything(sandbox):
    names = ["-n", ":(top)x", "line\nbreak", "tab\tbed", "st*r", os.fsdecode(b"caf\xe9"), 'q"uote\\']
    for name in names:
        sandbox.repo.put(name, "old\n")
    live = await sandbox.start()
    await sandbox.sh('for name in ./*; do test -f "$name" && echo new > "$name"; done; git checkout -q stats.py')
    snapshots, tree = sandbox.workspaces.snapshots, await sandbox.tree()
    changes = await snapshots.changes(sandbox.base.tree, tree)
    assert len(changes) == len(names)
    for change in changes:
        assert change.model_validate_json(change.model_dump_json()) == change
        assert await snapshots.read(tree, change.path) == await live.read(change.path, change.path) == b"new\n"
        assert (await snapshots.diff(sandbox.base.tree, tree, [change.path])).count(b"diff --git") == 1
    assert (
        await snapshots.graft(tree, take_from=sandbox.base.tree, paths=[c.path for c in changes]) == sandbox.base.tree
    )
    assert (await sandbox.deliver(tree)).tree == tree


async def test_a_diff_with_whole_functions_has_the_method_and_not_its_whole_class(sandbox):
    methods = (f"    def {name}(self):\n" + "        pass\n" * 20 + f"        return '{name}'\n" for name in "abc")
    sandbox.repo.put("shapes.py", "class Shape:\n" + "\n".join(methods))
    await sandbox.start()
    await sandbox.sh("sed -i \"s/return 'b'/return 'B'/\" shapes.py")
    diff = await sandbox.workspaces.snapshots.diff(sandbox.base.tree, await sandbox.tree(), whole_functions=True)
    assert b"\n     def b(self):" in diff
    assert b"return 'c'" not in diff


async def test_a_graft_takes_removes_and_writes(sandbox, tmp_path):
    sandbox.repo.put("tool", "old")
    (sandbox.repo.path / "tool").chmod(0o755)
    await sandbox.start()
    await sandbox.sh("rm -r tests; touch tests conftest.py; echo more >> stats.py; chmod -x tool")
    snapshots = sandbox.workspaces.snapshots
    tree = await snapshots.graft(
        await sandbox.tree(),
        take_from=sandbox.base.tree,
        paths=["tests/test_stats.py", "conftest.py", "tool"],
        write={"tool": b"new", "a/b": b"\0"},
    )
    changes = await snapshots.changes(sandbox.base.tree, tree)
    assert [(c.path, c.status, c.added_lines) for c in changes] == [
        ("a/b", "added", 0),
        ("stats.py", "modified", 1),
        ("tool", "modified", 1),
    ]
    assert await snapshots.read(tree, "tests") is await snapshots.read(tree, "conftest.py") is None
    for _ in range(2):
        await sandbox.workspaces.export(tree, tmp_path / "out")
    exported = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert exported == set(await snapshots.paths(tree))
    assert (tmp_path / "out/stats.py").read_text() == BUGGY + "more\n"
    assert os.access(tmp_path / "out/tool", os.X_OK)
