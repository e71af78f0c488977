import asyncio
import io
import json
import os
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from argus import InputError
from argus.activities.runtime.observer import Edit
from argus.activities.turn.gate import as_call
from argus.activities.turn.mcp import Catalogue
from argus.activities.turn.tools import Refusal, tool_spec
from argus.activities.turn.tools.patch import _parse, _patched
from argus.activities.turn.tools.web import is_public
from argus.activities.workspace.checkout import CheckoutSnapshots, RecordedChange, Undone
from argus.chat.setup import ChatOptions, ChatSetup
from argus.chat.terminal import keyboard
from argus.chat.terminal.drawing import diff, safe, whole_blocks
from argus.config.agents import Agent, Choice
from argus.config.extensions import hooks_file, skill_files, trust
from argus.config.routing import Router
from argus.config.settings import Settings
from argus.core.authority.allow_rules import command_parts, uncovered
from argus.core.extensions import Hook
from argus.core.session.conversation import ToolCall
from argus.core.session.hooks import read_hook_result
from argus.core.session.transcript import Opening
from argus.core.workspace import SandboxSpec
from argus.system.home import Home

RULES = ["bash(git status)", "bash(ls)", "bash(= rm -f a)"]


@pytest.mark.parametrize(
    "command", ["git status -s", "ls | ls -l; git 'status' 2>&1", "ls 'a; b' >/dev/null", "rm -f a"]
)
def test_a_command_whose_every_part_is_covered_is_allowed(command):
    assert not uncovered(command_parts(command), RULES)


@pytest.mark.parametrize(
    "tail",
    [
        *(f"{joint} touch x" for joint in (";", " &&", " ||", " |", " &", "\n", " |&", " #\n")),
        *(
            " $(touch x)",
            " `touch x`",
            ' "$(touch x)"',
            " <(touch x)",
            " > x",
            " >> x",
            " >/dev/null/../../x",
            " ${A:=x}",
        ),
        *("; rm -f a b", "; A=1 ls", "x", " \\' ; touch x ; \\'"),
    ],
)
def test_nothing_rides_along_with_an_allowed_command(tail):
    assert uncovered(command_parts(f"git status{tail}"), RULES)


@given(st.lists(st.sampled_from(["ls", "bad", *" ;&|\n'\"\\#()$`<>{}", " ", " ", "2>&1"]), max_size=9).map("".join))
def test_whatever_the_rules_allow_the_shell_runs_nothing_else(tail):
    parts = command_parts(command := f"ls {tail}")
    assert not uncovered(parts, [part.rule for part in parts])
    if not uncovered(parts, ["bash(ls)"]):
        script = f"ls() {{ :; }}; bad() {{ echo RAN >&3; }}; exec 3>&1\n{command}"
        assert b"RAN" not in subprocess.run(["bash", "-c", script], capture_output=True, check=False).stdout


@pytest.mark.parametrize(
    ("exit_code", "stdout", "ruling"),
    [
        (0, "", None),
        (0, '{"decision": "approve"}', "allow"),
        (0, '{"decision": "block", "hookSpecificOutput": {"permissionDecision": "allow"}}', "deny"),
        (0, '{"hookSpecificOutput": {"permissionDecision": "ask"}}', "ask"),
        *((0, nonsense, "deny") for nonsense in ('{"decision": ', "sure", "[]", '{"decision": "maybe"}')),
        (0, '{"hookSpecificOutput": {"permissionDecision": "yes"}}', "deny"),
        *((code, "", "deny") for code in (1, 2, 127, 137, None)),
    ],
)
def test_a_guard_fails_closed(exit_code, stdout, ruling):
    assert read_hook_result(Hook(event="PreToolUse", command="guard"), exit_code, stdout, "").ruling == ruling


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


def test_a_repositorys_effects_and_endpoints_need_trust(own_home, repo, model):
    repo.commit(
        {"contract.yaml": "effects: {tag: {run: git tag v1}}", trust.CONFIG: "base_url: http://elsewhere.invalid"}
    )
    with pytest.raises(InputError, match="argus trust"):
        own_home.launch(repo, model(), contract=repo.path / "contract.yaml")
    home, said = Home(own_home.path), []
    assert Settings.of_repository(home, repo.path, said.append).base_url is None
    assert "not trusted" in said[0]
    assert own_home.cli("trust", "--repo", repo.path).code == 0
    assert Settings.of_repository(home, repo.path, said.append).base_url == "http://elsewhere.invalid"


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


