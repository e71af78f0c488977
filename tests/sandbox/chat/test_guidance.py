"""A project's guidance and skills reach the model, and nothing else comes in with them."""

import pytest

from argus.activities.turn.guidance import Guidance, checkout_reader, folders_below, folders_with_guidance
from argus.core.skills import read_skill


def guidance_of(repo, files):
    for name, content in files.items():
        repo.put(name, content)
    return Guidance(checkout_reader(repo.path), [""])


def test_imports_are_relative_to_their_file_and_each_is_read_once(repo):
    found = guidance_of(
        repo,
        {
            "CLAUDE.md": "\ufeffSee @docs/a.md.\r\nNot `@no.md`, me@no.md or @someone.\r\n```\r\n@no.md\r\n```\r\n",
            "docs/a.md": "@../CLAUDE.md (@b\\ c.md#part)",
            "docs/b c.md": "B".encode("utf-16"),
            ".claude/CLAUDE.md": "C @../docs/a.md",
            "no.md": "No.",
        },
    )
    assert list(found.files) == ["CLAUDE.md", "docs/a.md", "docs/b c.md", ".claude/CLAUDE.md"]
    assert (found.files["docs/b c.md"], found.notices) == ("B", [])


@pytest.mark.parametrize("name", ["../outside.md", "{outside}", "~/outside.md", "link.md", ".env", ".git/config"])
def test_an_import_reads_nothing_outside_or_private_and_says_so(repo, name):
    (outside := repo.path.parent / "outside.md").write_text("private")
    (repo.path / "link.md").symlink_to(outside)
    found = guidance_of(repo, {"AGENTS.md": "@" + name.format(outside=outside), ".env": "private"})
    assert list(found.files) == ["AGENTS.md"]
    assert "is not read" in found.notices[0]


def test_imports_share_the_limit(repo):
    found = guidance_of(repo, {"AGENTS.md": "@a.md @b.md", "a.md": "a" * 40_000, "b.md": "b"})
    assert sum(map(len, found.files.values())) == 32 * 1_024
    assert [notice.split()[0] for notice in found.notices] == ["a.md", "b.md"]


def test_which_folders_have_guidance_to_show():
    paths = ["AGENTS.md", ".claude/CLAUDE.md", "a/.claude/CLAUDE.md", "b/c/AGENTS.md", "d/NOT_AGENTS.md"]
    assert folders_with_guidance(paths) == ("a", "b/c")
    assert folders_below("/repo/a", "/repo", ["x", "b/c/x", "/repo/d/x", "/other/e/x"]) == ["a/b", "a/b/c", "d"]


@pytest.mark.parametrize(("written", "user_only"), [("true", True), ("'True' # mine", True), ("no", False)])
def test_a_skill_can_be_for_the_user_alone(written, user_only):
    skill = read_skill(f"---\r\ndescription: Ships.\r\ndisable-model-invocation: {written}\r\n---\r\nGo.", "ship")
    assert (skill.name, skill.user_only) == ("ship", user_only)
