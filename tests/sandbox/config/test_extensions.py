"""Hook files, trust and skills, as a repository and a home hold them."""

import json

import pytest

from argus import InputError
from argus.config.extensions import hooks_file, skill_files, trust
from argus.core.extensions import Hook
from argus.system.home import Home


def test_a_misspelt_event_is_an_error_and_another_programs_is_a_notice(tmp_path):
    file, notices = tmp_path / "hooks.yaml", []
    file.write_bytes(b"\xef\xbb\xbfhooks:\r\n  pre_tool_use: {hooks: ./guard}\r\n\r\n  Notification: []\r\n")
    assert hooks_file.load(file, notices) == [Hook(event="PreToolUse", command="./guard")]
    assert "no Notification event" in notices[0]
    file.write_text("hooks: {PreTolUse: []}")
    with pytest.raises(InputError, match="'PreTolUse' is not an event"):
        hooks_file.load(file, notices)


def test_trust_ends_when_the_file_or_its_script_changes(repo, tmp_path):
    ledger, file = trust.Trust(Home(tmp_path / "home"), repo.path), repo.path / trust.HOOKS
    hooks = {"hooks": {"Stop": [{"hooks": [{"command": 'python3 -u "$CLAUDE_PROJECT_DIR"/check.py stats.py'}]}]}}
    repo.commit({trust.HOOKS: json.dumps(hooks, indent="\t"), "check.py": "pass"})
    assert [hook.event for hook in hooks_file.load(file, [])] == ["Stop"]
    for changed, still in (("stats.py", True), ("check.py", False), (trust.HOOKS, False)):
        ledger.grant(file)
        repo.put(changed, (repo.path / changed).read_text() + "\n")
        assert ledger.covers(file) == still


def test_the_nearest_skill_wins_and_a_broken_one_is_named(repo, tmp_path, monkeypatch):
    home, notices = Home(tmp_path / "home"), []
    monkeypatch.setattr(skill_files, "ADMIN_SKILLS", tmp_path / "admin")
    places = [repo.path / ".argus/skills", repo.path / ".agents/skills", home.skills, home.skills / ".system"]
    for rank, place in enumerate([*places, tmp_path / "admin"]):
        for name in (f"s{number}" for number in range(rank + 1)):
            (place / name).mkdir(parents=True)
            (place / name / "SKILL.md").write_text(f"\ufeff---\r\nname: {name}\r\ndescription: Use: {rank}\r\n---\r\n")
    repo.put(".argus/skills/bad/SKILL.md", "---\ndescription: x\nname: Not Valid\n---\n")
    found = skill_files.skills(repo.path, home, notices)
    assert [each.skill.description for each in found] == [f"Use: {rank}" for rank in range(5)]
    assert "bad/SKILL.md, line 3" in notices[0]


def test_a_copied_settings_file_gives_its_hooks_and_no_guard_is_silently_absent(tmp_path):
    file, notices = tmp_path / "hooks.yaml", []
    file.write_text('{"$schema": "x", "permissions": {}, "hooks": {"Stop": [{"matcher": "*", "hooks": "check"}]}}')
    assert hooks_file.load(file, notices) == [Hook(event="Stop", matcher="*", command="check")]
    assert "$schema, permissions" in notices[0]
    for text, complaint in (
        ("hooks:\nPreToolUse: {hooks: guard}", "unknown key 'pretooluse'"),
        ("hooks: {PreToolUse: {matcher: '*Edit', hooks: guard}}", "not a regular expression"),
    ):
        file.write_text(text)
        with pytest.raises(InputError, match=complaint):
            hooks_file.load(file, notices)
