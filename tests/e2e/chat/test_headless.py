import json
import os
import re
import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from argus import InputError
from support.home import ARGUS, KEY, eventually
from support.model import FIX, bash, read, write
from support.repo import FIXED


def test_a_prompt_edits_in_place_is_denied_the_rest_and_can_be_continued_and_exported(argus, repo, chat_model, prompt):
    argus.configure(allow=["bash(echo)", "Bash(printenv:*)"])
    calls = [FIX, bash("echo ok && touch chained"), bash("printenv OPENAI_API_KEY"), write(".git/hooks/pre-commit", "")]
    scripted = chat_model(calls, "Fixed.\x1b]0;title\x07")
    done = prompt(scripted, "--permission_mode", "Edit_Only", "--json", stdin="\ufeffPiped PP-1\r\n")
    assert (done.code, done.json["status"], done.json["turns"]) == (0, "done", 2)
    assert done.json["denied"] == ["bash echo ok && touch chained", "write_file .git/hooks/pre-commit"]
    assert (repo.path / "stats.py").read_text() == FIXED
    assert not (repo.path / "chained").exists()
    assert scripted.requests[0]["messages"][1]["content"].startswith("Do it.\n\nPiped PP-1\n")
    assert scripted.results[2].startswith("[secret ")

    later = chat_model("Again.\x1b[2J\x9b")
    assert prompt(later, "--continue", text="And?").stdout == "Again.\\x9b\n"
    assert "Fixed." in json.dumps(later.requests[0])
    lines = [json.loads(line) for line in argus.cli("export", done.json["chat"]).stdout.splitlines()]
    kinds = ["system", "prompt", "reply", *["tool_result"] * 4, "reply"]
    assert [line["type"] for line in lines][: len(kinds)] == kinds
    assert (lines[2]["provider"], lines[2]["model"], len(lines[2]["tool_calls"])) == ("openai-chat", "scripted", 4)
    assert lines[-1]["usage"]["input_tokens"] > 0
    assert not any(KEY.encode() in file.read_bytes() for file in (argus.path / "chats").rglob("*") if file.is_file())


def test_hooks_speak_the_protocol_and_guard_a_sub_agent_too(argus, repo, chat_model, prompt, hooks):
    rewrite = {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"command": "echo rewritten"}}}
    hooks(
        SessionStart=[("startup", "echo START-1"), ("resume", "echo RESUMED")],
        UserPromptSubmit=[("", "grep -o 'Do it'")],
        PreToolUse=[
            ("Bash", f"echo '{json.dumps(rewrite)}'"),
            ("Read", """! grep -q '"file_path": "[^"]*/stats.py"' || { echo not that one >&2; exit 2; }"""),
        ],
        PostToolUse=[("Ba.h", "grep -q rewritten && echo POST-2 >&2; exit 2")],
        Stop=[("", """grep -q '"stop_hook_active": true' || echo '{"decision": "block", "reason": "STOP-3"}'""")],
    )
    many = "read_many_files", {"files": [".gitignore", "stats.py"]}
    scripted = chat_model([bash("touch made"), ("task", {"prompt": "Look."})], [many, FIX], "SUB-4", "Early.", "Late.")
    done = prompt(scripted, "--output-format", "stream-json")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert (events[0]["type"], events[-1]["result"]) == ("start", "Late.")
    assert events[-1]["denied"][0].startswith("edit_file")
    first, aside, last = (json.dumps(scripted.requests[at]) for at in (0, 2, -1))
    assert ("START-1" in first, "RESUMED" in first) == (True, False)
    assert "A hook blocked this call: not that one" in aside
    assert "task" not in scripted.offered(1)
    assert scripted.results == ["rewritten\n[exit 0]\n[From the user's hook] POST-2", "SUB-4"]
    assert "STOP-3" in last
    assert not (repo.path / "made").exists()


@pytest.mark.slow
def test_a_blocked_prompt_reaches_no_model_and_max_turns_holds(argus, chat_model, prompt, hooks):
    hooks(UserPromptSubmit=[("", "! grep -q secret")])
    scripted = chat_model(read("stats.py"), read(".gitignore"), read("stats.py"))
    assert prompt(scripted, text="a secret").code == 1
    assert not scripted.requests
    done = prompt(scripted, "--max-turns", 2)
    assert (done.code, len(scripted.requests)) == (1, 2)
    assert "2 turns" in done.stderr


