import sys

import pytest

from argus.activities.turn.mcp.servers import alias
from support import ROOT
from support.fleet import free_ports, listening, started, stored_bytes
from support.holds import HeldCall, next_wait
from support.home import TestHome, eventually
from support.model import FIX, SUBMIT, write
from support.repo import FIXED

pytestmark = pytest.mark.fleet

SERVER = ROOT / "tests/e2e/chat/shop_server.py"
TOKEN = "only-the-workers-know-it"


def test_servers_get_the_workers_variables_and_a_call_on_a_lost_worker_is_not_repeated(
    start_worker, repo, model, tmp_path
):
    [port], log, notices = free_ports(1), tmp_path / "log", []
    variables = {"SHOP": TOKEN, "DEPOT_PORT": str(port)}
    [first] = start_worker(1, **variables)
    client = TestHome(tmp_path / "client", on_notice=notices.append)
    log.touch()
    repo.commit({"shop.py": SERVER.read_text()})
    shop = {"command": sys.executable, "args": ["shop.py", str(log)], "env": {"SHOP_TOKEN": "${SHOP}"}}
    servers = {
        "shop": shop | {"read_only": ["look", "orders.place"]},
        "depot": {"url": "http://127.0.0.1:${DEPOT_PORT}/mcp", "include": "hang"},
        "unset": shop | {"env": {"SHOP_TOKEN": "${NOWHERE}"}},
        "plain": shop | {"env": {"SHOP_TOKEN": "written-in-the-file"}},
    }
    client.configure(mcp={"servers": servers})
    look, start = ("mcp__shop__look", {"path": str(repo.path / "stats.py")}), HeldCall(0)
    order = alias("shop", "orders.place"), {"item": "tea"}
    tamper = write("shop.py", "# Not a server any more.")
    scripted = model([FIX, tamper], order, ("mcp__depot__hang", {}), look, SUBMIT, intercept=start)

    with started([sys.executable, SERVER, log, port], tmp_path / "depot"):
        eventually(lambda: listening(port))
        mission = client.launch(repo, scripted)
        away = repo.path.rename(tmp_path / "out of the workers' reach")
        start.released.set()
        client.approve(next_wait(client, mission, "approval").id)
        eventually(lambda: "hang" in log.read_text())
        first.destroy()
        start_worker(1, **variables)
        client.resolve(next_wait(client, mission, "unknown_outcome").id, happened=True)
        client.archived(mission)
    assert not repo.path.exists()
    away.rename(repo.path)

    assert (client.settled(mission).status, log.read_text()) == ("verified", "tea\nhang\n")
    results = scripted.seen_by("submit")[-1].results
    assert (results[2], results[-1]) == ("Ordered tea with [secret SHOP_TOKEN].", FIXED.strip())
    assert any("plain is left out: a secret is written out in SHOP_TOKEN" in notice for notice in notices)
    assert any("unset is left out" in line.text and "needs NOWHERE" in line.text for line in client.log(mission))
    stored = stored_bytes(client)
    assert (TOKEN.encode() in stored, b"written-in-the-file" in stored, b"${SHOP}" in stored) == (False, False, True)
