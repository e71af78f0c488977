"""Headers, proxies, certificates and clouds, from the user's settings to a loopback server."""

import base64
import json
import re
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import zlib
from contextlib import suppress

import pytest

from argus.activities.turn.models import Access, complete
from argus.client.launch.model_keys import ModelResolver
from argus.config.agents import Agent, Choice
from argus.config.routing import Router
from argus.config.settings import Overrides, Settings
from argus.core.errors import InputError
from argus.core.models import ModelError
from argus.demo.loopback import HttpResponse, serving
from argus.system.home import Home
from support.provider_server import KEY, PROMPT, ProviderServer, Status, only
from support.provider_wire import WIRES, Turn

pytestmark = pytest.mark.anyio


def configured(env, **entry):
    router = Router(Settings.model_validate({"model": entry}), env, "m")
    model = router.routes()["engineer"][0]
    return model, Access.of(model, router.keys.__getitem__)


async def test_headers_reach_the_server_and_neither_history_nor_a_fault(server, provider):
    env = {"GATEWAY": "gateway-secret-1", "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    headers = {"api-key": "${GATEWAY}", "anthropic-workspace-id": "wrkspc_1"}
    model, access = configured(env, model=f"{provider}:m", base_url=server.model.base_url, headers=headers)
    server.script = [Status(401, {"error": {"message": "gateway-secret-1 has expired"}})]
    with pytest.raises(ModelError) as caught:
        await complete(model, access, PROMPT)
    sent = server.seen[0].headers
    assert (sent["api-key"], sent["anthropic-workspace-id"]) == ("gateway-secret-1", "wrkspc_1")
    assert KEY not in str(sent)
    assert "gateway-secret" not in model.model_dump_json() + caught.value.fault.message


async def test_an_authorization_header_replaces_the_key(server):
    await server.ask(headers={"authorization": "Basic abc"})
    assert server.seen[0].headers.get_all("authorization") == ["Basic abc"]


@only("openai", "openai-chat")
async def test_azures_api_version_comes_after_the_path(server):
    await server.ask(base_url=f"{server.model.base_url}?api-version=preview")
    assert server.seen[0].path == f"{server.wire.path}?api-version=preview"


def test_headers_follow_a_new_name_and_not_a_new_address_and_resume_brings_a_new_proxy():
    entry = {"model": "openai-chat:a", "base_url": "http://one.test/v1", "headers": {"api-key": "secret"}}
    model, _ = configured({}, **entry)
    router = Router(Settings(), {"HTTPS_PROXY": "proxy.test:1"}, "m")
    renamed, moved = (
        ModelResolver(router).resumed({"engineer": (model,)}, Overrides(**flags))["engineer"][0]
        for flags in ({"model": "openai:b"}, {"base_url": "http://two.test/v1"})
    )
    assert (list(renamed.headers), moved.headers) == (["api-key"], {})
    assert router.keys[renamed.env["HTTPS_PROXY"]] == "proxy.test:1"


@pytest.fixture
def socks(server):
    """A SOCKS5 proxy that notes the host asked for, and leads every connection to the test's server."""
    asked = []

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(64)
            self.request.sendall(b"\5\0")
            asked.append(self.request.recv(512)[5:-2].decode())
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(server.server_address) as upstream:
                threading.Thread(target=relay, args=(upstream, self.request), daemon=True).start()
                relay(self.request, upstream)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.005,), daemon=True).start()
        yield proxy.server_address[1], asked
        proxy.shutdown()


@only("openai-chat")
@pytest.mark.parametrize("scheme", ["socks5", "socks"])
async def test_the_proxy_of_the_users_shell_is_used_though_the_worker_has_none(socks, scheme):
    port, asked = socks
    env = {"ALL_PROXY": f"{scheme}://127.0.0.1:{port}"}
    done = await complete(*configured(env, model="openai-chat:m", base_url="http://model.test/v1"), PROMPT)
    assert (done.message.text, asked) == ("Done.", ["model.test"])


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
async def test_a_companys_certificate_is_trusted_once_it_is_named(tmp_path, variable):
    pem = tmp_path / "company.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", tmp_path / "key", "-out", pem]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)  # noqa: ASYNC221
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    server = ProviderServer("openai-chat", tls)
    try:
        assert "SSL_CERT_FILE" in (await server.fault()).message
        model, access = configured({variable: str(pem)}, model="openai-chat:m", base_url=server.model.base_url)
        assert (await complete(model, access, PROMPT)).message.text == "Done."
    finally:
        server.close()


EVENTS = list(WIRES["anthropic"].events(Turn("Done."), {}, 500))


