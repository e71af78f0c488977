"""A project's guidance and skills reach the model."""

from support.model import FIX, SUBMIT, bash, read, write


def test_a_chat_is_shown_a_folders_guidance_once_and_the_skill_that_the_user_calls(repo, chat_model, prompt):
    repo.put(
        ".claude/skills/ship/SKILL.md", "---\ndescription: S-1\ndisable-model-invocation: true\n---\nTo $ARGUMENTS"
    )
    repo.put(".claude/skills/test/SKILL.md", "---\ndescription: S-2\n---\n")
    repo.commit({"web/AGENTS.md": "W-3", "web/a/page": "x", "api/AGENTS.md": "A-4"})
    scripted = chat_model([read("web/a/page"), ("load_skill", {"name": "ship"})], write("web/new", "y"))
    prompt(scripted, "--permission-mode", "yolo", text="/ship staging")
    told = str(scripted.requests[-1])
    assert [told.count(each) for each in ("S-1", "S-2", "To staging", "W-3", "A-4")] == [0, 1, 1, 1, 0]
    assert "no such skill" in scripted.results[1]


def test_a_missions_guidance_comes_from_its_base(argus, repo, model):
    (outside := repo.path.parent / "outside.md").write_text("O-1")
    (repo.path / "CLAUDE.md").symlink_to("docs/rules.md")
    (repo.path / "link.md").symlink_to(outside)
    repo.commit({"docs/rules.md": "R-2 @link.md", "web/AGENTS.md": "@more.md", "web/more.md": "W-3", "web/page": "x"})
    scripted = model(bash("echo N-$((2+2)) > web/more.md"), read("web/page"), FIX, SUBMIT)
    argus.run(repo, scripted)
    told = scripted.seen_by("submit")[-1].text
    assert [each in told for each in ("O-1", "R-2", "W-3", "N-4")] == [False, True, True, False]
