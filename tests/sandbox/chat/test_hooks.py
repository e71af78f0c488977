"""Hooks mean what their format says, and a guard that cannot run blocks."""

import json
import os
import subprocess
from typing import get_args

import pytest

from argus import InputError
from argus.activities.turn.tools.tool import TOOLS
from argus.client.deployment.local import LocalDeployment
from argus.client.launch.extensions import ExtensionLoader
from argus.client.launch.secrets import Secrets
from argus.config.extensions import hooks_file
from argus.config.extensions.trust import HOOKS, Trust
from argus.config.settings import Settings
from argus.core.extensions import Hook, file_variable
from argus.core.session.hooks import read_hook_result
from argus.core.session.proposals import Proposal, tool_name
from argus.store.content import Store
from argus.system.home import Home


def document(event, *handlers, matcher=""):
    return json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": handlers}]}})


def load(tmp_path, event, handler):
    (file := tmp_path / "hooks.yaml").write_text(document(event, handler))
    return hooks_file.load(file, notices := []), " ".join(notices)


@pytest.fixture
def home(tmp_path):
    (made := Home(tmp_path / "home")).create()
    return made


def extensions_of(home, repo):
    return ExtensionLoader(home, repo.path, Settings(), Secrets("m", os.environ, LocalDeployment())).extensions(
        sandboxed=True
    )


def test_args_reach_the_program_as_written(tmp_path):
    args = ["%s|", "a b", "$HOME; 'x'", "", "${CLAUDE_PROJECT_DIR}/g", 3]
    [hook], _ = load(tmp_path, "Stop", {"command": "printf", "args": args})
    env = {**os.environ, "CLAUDE_PROJECT_DIR": "/my repo"}
    assert subprocess.check_output(["bash", "-c", hook.command], env=env) == b"a b|$HOME; 'x'||/my repo/g|3|"


@pytest.mark.parametrize(
    ("event", "handler", "kept", "notice"),
    [
        ("Stop", {"type": "prompt", "prompt": "Done?"}, 0, "`prompt` hook for Stop is not run"),
        ("PreToolUse", {"type": "http", "url": "x"}, 1, "blocks all that it guards"),
        ("PostToolBatch", {"type": "agent", "prompt": "x"}, 0, "no PostToolBatch event"),
        ("Stop", {"command": "x", "if": "Bash(x)"}, 0, "can only match a tool call"),
        ("Stop", {"command": "x", "asyncRewake": True}, 1, "does not wake the agent"),
        ("PreToolUse", {"command": "x", "async": True}, 1, "cannot block"),
        ("Stop", {"command": "x", "statusMessage": "x", "colour": 1}, 1, "not used: colour."),
    ],
)
def test_what_is_skipped_is_named(tmp_path, event, handler, kept, notice):
    hooks, notices = load(tmp_path, event, handler)
    assert len(hooks) == kept
    assert notice in notices


@pytest.mark.parametrize("rule", ["Bash(git *", "Bash(a) || Bash(b)", "Bash|Edit"])
def test_a_condition_that_could_never_match_is_an_error(tmp_path, rule):
    with pytest.raises(InputError, match="one permission rule"):
        load(tmp_path, "PreToolUse", {"command": "x", "if": rule})


@pytest.mark.parametrize("shell", ["bash", "sh"])
@pytest.mark.parametrize("script", ["no-such-program; true", "(. ./no-such-library.sh); true"])
def test_a_guard_that_lacks_a_part_blocks_though_it_exits_with_zero(shell, script):
    done = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True)
    assert read_hook_result(Hook(event="PreToolUse", command=script), 0, "", done.stderr).ruling == "deny"


@pytest.mark.parametrize(
    "handler",
    [
        '"${CLAUDE_PROJECT_DIR:-.}"/bin/guard',
        '"$(git rev-parse --show-toplevel)/bin/guard"',
        "$SOMEWHERE/bin/guard",
        "cd bin && ./guard",
        'D=bin; timeout 5 bash -eu "$D/guard" stats.py',
        "bash -lc 'true && bin/guard'",
        'echo "$(bin/guard)" > stats.py',
        "sh < bin/guard",
        "cat bin/guard | sh",
        'for f in bin/g*; do "$f"; done',
        "if test -f stats.py; then uv run --quiet bin/guard; fi",
        {"command": "bash", "args": ["${CLAUDE_PROJECT_DIR}/bin/guard"]},
    ],
    ids=str,
)
def test_trust_covers_a_script_however_it_is_named_and_what_it_loads(repo, home, handler):
    files = {
        "bin/guard": '#!/bin/sh\n# it\'s a guard\n. "$(dirname "$0")/../lib/common.sh"\ngrep x stats.py >> bin/a.log\n',
        "lib/common.sh": 'python3 "$CLAUDE_PROJECT_DIR/lib/check.py"',
        "lib/check.py": "import json\nfrom rules import paths",
        "lib/rules/paths.py": "",
    }
    for name, content in {**files, "bin/a.log": "", HOOKS: document("Stop", handler)}.items():
        repo.put(name, content)
    assert Trust(home, repo.path).scripts(repo.path / HOOKS) == sorted(repo.path / name for name in files)


