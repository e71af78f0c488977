import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from argus.activities.turn.mcp.servers import alias
from support.fleet import listening
from support.home import eventually
from support.model import FIX, SUBMIT, bash
from support.repo import BUGGY, FIXED

SERVER = str(Path(__file__).with_name("shop_server.py"))
PLACE = alias("shop", "orders.place")


@pytest.mark.slow
def test_a_repositorys_stdio_server_needs_trust_and_is_started_again_with_no_call_repeated(
    argus, repo, chat_model, prompt, tmp_path
):
    log = tmp_path / "log"
    shop = {"command": sys.executable, "args": [SERVER, str(log)], "env": {"SHOP_TOKEN": "${SHOP:-fallback-token}"}}
    repo.put(".mcp.json", json.dumps({"mcpServers": {"shop": shop, "gone": {"command": "no-such-server"}}}))
    unaware = chat_model()
    assert "argus trust" in prompt(unaware).stderr
    assert PLACE not in unaware.offered()

    assert argus.cli("trust", cwd=repo.path).code == 0
    scripted = chat_model([("mcp__shop__crash", {}), (PLACE, {"item": "tea"})])
    assert "The MCP server gone is left out" in prompt(scripted, "--permission-mode", "yolo").stderr
    assert "may or may not have taken effect" in scripted.results[0]
    assert scripted.results[1].startswith("Ordered tea with [secret ")
    assert log.read_text() == "crash\ntea\n"


@pytest.mark.slow
def test_an_http_server_has_a_deadline_and_is_reached_again_after_a_restart(argus, chat_model, prompt, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, log, servers = free.getsockname()[1], tmp_path / "log", []

    def restart(request=None):
        for server in servers:
            server.kill()
            server.wait()
        servers.append(subprocess.Popen([sys.executable, SERVER, log, str(port)], stderr=subprocess.DEVNULL))
        eventually(lambda: listening(port))
        return [(PLACE, {"item": "tea"}), ("mcp__shop__hang", {})]

    restart()
    try:
        argus.configure(mcp={"servers": [{"name": "shop", "url": f"http://127.0.0.1:{port}/mcp", "timeout": 5}]})
        scripted = chat_model((PLACE, {"item": "jam"}), restart, (PLACE, {"item": "ink"}))
        prompt(scripted, "--permission-mode", "yolo")
    finally:
        servers[-1].kill()
        servers[-1].wait()
    assert [result.split()[0] for result in scripted.results] == ["Ordered", "Ordered", "shop", "Ordered"]
    assert "no answer in 5 s" in scripted.results[2]
    assert log.read_text() == "jam\ntea\nhang\nink\n"


@pytest.mark.slow
def test_in_a_mission_a_server_sees_the_copy_and_a_call_needs_a_lease(argus, repo, model, tmp_path):
    log = tmp_path / "log"
    argus.configure(
        mcp={"servers": {"shop": {"command": sys.executable, "args": [SERVER, str(log)], "read_only": "look"}}}
    )
    order = PLACE, {"item": "tea"}
    scripted = model(FIX, ("mcp__shop__look", {"path": str(repo.path / "stats.py")}), order, order, SUBMIT)
    view = argus.run(repo, scripted)
    assert (view.waits[0].action, log.exists()) == (("shop", "orders.place", '{"item": "tea"}'), False)
    argus.approve(view.waits[0].id)
    assert argus.settled(view.id).status == "verified"
    assert scripted.result_of(1) == FIXED.strip()
    assert "Ordered tea" in scripted.result_of(2)
    assert (log.read_text(), (repo.path / "stats.py").read_text()) == ("tea\n", BUGGY)


def test_in_a_mission_hooks_see_the_copy_and_skills_load(argus, repo, model, hooks):
    (argus.path / "guard.sh").write_text(
        'grep -q forbidden || exit 0\ncd "$CLAUDE_PROJECT_DIR"; tail -1 stats.py >&2; exit 2'
    )
    hooks(
        PreToolUse=[("Bash", 'sh "$ARGUS_HOME/guard.sh"')],
        Stop=[("", "test -e notes || { echo Add notes >&2; exit 2; }")],
    )
    repo.commit({".agents/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Use: always\n---\nBODY-7"})
    steps = [FIX, bash("touch forbidden"), ("load_skill", {"name": "tidy"}), SUBMIT, bash("touch notes"), SUBMIT]
    scripted = model(*steps)
    view = argus.run(repo, scripted)
    assert scripted.result_of(1) == "A hook blocked this call: return total(xs) / len(xs)"
    files = repo.git("ls-tree", "--name-only", view.branch).decode().split()
    assert ("notes" in files, "forbidden" in files) == (True, False)
    assert "BODY-7" in scripted.seen_by("submit")[-1].text
    lines = [json.loads(line) for line in argus.export(f"{view.id}-3-engineer")]
    assert [call["name"] for line in lines for call in line.get("tool_calls", ())] == [name for name, _ in steps]
