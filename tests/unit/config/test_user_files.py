"""Configuration and contracts, as people really write and save them."""

import json

import pytest

from argus import InputError
from argus.config import contract_file
from argus.config.extensions.trust import HOOKS, Trust
from argus.config.routing import Router
from argus.config.settings import Overrides, Settings
from argus.core.units import format_seconds, parse_seconds
from argus.system.home import Home

CONTRACT = """\
intent: Fix the café test.
constraints: [Keep the API.]
verify:
  - pytest -q
  - {run: npm test, timeout: 30m}
review: always
max_tokens: 2000000
effects:
  publish:
    run: [./publish, 1.10, no, "{version}"]
"""
TOML = """\
intent = "Fix the café test."
constraints = ["Keep the API."]
verify = ["pytest -q", {run = "npm test", timeout = 1800}]
review = "always"
max_tokens = 2_000_000
effects.publish.run = "./publish 1.10 no {version}"
"""


def load(tmp_path, content, name="contract.yaml", **flags):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return contract_file.load(tmp_path / name, **{"intent": None, "verify": (), "must_pass": (), **flags})


def test_a_contract_is_read_as_written(tmp_path):
    contract = load(tmp_path, CONTRACT)
    assert [(check.run, check.timeout) for check in contract.verify] == [("pytest -q", None), ("npm test", 1_800)]
    assert contract.effects["publish"].run == ("./publish", "1.10", "no", "{version}")
    assert (
        load(tmp_path, TOML, "contract.TOML") == load(tmp_path, contract.model_dump_json(), "contract.json") == contract
    )


@pytest.mark.parametrize(
    "variant",
    [
        CONTRACT.encode("utf-8-sig"),
        CONTRACT.encode("utf-16"),
        CONTRACT.replace("review: ", "review:\xa0").replace("\n  ", "\n\xa0\xa0"),
        CONTRACT.replace("\n", "\r\n"),
        CONTRACT.replace("\n", "\n\t \n"),
        CONTRACT.replace("always", "ALWAYS").replace("30m", "30 Minutes").replace("max_tokens", "Max-Tokens"),
        CONTRACT.replace("2000000", "2,000,000"),
        CONTRACT.replace("2000000", "2M"),
        CONTRACT.replace("verify:\n", "setup:\nverify:\n  -\n"),
        CONTRACT.replace("[Keep the API.]", "Keep the API."),
    ],
    ids=range(10),
)
def test_the_way_that_it_was_saved_makes_no_difference(tmp_path, variant):
    assert load(tmp_path, variant) == load(tmp_path, CONTRACT)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("verfy: [x]", "unknown key 'verfy'. Did you mean 'verify'"),
        ("verify: [a]\nverify: [b]", "'verify' appears twice"),
        ("intent: Fix this: now", "line 1"),
        ("verify: [{run: x, timeout: soon}]", "`verify.1.timeout` 'soon' is not a duration"),
        ("max_cost: 1,50", "'1,50' is not a number"),
        ("max_attempts: 0", "`max_attempts` should be greater than 0"),
        ("env: [TOKEN=abc]", "name alone"),
        ("effects: {go: {run: []}}", "`effects.go.run`"),
        ("- a list", "should be a mapping"),
        ("intent: café".encode("latin-1"), "line 1: this is not UTF-8"),
        ("a: &a [*a]", "refers to itself"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "over 100,000 values",
        ),
    ],
)
def test_a_bad_contract_is_refused_with_its_cause(tmp_path, content, complaint):
    with pytest.raises(InputError, match=complaint):
        load(tmp_path, content)


def test_flags_override_the_contract(tmp_path):
    contract = load(tmp_path, CONTRACT, intent="Other.", verify=["make"])
    assert (contract.intent, [check.run for check in contract.verify], contract.review) == (
        "Other.",
        ["make"],
        "always",
    )


def settings(tmp_path, written, env=None, **flags):
    (tmp_path / "argus_config.yaml").write_text(json.dumps(written))
    return Settings.load(Home(tmp_path), env or {}, Overrides(**flags))


def engineer(tmp_path, written, env, **flags):
    router = Router(settings(tmp_path, written, env, **flags), env, "m")
    model = router.routes()["engineer"][0]
    return model.label, model.base_url, router.keys.get(model.credential)