def aws_frame(event):
    fields = {":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"}
    head = b"".join(
        bytes([len(k)]) + k.encode() + struct.pack(">BH", 7, len(v)) + v.encode() for k, v in fields.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", len(head) + len(payload) + 16, len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


@pytest.mark.parametrize("login", ["token", "keys", "profile"])
async def test_claude_on_bedrock(tmp_path, login):
    (file := tmp_path / "aws").write_text("[work]\naws_access_key_id = FAKEID\naws_secret_access_key = fake\n")
    env = {
        "token": {"AWS_BEARER_TOKEN_BEDROCK": "fake-token"},
        "keys": {"AWS_ACCESS_KEY_ID": "FAKEID", "AWS_SECRET_ACCESS_KEY": "fake"},
        "profile": {"AWS_PROFILE": "work", "AWS_SHARED_CREDENTIALS_FILE": str(file), "AWS_CONFIG_FILE": str(file)},
    }[login] | {"AWS_REGION": "eu-west-1", "ANTHROPIC_API_KEY": KEY}
    seen = []

    def respond(raw, authorization):
        seen.append((json.loads(raw), authorization))
        return HttpResponse(b"".join(map(aws_frame, EVENTS)))

    with serving(respond) as url:
        name = "bedrock:eu.anthropic.claude-haiku-4-5-20251001-v1:0"
        done = await complete(*configured(env, model=name, base_url=url), PROMPT)
    ((body, authorization),) = seen
    assert (done.message.text, done.usage.cost_usd > 0, "anthropic_version" in body) == ("Done.", True, True)
    assert re.search("Bearer fake-token" if login == "token" else r"FAKEID/\d+/eu-west-1/bedrock", authorization)


async def test_claude_on_vertex_logs_in_with_a_service_account(tmp_path):
    command = "openssl genpkey -algorithm rsa -quiet"
    private_key = subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout  # noqa: ASYNC221
    seen = []

    def respond(raw, authorization):
        if b"grant_type" in raw:
            return HttpResponse(b'{"access_token": "fake-token", "expires_in": 3600}')
        seen.append(authorization)
        return HttpResponse("".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in EVENTS).encode())

    with serving(respond) as url:
        account = {"type": "service_account", "client_email": "a@b.test", "private_key": private_key, "token_uri": url}
        (file := tmp_path / "account.json").write_text(json.dumps(account | {"project_id": "p"}))
        env = {"GOOGLE_APPLICATION_CREDENTIALS": str(file), "CLOUD_ML_REGION": "global", "GOOGLE_CLOUD_PROJECT": "p"}
        done = await complete(*configured(env, model="vertex:claude-haiku-4-5@20251001", base_url=url), PROMPT)
    assert (done.message.text, seen) == ("Done.", ["Bearer fake-token"])


def test_a_cloud_needs_its_region():
    with pytest.raises(InputError, match="Export AWS_REGION"):
        configured({}, model="bedrock:claude")


LOCAL = "http://local.test/v1"


def after_switch(written, old, new):
    settings, env = Settings.model_validate(written), {"OPENAI_API_KEY": "hosted", "ANTHROPIC_API_KEY": "hosted"}
    agent, router = Agent.named("argus", settings), Router(settings, env, "chat")
    model = router.model(agent.model(agent.switched(old, new, settings, env), settings, env))
    return model.base_url, router.keys[model.credential]


@pytest.mark.parametrize("name", ["b", "openai:b", "openai-chat:b"])
@pytest.mark.parametrize(
    ("written", "old", "expected"),
    [
        ({}, Choice("openai-chat:a", "own", LOCAL), (LOCAL, "own")),
        ({"model": {"model": "openai-chat:a", "base_url": LOCAL, "api_key": "own"}}, Choice(), (LOCAL, "own")),
        ({"models": {"a": {"model": "openai:a", "base_url": LOCAL, "api_key": "own"}}}, Choice("a"), (LOCAL, "own")),
        ({"model": "ollama:a"}, Choice(), ("http://localhost:11434/v1", "no-key")),
    ],
)
def test_a_chats_new_model_stays_at_its_address_with_its_key(written, old, expected, name):
    assert after_switch(written, old, Choice(name)) == expected


def test_a_chat_moves_to_another_provider_only_when_told_where():
    old, hosted = Choice("openai-chat:a", "own", LOCAL), "https://api.anthropic.com"
    with pytest.raises(InputError, match="/model NAME URL"):
        after_switch({}, old, Choice("anthropic:b"))
    assert after_switch({}, old, Choice("anthropic:b", base_url=hosted)) == (hosted, "hosted")
    assert after_switch({}, old, Choice("vllm:b")) == ("http://localhost:8000/v1", "no-key")


def test_configured_headers_do_not_follow_a_flag_to_another_server(tmp_path):
    (file := tmp_path / "config.yaml").write_text(
        f"model: {{model: 'openai:a', base_url: '{LOCAL}', headers: {{a: b}}}}"
    )
    kept, moved = (
        Settings.load(Home(tmp_path), {}, Overrides(**flags), file=file).model.headers
        for flags in ({"model": "openai-chat:b"}, {"base_url": "http://other.test/v1"})
    )
    assert (kept, moved) == ({"a": "b"}, None)
