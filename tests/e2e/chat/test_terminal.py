"""The real program in a real pseudo-terminal, read through a terminal emulator."""

import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

import psutil
import pyte
import pytest

from argus.demo.loopback import HttpResponse, serving
from support.home import ARGUS, IS_FIXED, eventually
from support.model import FIX, bash
from support.repo import BUGGY, FIXED

EVIL = "\x1b]0;pwned\x07\x1b[?1049h\x1bP+q\x1b\\\x9b2J\u202e&#27;[8m"


class Terminal:
    def __init__(self, argv, cwd, env):
        self.screen, self.raw = pyte.Screen(80, 200), b""
        self._stream, (self._ours, theirs) = pyte.ByteStream(self.screen), pty.openpty()
        self.screen.write_process_input = lambda text: os.write(self._ours, text.encode())
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 200, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **streams)
        os.close(theirs)

    @property
    def text(self):
        return "\n".join(filter(None, map(str.rstrip, self.screen.display)))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text
            while select.select([self._ours], [], [], 0.05)[0] and time.monotonic() < deadline:
                with suppress(OSError):
                    self.raw += (chunk := os.read(self._ours, 65_536))
                    self._stream.feed(chunk)
                    if select.select([self._ours], [], [], 0)[0]:
                        continue
                break

    def press(self, keys, then):
        before = self.text.count(then)
        os.write(self._ours, keys.encode())
        self.until(lambda: self.text.count(then) > before)

    def answer(self, line, then):
        """Keys that come before the question is drawn are not its answer, so this waits for it."""
        self.until(lambda: self.screen.display[self.screen.cursor.y].rstrip().endswith("what to do:"))
        self.press(line + "\r", then)

    def enter(self, line, then, *, becomes=None):
        """`becomes` is what completion or history makes of the keys."""
        self.until(lambda: self.screen.display[self.screen.cursor.y].rstrip() == ">")
        if becomes:
            self.press(line, then=f"> {becomes}")
            line = ""
        self.press(line + "\r", then)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


@pytest.fixture
def terminal(argus, repo):
    opened = []

    def start(scripted, *flags, **variables):
        env = {**os.environ, "ARGUS_HOME": str(argus.path), "TERM": "xterm-256color", **variables}
        env.pop("COLUMNS", None)
        env.pop("LINES", None)
        opened.append(Terminal([ARGUS, *scripted.flags, *flags], repo.path, env))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


def test_an_edit_is_shown_asked_about_and_undone_and_nothing_drives_the_terminal(repo, chat_model, terminal):
    repo.put("evil.txt", EVIL)
    waits = bash("echo $$ > pid; sleep 600")
    scripted = chat_model(
        FIX, bash("paste evil.txt"), bash("paste .gitignore"), bash("rm stats.py"), f"**All** set {EVIL}", waits
    )
    chat = terminal(scripted)
    chat.enter("Fix\\\rit", then="Allow?")
    assert "6 -     return total(xs) / (len(xs) + 1)\n    6 +     return total(xs) / len(xs)" in chat.text
    assert (repo.path / "stats.py").read_text() == BUGGY
    chat.answer("y", then="always: bash(paste)")
    chat.answer("a", then="always: bash(= rm stats.py)")
    chat.answer("Keep it.", then="All set")
    assert scripted.requests[0]["messages"][1]["content"].startswith("Fix\nit")
    assert scripted.results[-1] == "The user did not allow this call, and says: Keep it."

    chat.enter("!sed -i '1i # mine' stats.py; cat evil.txt", then="exit 0")
    assert (repo.path / "stats.py").read_text() == "# mine\n" + FIXED
    chat.enter("/undo", then="undone")
    assert (repo.path / "stats.py").read_text() == "# mine\n" + BUGGY

    chat.enter("/mode yolo", then="asks for nothing")
    chat.enter("Wait.", then="Running bash")
    pid = int(eventually(lambda: (repo.path / "pid").exists() and (repo.path / "pid").read_text()))
    chat.press("\x1b", then="Interrupted.")
    assert not psutil.pid_exists(pid)
    chat.enter("Go on.", then="Done.")
    assert "cut off" in scripted.results[-1]
    chat.until(lambda: "argus · scripted · yolo · context" in chat.text)
    chat.enter("/quit", then="argus --resume")
    assert chat.process.wait(30) == 0
    assert not any(
        mark.encode() in chat.raw for mark in ("\x1b]0;p", "\x1b[?1049h", "\x1bP", "\x9b", "\u202e", "\x1b[8m")
    )


def test_a_paste_past_the_limit_is_refused_and_what_was_typed_is_kept(chat_model, terminal):
    def paste(size):
        return f"\x1b[200~{'x' * size}\x1b[201~"

    scripted = chat_model("First.", "Second.")
    chat = terminal(scripted)
    chat.until(lambda: chat.screen.display[chat.screen.cursor.y].rstrip() == ">")
    chat.press("Read this: ", then="> Read this:")
    chat.press(paste(200_001), then="The paste has 200,001 characters, and the limit is 200,000")
    chat.press(paste(3) + "\r", then="First.")
    chat.enter(paste(20_001), then="Second.")
    first, second = (each["content"] for each in scripted.requests[1]["messages"] if each["role"] == "user")
    assert (first.partition("\n")[0], second.count("x" * 20_001)) == ("Read this: xxx", 1)
    chat.enter("/mission", then="only its ends were kept")
    chat.enter("/quit", then="argus --resume")
    assert chat.process.wait(30) == 0