@pytest.mark.slow
def test_a_chat_survives_a_crash_and_its_command_runs_once(argus, repo, chat_model, prompt):
    scripted = chat_model(bash("echo ran >> log; until [ -e go ]; do sleep 0.05; done; echo finished"), "Through.")
    command = [ARGUS, "-p", "Go.", *scripted.flags, "--permission-mode", "yolo"]
    env = {**os.environ, "ARGUS_HOME": str(argus.path)}
    with subprocess.Popen(command, cwd=repo.path, env=env, stdin=subprocess.DEVNULL) as chat:
        eventually((repo.path / "log").exists)
        assert "open in another terminal" in prompt(scripted, "--continue").stderr
        chat.send_signal(signal.SIGKILL)
    argus.kill("server")
    repo.put("go", "")
    assert prompt(scripted, "--continue", text="").stdout == "Through.\n"
    assert (repo.path / "log").read_text() == "ran\n"
    assert scripted.results == ["finished\n[exit 0]"]


@pytest.fixture
def web_site():
    seen, servers = [], []

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.server.server_port, self.path))
            page = b"<nav>menu</nav><h1>Guide</h1><script>x()</script><p>See <a href=/more>more</a>.</p>"
            away = {"location": f"http://127.0.0.1:{servers[1].server_port}/inner"}
            self._send(*((302, away, b"") if self.path == "/away" else (200, {"content-type": "text/html"}, page)))

        def do_POST(self):
            seen.append((self.headers["x-api-key"], json.loads(self.rfile.read(int(self.headers["content-length"])))))
            self._send(200, {}, json.dumps({"organic": [{"title": "T", "link": "L", "snippet": "S"}]}).encode())

        def _send(self, status, headers, body):
            self.send_response(status)
            for name, value in {**headers, "content-length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as allowed, ThreadingHTTPServer(("127.0.0.1", 0), Pages) as other:
        servers += [allowed, other]
        for server in servers:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield allowed.server_port, other.server_port, seen
        for server in servers:
            server.shutdown()


def test_the_web_notes_plugins_and_nested_guidance(argus, repo, chat_model, prompt, web_site, tmp_path):
    port, other, seen = web_site
    url = f"http://127.0.0.1:{port}"
    argus.configure(web={"allow_private": f"127.0.0.1:{port}", "search_url": url})
    repo.commit({"AGENTS.md": "ROOT-1", "CLAUDE.md": "SHADOWED", "tests/CLAUDE.md": "NEAR-2"})
    (tmp_path / "lib/shout-1.dist-info").mkdir(parents=True)
    (tmp_path / "lib/shout-1.dist-info/METADATA").write_text("Name: shout\nVersion: 1\n")
    (tmp_path / "lib/shout-1.dist-info/entry_points.txt").write_text("[argus.tools]\nshout = shout\nbad = missing\n")
    (tmp_path / "lib/shout.py").write_text(
        "from typing import ClassVar\nfrom argus.tools import Outcome, Tool\n"
        "class Shout(Tool):\n    'Shout.'\n    tool_name: ClassVar[str] = 'shout'\n    text: str\n"
        "    async def run(self, use):\n        return Outcome(self.text.upper())\n"
    )
    fetches = [("web_fetch", {"url": each}) for each in (url, f"{url}/away", f"http://127.0.0.1:{other}", "file:///x")]
    others = [("web_search", {"query": "q"}), ("shout", {"text": "hi"}), ("memory", {"note": "Use tabs."}), bash("pwd")]
    scripted = chat_model([*fetches, *others])
    path = os.pathsep.join(filter(None, [str(tmp_path / "lib"), os.environ.get("PYTHONPATH")]))
    env = {"SERPER_API_KEY": "serper-key-1", "PYTHONPATH": path}
    done = prompt(scripted, "--permission-mode", "yolo", cwd=repo.path / "tests", env=env)
    page, redirected, private, scheme, found, shouted, _, folder = scripted.results
    assert page == f"# Guide\n\nSee [more]({url}/more).\n[200 from {url}]"
    assert all("private address" in each for each in (redirected, private))
    assert "not an http" in scheme
    assert seen == [(port, "/"), (port, "/away"), ("serper-key-1", {"q": "q", "num": 8})]
    assert (found, shouted, folder) == ("T\nL\nS", "HI", f"{repo.path}/tests\n[exit 0]")
    assert "The tool plugin bad is left out" in done.stderr
    system = scripted.requests[0]["messages"][0]["content"]
    assert system.index("ROOT-1") < system.index("NEAR-2")
    assert "SHADOWED" not in system
    assert any(file.read_text() == "- Use tabs.\n" for file in argus.path.glob("projects/*/notes.md"))


@pytest.mark.slow
def test_leave_is_needed_for_every_file_and_no_key_gets_out(argus, repo, chat_model, prompt, hooks):
    allow = json.dumps({"hookSpecificOutput": {"permissionDecision": "allow"}})
    guard = f"""! grep -q '"file_path": "[^"]*/free[^"/]*"' || echo '{allow}'"""
    halt = """! grep -q halt.txt || echo '{"continue": false}'"""
    hooks(PreToolUse=[("Edit", guard), ("Read", halt)])
    repo.commit({"free.sh": "old\n", "keys": f"unused-key-1\n/aws+key/2\nsk-{'z' * 30}\n"})
    (repo.path / "free.sh").chmod(0o750)

    def patch(*lines):
        return "apply_patch", {"patch": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}

    argus.configure(
        agents={"other": {"api_key": "unused-key-1"}, "argus": {"tools": ["apply_patch", "read_file", "grep"]}}
    )
    mixed = patch("*** Add File: free.txt", "+a", "*** Add File: guarded.txt", "+b")
    move = patch("*** Update File: free.sh", "*** Move to: bin/free too.sh", "-old", "+new")
    scripted = chat_model([mixed, move, read("keys"), read("halt.txt")])
    done = prompt(scripted, "--json", text=f"Use this:\nsk-{'y' * 30}", env={"AWS_SECRET": "/aws+key/2"})
    assert done.json["denied"] == ["apply_patch free.txt, guarded.txt"]
    moved = repo.path / "bin/free too.sh"
    assert (moved.read_text(), moved.stat().st_mode & 0o777) == ("new\n", 0o750)
    later = chat_model()
    prompt(later, "--continue")
    assert later.results[2].count("[secret ") == 2
    assert later.results[3] == "Not run: the turn was stopped."
    assert not re.search("sk-[yz]", argus.cli("export", done.json["chat"]).stdout)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["signal", "pipe"])