def test_the_environment_overrides_the_file_and_flags_override_both(tmp_path):
    written, env = {"max_attempts": 5, "max_time": "1h", "max_cost": 9}, {"ARGUS_MAX_TIME": "2h", "ARGUS_MAX_COST": "8"}
    merged = settings(tmp_path, written, env, max_cost="7")
    assert (merged.policy.max_attempts, merged.limits.seconds, merged.limits.cost_usd) == (5, 7_200, 7)


GATEWAY = {"model": "openai-chat:a", "base_url": "https://gateway.example/v1", "api_key": "gateway-key"}


@pytest.mark.parametrize(
    ("written", "flags", "chosen"),
    [
        ({"model": "Anthropic:a", "api_key": "written-key"}, {}, ("anthropic:a", None, "anthropic-key")),
        (GATEWAY, {}, ("openai-chat:a", "https://gateway.example/v1", "gateway-key")),
        (GATEWAY, {"model": "openai-chat:b"}, ("openai-chat:b", "https://gateway.example/v1", "gateway-key")),
        (GATEWAY, {"model": "anthropic:b"}, ("anthropic:b", None, "anthropic-key")),
        (
            {"roles": {"Engineer": "near"}, "models": {"near": GATEWAY}},
            {},
            ("openai-chat:a", "https://gateway.example/v1", "gateway-key"),
        ),
        ({"roles": {"engineer": GATEWAY}}, {"model": "openai:c"}, ("openai:c", None, "openai-key")),
    ],
)
def test_a_key_goes_only_to_the_server_that_it_was_meant_for(tmp_path, written, flags, chosen):
    assert (
        engineer(tmp_path, written, {"ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_API_KEY": "openai-key"}, **flags)
        == chosen
    )


@pytest.mark.parametrize(
    "placeholder", ["changeme", "CHANGE_ME", "", " ", "your-api-key-here", "<key>", "sk-...", "${KEY}"]
)
def test_a_placeholder_is_a_missing_key(tmp_path, placeholder):
    with pytest.raises(InputError, match="no key for openai:a: OPENAI_API_KEY"):
        engineer(tmp_path, {"model": "openai:a", "api_key": placeholder}, {"OPENAI_API_KEY": placeholder})


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"])
def test_an_exported_key_is_enough_and_its_default_model_has_a_price(tmp_path, variable):
    env = {variable: "a-real-key"}
    assert Router(settings(tmp_path, {}), env, "m").routes()["engineer"][0].price


@pytest.mark.parametrize(
    ("written", "shown"), [("90", "1m 30s"), ("1H30M", "1h 30m"), ("2 days", "2d"), (0.4, "0s"), ("8h", "8h")]
)
def test_durations(written, shown):
    assert format_seconds(parse_seconds(written)) == shown


def test_on_resume_each_role_keeps_its_own_key(tmp_path):
    written = {"model": {**GATEWAY, "api_key_env": "A"}, "roles": {"engineer": {**GATEWAY, "api_key_env": "B"}}}
    routes = Router(settings(tmp_path, written), {"A": "old-a", "B": "old-b"}, "m").routes()
    router = Router(settings(tmp_path, written), {"A": "new-a", "B": "new-b"}, "m")
    keys = {role: router.keys[router.rekey(route[0], role).credential] for role, route in routes.items()}
    assert keys == {"manager": "new-a", "planner": "new-a", "engineer": "new-b", "reviewer": "new-a"}


def test_a_folder_that_holds_other_things_is_not_made_private(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="holds other files"):
        Home(tmp_path).create()
    (tmp_path / "thesis.txt").rename(tmp_path / "argus_config.yaml")
    Home(tmp_path).create()
    assert tmp_path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("start", ["", "$CLAUDE_PROJECT_DIR/", "$ARGUS_PROJECT_DIR/"])
def test_trust_covers_a_hooks_script_however_the_root_is_named(repo, tmp_path, start):
    repo.put(HOOKS, json.dumps({"hooks": {"Stop": [{"hooks": [f'sh "{start}guard.sh"']}]}}))
    repo.put("guard.sh", "true")
    assert Trust(Home(tmp_path / "home"), repo.path).scripts(repo.path / HOOKS) == [repo.path / "guard.sh"]