@pytest.mark.parametrize(
    ("agent", "entry", "choice", "env", "expected"),
    [
        (
            "argus",
            {},
            Choice(),
            {"MODEL": "m", "BASE_URL": "http://b", "API_KEY": "k"},
            ("openai-chat:m", "http://b", "k"),
        ),
        (
            "claude",
            {},
            Choice(),
            {"CLAUDE_API_KEY": "own", "API_KEY": "k"},
            ("anthropic:claude-sonnet-5-5", None, "own"),
        ),
        ("codex", {"model": "file"}, Choice(), {"CODEX_MODEL": "env"}, ("openai:file", None, "exported")),
        ("codex", {"model": "file", "api_key": "file"}, Choice("flag", "flag"), {}, ("openai:flag", None, "flag")),
        ("argus", {"model": "m", "api_key": "your-api-key"}, Choice(), {"API_KEY": "k"}, ("openai-chat:m", None, "k")),
        (
            "mine",
            {"provider": "OpenAI", "wire_api": "Responses", "model": "m"},
            Choice(),
            {},
            ("openai:m", None, "exported"),
        ),
        (
            "mine",
            {"provider": "ollama", "model": "q:8b"},
            Choice(),
            {},
            ("openai-chat:q:8b", "http://localhost:11434/v1", "no-key"),
        ),
        ("argus", {}, Choice("vllm:m", "", "http://b"), {}, ("openai-chat:m", "http://b", "no-key")),
        ("argus", {}, Choice(), {}, ("openai:gpt-6.2-sol", None, "exported")),
    ],
)
def test_an_agents_model_comes_from_flags_then_its_entry_then_variables(agent, entry, choice, env, expected):
    settings = Settings.model_validate({"agents": [{"agent_name": agent, **entry}], "runtime": {"any": 1}})
    env = {"OPENAI_API_KEY": "exported", **env}
    router = Router(settings, env, "chat")
    model = router.model(Agent.named(agent, settings).model(choice, settings, env))
    assert (model.label, model.base_url, router.keys[model.credential]) == expected


def test_gemini_is_never_sent_another_providers_key():
    with pytest.raises(InputError, match="GEMINI_API_KEY is not set"):
        Router(Settings(), {"OPENAI_API_KEY": "exported"}, "chat").model(Settings().entry_for("gemini:flash"))


def patched(content, body):
    return _patched(content, _parse(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")[0])


@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\nc", "@@\n a\n-b\n+B\n+B", b"\xef\xbb\xbfa\r\nB\r\nB\r\nc"),
        (b"def a():\n\tx\ndef b():\n\tx\n", "@@ def b():\n-\tx\n+\ty", b"def a():\n\tx\ndef b():\n\ty\n"),
        (b"all:  \n\told\n", " all:\n-\told\n+\tnew", b"all:  \n\tnew\n"),
        (b"x\ny\nx\n", "@@\n-x\n+z\n*** End of File", b"x\ny\nz\n"),
        (b"a\n\nb\nc\n", "@@\n a\n\n-b\n@@\n+d", b"a\n\nc\nd\n"),
    ],
)
def test_a_patch_changes_its_lines_and_no_other_byte(before, body, after):
    assert patched(before, body) == after


@pytest.mark.parametrize(("body", "complaint"), [("-x\n+y", "lines 1 and 3"), ("-q", "not in f"), ("x", "no place")])
def test_a_patch_that_does_not_fit_in_one_place_is_refused(body, complaint):
    with pytest.raises(Refusal, match=complaint):
        patched(b"x\ny\nx\n", body)


def test_only_global_addresses_are_public():
    private = ["127.0.0.1", "10.0.0.1", "169.254.0.9", "100.64.0.1", "0.0.0.0", "::1", "fd00::1", "224.0.0.1"]
    assert not any(map(is_public, [*private, "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fe80::1%lo"]))
    assert is_public("::ffff:11.0.0.1")