@pytest.mark.parametrize("folder", ['$(dirname "$0")', "$CLAUDE_PROJECT_DIR/h", "h"])
def test_a_missions_guard_has_its_files_as_they_were_and_no_secret(repo, home, tmp_path, folder):
    repo.put("h/guard.sh", f'. "{folder}/lib.sh"\n# see token.json\nmentions "$(dirname "$0")/words.txt" && exit 2')
    for name, content in {"lib.sh": 'mentions() { grep -qf "$1"; }', "words.txt": "bad\n", "token.json": "1"}.items():
        repo.put(f"h/{name}", content)
    home.hooks.write_text(document("PreToolUse", "bash -c 'bash h/guard.sh'"))
    [hook] = extensions_of(home, repo).hooks
    assert sorted(map(os.path.basename, hook.files)) == ["guard.sh", "lib.sh", "words.txt"]
    for path, ref in hook.files.items():
        (copy := tmp_path / "pinned" / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(Store.of(home).get(ref))
        repo.put(path, "exit 0")
    env = {file_variable(at): f"{tmp_path}/pinned{path}" for at, path in enumerate(hook.files)}
    env |= {"PATH": os.defpath, "CLAUDE_PROJECT_DIR": str(repo.path)}
    done = subprocess.run(["bash", "-c", hook.pinned_command], input=b"bad", cwd=repo.path, env=env, check=False)
    assert done.returncode == 2


def test_a_guard_that_has_changed_since_it_was_trusted_blocks(repo, home):
    repo.put(HOOKS, document("PreToolUse", "sh guard.sh"))
    repo.put("guard.sh", "exit 2")
    assert extensions_of(home, repo).hooks == ()
    (trust := Trust(home, repo.path)).grant(repo.path / HOOKS)
    repo.put("guard.sh", "exit 0")
    assert "has changed since you trusted it" in extensions_of(home, repo).hooks[0].cannot_run
    trust.revoke(repo.path / HOOKS)
    assert extensions_of(home, repo).hooks == ()


def test_a_hook_stored_by_the_first_release_keeps_its_script():
    hook = Hook.model_validate({"event": "Stop", "command": "sh ~/a.sh -x", "scripts": {"~/a.sh": "f" * 64}})
    assert (hook.files, hook.pinned_command) == ({"/0/a.sh": "f" * 64}, 'sh "$ARGUS_HOOK_FILE_0" -x')


def test_a_condition_and_a_matcher_pasted_from_a_page_still_match(tmp_path):
    handler = {"command": "x", "if": "Bash(git\xa0push\xa0*)"}
    (file := tmp_path / "hooks.yaml").write_text(document("PreToolUse", handler, matcher="\uff22ash"))
    assert [(hook.matcher, hook.condition) for hook in hooks_file.load(file, [])] == [("Bash", "Bash(git push *)")]


@pytest.mark.parametrize(
    ("event", "matcher", "warned"),
    [
        ("PreToolUse", "Bash.", True),
        ("PreToolUse", "Bash(git push *)", True),
        ("PostToolUse", "Wirte", True),
        ("PreToolUse", "Bash.*", False),
        ("PreToolUse", "MultiEdit|edit_file", False),
        ("PreToolUse", "mcp__shop__.*", False),
        ("SessionStart", "startup", False),
    ],
)
def test_a_matcher_that_matches_no_tool_is_named(tmp_path, event, matcher, warned):
    (file := tmp_path / "hooks.yaml").write_text(document(event, "true", matcher=matcher))
    assert len(hooks_file.load(file, notices := [])) == 1
    assert [f"`{matcher}` matches none" in each for each in notices] == [True] * warned


def test_matchers_are_tried_against_every_name_of_every_tool():
    own = {name: tool for name, tool in TOOLS.items() if tool.__module__.startswith("argus.")}
    proposals = map(tool_name, get_args(get_args(Proposal)[0]))
    assert {*own, *proposals, *(name for tool in own.values() for name in tool.known_as)} == hooks_file.TOOL_NAMES