def test_a_stop_at_the_start_waits_for_no_server_and_reaches_no_model(argus, repo, chat_model, how):
    argus.configure(mcp={"servers": {"mute": {"command": "sh", "args": ["-c", "touch started; cat >/dev/null"]}}})
    scripted, (reader, writer) = chat_model(), os.pipe()
    command = [ARGUS, "-p", "Go.", *scripted.flags, "--output-format", "stream-json"]
    env = {**os.environ, "ARGUS_HOME": str(argus.path)}
    with open(reader) as events, open(writer) as output:
        if how == "pipe":
            events.close()
        with subprocess.Popen(command, cwd=repo.path, env=env, stdin=subprocess.DEVNULL, stdout=output) as chat:
            if how == "signal":
                eventually((repo.path / "started").exists)
                chat.send_signal(signal.SIGINT)
        output.close()
        assert (chat.returncode, scripted.requests) == (130, [])
        assert how == "pipe" or [json.loads(line)["type"] for line in events] == ["start", "notice", "result"]


@pytest.mark.slow
def test_a_closed_input_is_no_prompt(tmp_path):
    env = {**os.environ, "ARGUS_HOME": str(tmp_path)}
    done = subprocess.run(["sh", "-c", '"$0" <&-', ARGUS], env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, "There is no prompt" in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
def test_in_a_subfolder_a_hook_runs_the_script_that_was_trusted_and_a_damaged_chat_is_left_out(
    argus, repo, chat_model, prompt
):
    guard = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": ["sh guard.sh"]}]}}
    repo.commit({".argus/argus_hooks.yaml": json.dumps(guard), "guard.sh": "touch guarded", "sub/guard.sh": "exit 2"})
    argus.cli("trust", "--yes", cwd=repo.path)
    scripted = chat_model(bash("touch made"), "Made.")
    first = prompt(scripted, "--permission-mode", "yolo", "--json", cwd=repo.path / "sub").json
    assert ((repo.path / "guarded").exists(), (repo.path / "sub/made").exists()) == (True, True)

    (damaged := argus.path / "chats/chat-damaged").mkdir()
    (damaged / "chat.json").write_text('{"id": "chat-dam')
    try:
        again = prompt(scripted, "--continue", "--json", cwd=repo.path / "sub")
        assert (again.json["chat"], "chat-damaged/chat.json is damaged" in again.stderr) == (first["chat"], True)
        assert first["chat"] in [chat.id for chat in argus.chats()]
        with pytest.raises(InputError, match="is damaged"):
            list(argus.export("chat-damaged"))
    finally:
        shutil.rmtree(damaged)
