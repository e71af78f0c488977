"""The real `argus` command, as a person or a script uses it."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version

import pytest
from markdown_it import MarkdownIt

from support.home import ARGUS, IS_FIXED, eventually
from support.model import FIX, SUBMIT, bash, submit, write
from support.repo import FIXED


def run_words(repo, scripted, *more):
    return "run", "Fix mean.", "--repo", repo.path, "--model", "openai-chat:x", "--base-url", scripted.url, *more


def test_from_a_subfolder_with_no_check_to_an_applied_patch(argus, repo, model):
    scripted = model(FIX, bash(r"printf '\0\1' > logo.bin; echo 'echo hi' > go.sh; chmod +x go.sh"), SUBMIT)
    env = {
        "ARGUS_MODEL": "openai-chat:x",
        "ARGUS_BASE_URL": scripted.url,
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
    }
    ran = argus.cli("run", "Fix mean.", "--json", cwd=repo.path / "tests", env=env)
    assert (ran.code, ran.json["status"]) == (0, "verified")
    assert "this mission uses `python -m pytest -q`" in ran.stderr
    assert "engineer: edit_file stats.py" in ran.stderr
    mission = ran.json["id"]
    assert argus.cli("show", mission[:5], "--json").json == argus.cli("attach", "last", "--json").json == ran.json
    assert argus.cli("list", "--limit", 1).stdout.splitlines()[1].split()[:2] == [mission, "verified"]
    assert "Delivered argus/" in argus.cli("log", mission).stdout
    assert "+    return total(xs) / len(xs)" in argus.cli("diff", mission).stdout
    assert "Only a fleet's results" in argus.cli("fetch", mission).stderr

    repo.put("stats.py", "rewritten\n")
    clash = argus.cli("apply", mission)
    assert (clash.code, "Nothing was changed" in clash.stderr, (repo.path / "go.sh").exists()) == (2, True, False)
    repo.git("checkout", "stats.py")
    assert [argus.cli("apply", mission, "--json").json["applied"] for _ in range(2)] == [True, False]
    assert not repo.git("diff", "--cached")
    repo.git("add", "-A")
    assert repo.git("write-tree").decode().strip() == ran.json["tree"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--repo", "no-such-folder"], "no folder no-such-folder"),
        (["--repo", "."], "not in a git working tree"),
        (["--verify", "no-such-program --all"], "no-such-program"),
        (["--verify", "no-such-program", "--detach"], "no-such-program"),
        (["--model", "nonesuch:x"], "nonesuch"),
        (["--base-url", "localhost:80"], "localhost:80"),
        (["--max-time", "soonish"], "--max-time 'soonish'"),
        (["--max-tokens", "0"], "--max-tokens should be greater than 0"),
        (["--sandbox", "jail"], "'bubblewrap', 'docker' or 'host'"),
        (["--contract", "missing.yaml"], "missing.yaml"),
    ],
)
def test_bad_input_gets_exit_2_and_one_message_before_anything_is_spent(argus, repo, model, flags, named):
    scripted = model()
    ran = argus.cli(*run_words(repo, scripted, "--verify", "true", *flags, "--json"))
    assert (ran.code, scripted.requests, ran.stderr.count("argus: ")) == (2, [], 1)
    assert named in ran.json["error"]


@pytest.mark.parametrize(
    "words",
    [("show",), ("show", "zzz"), ("approve", "zzz-w1"), ("resolve", "zzz-w1"), ("audit",), ("gc", "--older-than", "x")],
)
def test_other_mistakes_get_exit_2_too(argus, words):
    ran = argus.cli(*words, "--json")
    assert (ran.code, ran.json["error"] in ran.stderr) == (2, True)


def test_a_wait_exits_3_and_says_what_to_type(argus, repo, model):
    ran = argus.cli(*run_words(repo, model(FIX, SUBMIT), "--verify", IS_FIXED, "--max-tokens", 50))
    command = ran.stdout.strip().splitlines()[-1].split()
    assert (ran.code, command[:2]) == (3, ["argus", "resume"])
    assert command[2] in [wait["mission"] for wait in argus.cli("approvals", "--json").json]
    assert "is paused, and still waits for you" in argus.cli("pause", command[2]).stdout
    assert argus.cli(*command[1:]).code == 0
    assert argus.cli("cancel", command[2], "--json").json["status"] == "cancelled"
    assert argus.cli("attach", command[2]).code == 1


def test_the_host_back_end_runs_a_mission_when_asked_for(argus, repo, model):
    done = argus.run(repo, model(FIX, SUBMIT), sandbox="host")
    assert repo.git("show", f"{done.branch}:stats.py").decode() == FIXED


def test_where_no_sandbox_works_the_choices_are_named(own_home, repo, model, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text("#!/bin/sh\necho 'no user namespaces' >&2; exit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    ran = own_home.cli(*run_words(repo, model(), "--verify", "true"), env=env)
    assert ran.code == 2
    assert all(words in ran.stderr for words in ("Docker does not answer", "no user namespaces", "--sandbox host"))


def test_doctor_names_what_is_missing(argus):
    assert argus.cli("doctor").code == 0
    ran = argus.cli("doctor", "--json", env={"OPENAI_API_KEY": "changeme"})
    assert (ran.code, [each["name"] for each in ran.json["checks"] if each["status"] == "problem"]) == (1, ["models"])


def test_help_and_list_do_not_import_the_heavy_parts(argus):
    argus.missions()
    quick = [(words, "pydantic") for words in (["--help"], ["list"], ["list", "--limit=3"])]
    for words, absent in (*quick, (["list", "--json"], "temporalio")):
        imported = argus.cli(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
        assert ("argus.cli" in imported, {absent, "openai", "anthropic"} & set(imported)) == (True, set())


def test_a_list_in_json_is_kept_until_something_changes(argus, repo, model):
    def listed():
        done = argus.cli("list", "--json", "--limit", 1, env={"PYTHONPROFILEIMPORTTIME": "1"})
        return [(each["status"], each["discarded"]) for each in done.json], "pydantic" in done.stderr.split()

    held = argus.run(repo, model(FIX, SUBMIT), max_tokens=10)
    assert listed()[0] == [("waiting", False)]
    argus.archived(argus.settled(argus.resume(held.id, max_tokens="1M").id).id)
    assert [listed(), listed()] == [([("verified", False)], True), ([("verified", False)], False)]
    argus.discard(held.id)
    assert listed() == ([("verified", True)], True)


@pytest.mark.slow
def test_list_is_the_same_from_a_journal_that_is_lost_or_damaged(own_home, repo, model):
    mission = own_home.run(repo, model(FIX, SUBMIT), "Fix \x1b[2Jmean.")
    own_home.archived(mission.id)
    for damage in (lambda file: None, lambda file: file.unlink(), lambda file: file.write_text("no database " * 99)):
        damage(own_home.path / "journal.sqlite")
        (row,) = own_home.cli("list").stdout.splitlines()[1:]
        tokens = f"{mission.usage.input_tokens + mission.usage.output_tokens:,}"
        assert [*row.split()[:2], *row.split()[3:]] == [mission.id, "verified", tokens, "tokens", "Fix", "mean."]


def test_the_report_is_facts_and_keeps_text_as_text(argus, repo, model):
    nasty = "<script>x</script> | [link](http://e.example) @team \x1b]0;title\x07\n# Heading"
    steps = FIX, write("odd|name.md", "```\n</details><img src=x>\n"), submit(summary=f"All 999 tests pass! {nasty}")
    done = argus.run(repo, model(*steps, give_verdict={"verdict": "accept", "reason": nasty}), nasty, review="always")
    markdown = argus.cli("report", done.id, "--full").stdout
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    assert not [mark for mark in ("<script", "<a ", "<img", "@team", "\x1b", "<h1>Heading") if mark in html]
    assert (html.count("999 tests"), "Engineer's words</h2>\n<blockquote>\n<p>All 999" in html) == (1, True)
    assert all(
        fact in html
        for fact in (
            "<strong>Verified.</strong>",
            "<td>fail: exit 1</td>",
            "<code>odd|name.md</code>",
            "<td>Reviewer</td>",
        )
    )


@contextmanager
def terminal(argus, *words):
    """Yields the process, a function that waits for a text on its screen, and one that types."""
    screen, device = pty.openpty()
    env = {**os.environ, "ARGUS_HOME": str(argus.path), "TERM": "xterm", "COLUMNS": "80"}
    shown = bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65_536))
        return text.encode() in shown and bytes(shown)

    # A shell starts its background jobs with Ctrl-C ignored, and the tests may be one.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([ARGUS, *map(str, words)], env=env, preexec_fn=heed_ctrl_c, **streams) as process:
        try:
            yield process, lambda text: eventually(lambda: shows(text)), lambda keys: os.write(screen, keys.encode())
        finally:
            process.kill()
            os.close(screen)
            os.close(device)


def test_a_terminal_shows_a_live_view_asks_inline_and_detaches_on_ctrl_c(argus, repo, model):
    scripted = model(bash("sleep 500 # \x1b]0;owned\x07"))
    with terminal(argus, *run_words(repo, scripted, "--verify", IS_FIXED, "--permission-mode", "locked")) as (
        process,
        see,
        press,
    ):
        see("Approve? [y]es")
        press("y\n")
        see("approved")
        assert b"\x1b]0;" not in see("execution · task work · ")
        process.send_signal(signal.SIGINT)
        see("Detached. The mission goes on")
        assert process.wait(30) == 130
    assert argus.mission("last").status == "running"
    argus.cancel("last")


@pytest.mark.slow
def test_the_demo_shows_a_rejection_a_rollback_and_a_verified_result(argus):
    ran = argus.cli("demo", "--json")
    assert (ran.code, ran.json["status"], len(ran.json["rejected_routes"])) == (0, "verified", 1)
    assert all(words in ran.stderr for words in ("The model is scripted", "Rejected.", "Rolled back"))


def test_it_names_its_release(argus):
    assert argus.cli("--version").stdout == f"argus {version('argus-runtime')}\n"