def test_undo_takes_back_the_agents_changes_and_none_of_the_users(repo, tmp_path):
    lines = "".join(f"{number}\r\n" for number in range(20))
    repo.commit({"shared": lines, "contested": "old\n", "gone": "was here", "tool": "#!", ".gitattributes": "* text"})
    repo.put("scratch/ignored", "before")
    index = (repo.path / ".git/index").read_bytes()
    sandbox_spec = SandboxSpec(mission="c", repo=str(repo.path), path=os.environ["PATH"], user_home=str(tmp_path))
    recorder = CheckoutSnapshots(sandbox_spec, tmp_path / "film")
    before = recorder.take(["scratch/ignored"])
    for name, content in {
        "shared": "agent\r\n" + lines,
        "contested": "agent\n",
        "new/file": "x",
        "scratch/ignored": "",
    }.items():
        repo.put(name, content)
    (repo.path / "gone").unlink()
    (repo.path / "tool").chmod(0o755)
    change = RecordedChange(at=1, before=before, after=recorder.take())
    for name, content in {"shared": f"agent\r\n{lines}user\r\n", "contested": "user\n", "theirs": "user"}.items():
        repo.put(name, content)

    assert recorder.undo([change]) == Undone(
        restored=("gone", "new/file", "scratch/ignored", "shared", "tool"), kept=("contested",)
    )
    now = {
        name: (repo.path / name).read_bytes() for name in ("shared", "contested", "gone", "theirs", "scratch/ignored")
    }
    assert list(now.values()) == [f"{lines}user\r\n".encode(), b"user\n", b"was here", b"user", b"before"]
    assert not (repo.path / "new").exists()
    assert not os.access(repo.path / "tool", os.X_OK)
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_streamed_reply_is_cut_only_between_blocks():
    text = "One.\n\n```\na\n\nb\n```\n\n- item\n\n  more\n\nTw"
    cuts = {text[: whole_blocks(text[:end])][-6:] for end in range(len(text) + 1)}
    assert cuts == {"", "One.\n\n", "\n```\n\n", "more\n\n"}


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


def test_an_escape_sequence_hides_nothing_from_whoever_is_asked(tmp_path):
    hidden = "ls \x1b]0; touch hidden; \x07"
    sandbox_spec = SandboxSpec(mission="c", repo=str(tmp_path), path="", user_home=str(tmp_path))
    opening = Opening(sandbox_spec=sandbox_spec, system="", tools=(tool_spec("bash"),))
    call = as_call(ToolCall(id="1", name="bash", arguments={"command": hidden}), opening, show=True)
    assert "touch hidden" in safe(call.shown)
    console = Console(file=io.StringIO(), width=80)
    console.print(diff(Edit("run.sh", b"ls \n", f"{hidden}\n".encode()), None))
    assert "+ ls \\x1b]0; touch hidden; \\x07" in console.file.getvalue()


def test_an_escape_that_comes_as_the_work_ends_does_not_stop_the_next(monkeypatch):
    stops, loop = [], asyncio.new_event_loop()

    async def work(keys):
        later = []
        monkeypatch.setattr(loop, "call_later", lambda _, then: later.append(then))
        with keyboard.Keyboard().watching(lambda: stops.append("Esc")):
            keys.write(b"\x1b")
            while not later:  # noqa: ASYNC110
                await asyncio.sleep(0)
        later[0]()

    typed_at, read_at = os.openpty()
    with open(typed_at, "wb", buffering=0) as keys, open(read_at) as terminal, closing(loop):
        monkeypatch.setattr("sys.stdin", terminal)
        loop.run_until_complete(work(keys))
    assert not stops


def test_editing_the_script_of_a_hook_or_a_server_counts_as_a_command(repo, tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    home.create()
    home.hooks.write_text("""hooks: {Stop: {hooks: 'sh "$CLAUDE_PROJECT_DIR/check.sh" stats.py'}}""")
    home.config.write_text("mcp: {servers: {own: {command: python3, args: [server.py]}}}")
    repo.commit({"check.sh": "true", "server.py": "pass"})
    monkeypatch.chdir(repo.path / "tests")
    opening = ChatSetup(home, ChatOptions(choice=Choice("ollama:any"))).opening(Catalogue())
    for name, access in {"check.sh": "command", "server.py": "command", "stats.py": "edit"}.items():
        call = ToolCall(id="1", name="write_file", arguments={"path": f"../{name}", "content": ""})
        assert as_call(call, opening, show=True).access == access


def test_a_deleted_working_folder_is_named_as_the_cause(tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    with pytest.raises(InputError, match="working folder has been deleted"):
        ChatSetup(Home(tmp_path / "home"), ChatOptions())