def test_compacting_never_makes_a_chat_longer(chat_model, terminal):
    scripted = chat_model("First.", "SUMMARY-1", "Second." + " And so on." * 100, "Third.", "SUMMARY-2", "Fourth.")
    chat = terminal(scripted)
    chat.enter("Hello.", then="First.")
    chat.enter("/compact", then="would be no shorter")
    chat.enter("More.", then="Second.")
    chat.enter("More.", then="Third.")
    chat.enter("/compact", then="The context went")
    chat.enter("More.", then="Fourth.")
    kept, summarised = (json.dumps(scripted.requests[at]) for at in (2, 5))
    assert ("First." in kept, "SUMMARY-1" in kept) == (True, False)
    assert ("First." in summarised, "SUMMARY-2" in summarised) == (False, True)
    chat.enter("/quit", then="argus --resume")
    assert chat.process.wait(30) == 0


@pytest.mark.slow
def test_every_command_does_its_job(argus, repo, chat_model, terminal):
    filed = []

    def github(raw, authorization):
        filed.append((json.loads(raw), authorization))
        return HttpResponse(b'{"html_url": "issue-number-7"}', 201, {})

    repo.commit({".argus/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies up\n---\nDo."})
    repo.commit({"Makefile": f"test:\n\t{IS_FIXED}\n"})
    scripted = chat_model("First." + " And so on." * 60, "Second.", "SUMMARY-5", "Third.", "Fresh.")
    with serving(github) as url:
        argus.configure(
            bugs={"repository": "me/mine", "api_url": url}, agents={"terse": {"tools": "ls", "prompt": "TERSE"}}
        )
        chat = terminal(scripted, GITHUB_TOKEN="github-token-1", TERSE_MODEL="small", TERSE_BASE_URL=scripted.url)
        chat.enter("/help", then="Interrupt the agent")
        chat.enter("/too\t", becomes="/tools", then="web_fetch")
        chat.enter("/skills", then="(repository) Tidies up")
        chat.enter("/hlep", then="Did you mean /help?")
        chat.enter("/memory add Use tabs.", then="Guidance")
        chat.enter("Read sta\t", becomes="Read stats.py", then="First.")
        chat.enter("/model other", then="openai-chat:other")
        chat.enter("\x1b[A\x1b[A", becomes="Read stats.py", then="Second.")
        chat.enter("/compact", then="The context went")
        chat.enter("/agent terse", then="openai-chat:small")
        chat.enter("More.", then="Third.")
        chat.enter("/stats", then="Model calls")
        chat.enter("/bug It broke.", then="File it?")
        assert not filed
        chat.press("y\r", then="issue-number-7")
    assert (filed[0][0]["title"], filed[0][1]) == ("It broke.", "Bearer github-token-1")
    first, second, _, third = scripted.requests
    assert "Use tabs." in first["messages"][0]["content"]
    assert [each["content"][:13] for each in second["messages"] if each["role"] == "user"] == ["Read stats.py"] * 2
    assert (second["model"], third["model"], scripted.offered(3)) == ("other", "small", ["ls", "load_skill"])
    assert ("SUMMARY-5" in json.dumps(third), "First." in json.dumps(third)) == (True, False)

    chat.enter("/clear", then=" 0 tokens")
    chat.enter("Make mean() right.", then="Fresh.")
    assert len(scripted.requests[-1]["messages"]) == 2
    chat.enter("/mission", then="Start it?")
    chat.press("y\r", then="goes on by itself")
    assert argus.mission("last").intent == "Make mean() right."
    argus.settled("last")
    assert "<background>\nUser: Make mean() right.\n\nAgent: Fresh." in scripted.requests[5]["messages"][1]["content"]
    chat.enter("/quit", then="argus --resume")
    assert chat.process.wait(30) == 0


UNTIL_TOLD = "echo first-$((1 + 1)); until [ -e go ]; do sleep 0.1; done; rm go"


def test_output_is_shown_as_it_comes_and_a_message_that_is_typed_meanwhile_is_queued(repo, chat_model, terminal):
    scripted = chat_model(bash(UNTIL_TOLD), "One.", "Two.", bash(f"{UNTIL_TOLD}; true"))
    chat = terminal(scripted, "--permission-mode", "yolo")
    chat.enter("Start.", then="first-2")
    chat.press("And\\\rthen?\r", then="Queued: And")
    chat.press("Half", then="> Half")
    assert len(scripted.requests) == 1
    repo.put("go", "")
    chat.until(lambda: "Two." in chat.text and "Esc interrupts" not in chat.text and "> Half" in chat.text)
    assert scripted.requests[2]["messages"][-1]["content"].startswith("And\nthen?")

    chat.press(" more.\r", then="Running bash")
    chat.press("Not after an interruption.\r", then="Queued: Not")
    chat.press("\x1b", then="> Not after an interruption.")
    assert "Interrupted." in chat.text
    assert len(scripted.requests) == 4


def test_a_command_can_be_allowed_in_the_sandbox_only(repo, chat_model, terminal, tmp_path):
    outside = tmp_path / "outside"
    scripted = chat_model(bash(f"touch in; touch {outside}"), "One.", bash(f"touch {outside}"), "Two.")
    chat = terminal(scripted)
    chat.enter("Go.", then="[s]andboxed")
    chat.answer("s", then="One.")
    assert ((repo.path / "in").exists(), outside.exists()) == (True, False)
    chat.enter("/sandbox on", then="The sandbox is on")
    chat.enter("Again.", then="Allow? [y]es, [a]lways")
    chat.answer("y", then="Two.")
    assert not outside.exists()
