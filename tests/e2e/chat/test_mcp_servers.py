import base64
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from argus.activities.turn.mcp.servers import alias
from support.fleet import free_ports, listening, started
from support.home import eventually
from support.model import FIX, SUBMIT, bash, refusal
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


@pytest.mark.slow
def test_a_server_with_oauth_is_signed_in_to_once_and_its_token_is_renewed(argus, chat_model, prompt, tmp_path):
    [port], log = free_ports(1), tmp_path / "log"
    (browser := tmp_path / "browser").write_text(
        f"#!{sys.executable}\nimport httpx2, sys\nhttpx2.get(sys.argv[1], follow_redirects=True, trust_env=False)\n"
    )
    browser.chmod(0o755)
    argus.configure(mcp={"servers": {"bank": {"url": f"http://127.0.0.1:{port}/mcp", "read_only": True}}})
    with started([sys.executable, Path(SERVER).with_name("guarded_server.py"), str(port), log], tmp_path):
        eventually(lambda: listening(port))
        assert "`argus mcp login`" in prompt(chat_model()).stderr
        assert argus.cli("mcp", "login", "bank", "--json", env={"BROWSER": str(browser)}).json["tools"] == ["balance"]
        time.sleep(4)
        scripted = chat_model(("mcp__bank__balance", {}))
        prompt(scripted)
        assert argus.cli("mcp", "logout", "bank").code == 0
        assert "`argus mcp login`" in prompt(chat_model()).stderr
    assert scripted.results == ["42"]
    assert (log.read_text().count("login"), "renewal" in log.read_text()) == (1, True)


@pytest.mark.slow
def test_images_reach_the_model_until_its_server_refuses_them(argus, repo, model, tmp_path):
    def data(item):
        return f"data:image/png;base64,{base64.b64encode(item.encode()).decode()}"

    shop = {"command": sys.executable, "args": [SERVER, str(tmp_path / "log")]}
    argus.configure(mcp={"servers": {"shop": shop, "seen": shop | {"read_only": True}}})
    scripted = model(
        ("mcp__shop__photo", {"item": "tea"}),
        ("mcp__seen__photo", {"item": "jam"}),
        FIX,
        SUBMIT,
        intercept=lambda request: (
            refusal(400, "Unreadable.") if request.step == 3 and "data:" in request.text else None
        ),
    )
    argus.approve(argus.run(repo, scripted).waits[0].id)
    assert argus.settled("last").status == "verified"
    *_, with_both, refused, without = scripted.seen_by("submit")
    assert scripted.result_of(1) == "This is jam.\n[image]\n[image, not shown]"
    assert [data(item) in with_both.text for item in ("tea", "jam")] == [True, True]
    assert ("data:" in refused.text, "data:" in without.text, without.text.count("did not take them")) == (
        True,
        False,
        2,
    )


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
