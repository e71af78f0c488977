"""Who gets in, and what a dashboard on an empty home does."""

import json
import re

import pytest
from fastapi.testclient import TestClient

from argus.activities.sandbox.network.proxy import reserved_ports
from argus.core.activities import MissionId
from argus.dashboard.app import create
from argus.dashboard.auth import TokenAuth
from argus.system.home import Home
from support.dashboard import serving, words
from support.home import TestHome


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("empty") / "home"


@pytest.fixture(scope="module")
def empty_dashboard(home):
    with serving(home) as dashboard:
        yield dashboard


def routes(dashboard, method):
    paths = dashboard.api("/openapi.json")["paths"]
    return [re.sub(r"\{\w+\}", "nothing", path) for path, methods in paths.items() if method in methods]


def test_nothing_is_served_without_the_token(empty_dashboard):
    stranger = empty_dashboard.visitor(authorization="Bearer wrong", cookie=f"argus-{empty_dashboard.port}=wrong")
    reads = [
        "/",
        "/approvals",
        "/?token=wrong",
        "/?token=",
        "/?token=é",
        "/api/openapi.json",
        *routes(empty_dashboard, "get"),
    ]
    assert {stranger.get(path).status_code for path in reads} == {401}
    assert {stranger.post(path).status_code for path in routes(empty_dashboard, "post")} == {401}


def test_the_token_becomes_a_cookie_that_can_only_read(empty_dashboard):
    browser = empty_dashboard.visitor()
    arrival = browser.get("/approvals", params={"token": empty_dashboard.token})
    assert arrival.headers["location"] == f"/approvals#token={empty_dashboard.token}"
    assert re.match(rf"argus-{empty_dashboard.port}=.*HttpOnly", arrival.headers["set-cookie"])
    assert empty_dashboard.token not in arrival.headers["set-cookie"] + browser.get("/").raise_for_status().text
    assert {browser.post(path).status_code for path in routes(empty_dashboard, "post")} == {403}


def test_signing_in_leads_nowhere_else(empty_dashboard):
    arrival = empty_dashboard.visitor().get(f"{empty_dashboard.origin}//elsewhere.test/?token={empty_dashboard.token}")
    assert arrival.headers["location"].startswith("/elsewhere.test/")


def test_the_url_for_a_browser_works_once(home):
    gate = TokenAuth(8000)
    client, url = TestClient(create(Home(home), gate), follow_redirects=False), gate.single_use_url()
    assert [client.get(url).status_code for _ in range(2)] == [303, 401]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "script"},
    ],
)
def test_another_site_is_refused_even_with_the_token(empty_dashboard, headers):
    assert empty_dashboard.owner.get("/api/waits", headers=headers).status_code == 403
    assert empty_dashboard.owner.post("/api/missions/last/cancel", headers=headers).status_code == 403


def test_every_answer_carries_the_policy(empty_dashboard):
    for response in (
        empty_dashboard.owner.get("/"),
        empty_dashboard.owner.get("/nowhere"),
        empty_dashboard.visitor().get("/"),
    ):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_a_browser_may_keep_the_styles_and_nothing_else(empty_dashboard):
    paths = "/", "/api/status", empty_dashboard.page("/").select_one("[rel=stylesheet]")["href"]
    kept = ["immutable" in empty_dashboard.owner.get(path).headers["cache-control"] for path in paths]
    assert kept == [False, False, True]


def test_an_empty_home_says_what_to_do_and_no_read_starts_anything(empty_dashboard, home):
    hints = {"/": "argus demo", "/approvals": "No mission waits", "/knowledge": "No lessons", "/campaigns": "create"}
    for path, hint in (*hints.items(), ("/chats", "No chats")):
        assert hint in words(empty_dashboard.page(path).select_one(".empty"))
    assert {empty_dashboard.owner.get(path).status_code for path in routes(empty_dashboard, "get")} == {200, 404}
    assert not (home / "temporal").exists()


def test_starting_with_no_model_or_no_repository_says_so_without_flags(tmp_path, repo, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    gate = TokenAuth(8000)
    headers = {"authorization": f"Bearer {gate.url.rpartition('=')[2]}"}
    client = TestClient(create(Home(tmp_path / "home"), gate), base_url="http://127.0.0.1:8000", headers=headers)
    for folder, cause in ((repo.path, "No model is chosen"), (tmp_path / "nowhere", "“Repository”")):
        error = client.post("/api/missions", json={"intent": "Fix it.", "repo": str(folder)}).json()["error"]
        assert (cause in error, " --" in error) == (True, False)


def test_a_lost_journal_does_not_make_a_read_start_temporal(tmp_path):
    home, gate = TestHome(tmp_path / "home"), TokenAuth(8000)
    home._records.store.remember("started/0badc0de", MissionId(mission="0badc0de"))
    response = TestClient(create(Home(home.path), gate)).get(gate.url)
    assert (response.status_code, "argus up" in response.text) == (503, True)
    assert not home.pids("server")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/missions?page=0", 400, "page"),
        ("/api/missions?status=asleep", 400, "status"),
        ("/api/missions/zz", 404, "no mission 'zz'"),
        ("/api/content/passwd", 404, "not a reference"),
        ("/api/projects/zz/knowledge", 404, "project 'zz'"),
    ],
)
def test_bad_input_is_named(empty_dashboard, path, status, cause):
    response = empty_dashboard.owner.get(path)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_the_sandboxes_proxy_knows_its_port(empty_dashboard, home):
    assert reserved_ports([home]) - {0} == {empty_dashboard.port}


@pytest.mark.slow
def test_its_port_is_on_record_for_as_long_as_it_runs(empty_dashboard, home):
    def recorded():
        return {json.loads(file.read_text())["port"] for file in home.glob("run/*.json")}

    with serving(home) as second:
        assert recorded() == {empty_dashboard.port, second.port}
    assert (recorded(), second.process.returncode) == ({empty_dashboard.port}, 0)


@pytest.mark.slow
def test_a_port_that_is_taken_is_named(empty_dashboard, home):
    finished = TestHome(home).cli("ui", "--no-browser", "--port", empty_dashboard.port)
    assert (finished.code, f"Port {empty_dashboard.port} cannot be used" in finished.stderr) == (2, True)


def test_a_body_past_the_limits_is_refused_with_its_cause(empty_dashboard):
    def steer(content):
        response = empty_dashboard.owner.post(
            "/api/missions/nothing/steer", content=content, headers={"content-type": "application/json"}
        )
        return response.status_code, response.json()["error"]

    assert steer(json.dumps({"text": "x" * 1_000_000})) == (413, "The request is over 1 MB, which is the limit.")
    assert steer(iter([b'{"text": "x"}']))[0] == 411
    assert {steer('{"text": ' + "[" * depth + "]" * depth + "}") for depth in (65, 100_000)} == {
        (400, "The body is nested over 64 levels deep, which is the limit.")
    }
