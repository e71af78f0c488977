"""Routes to agent programs. A shell script stands in for the program's status command."""

import json

import pytest

from argus.client.launch.model_keys import ModelResolver
from argus.config.routing import FleetRouter, Router
from argus.config.settings import Overrides, Settings
from argus.core.errors import InputError, NoModel

SUBSCRIBED = {"loggedIn": True, "authMethod": "claude.ai"}
MODEL = "claude-code:claude-sonnet-5-5"


@pytest.fixture
def router(tmp_path):
    def made(status=SUBSCRIBED, env=None, kind=Router, mission="m1", **settings):
        (tmp_path / "claude").write_text(f"#!/bin/sh\necho '{json.dumps(status)}'")
        (tmp_path / "claude").chmod(0o755)
        return kind(Settings.model_validate(settings), {"PATH": str(tmp_path), "HOME": "/h", **(env or {})}, mission)

    return made


def engineer(router):
    return router.routes()["engineer"][0]


def test_a_program_gets_no_key_that_is_not_named_for_it(router):
    exported = dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "MINE"), "value")
    routing = router(env=exported | {"HTTPS_PROXY": "p"}, model=MODEL, programs={"claude-code": {"env": ["MINE"]}})
    assert set(engineer(routing).env) == {"PATH", "HOME", "HTTPS_PROXY", "MINE"}
    assert len(routing.keys) == 4


def test_only_a_subscription_is_free(router):
    assert engineer(router(model=MODEL)).price.output == 0
    assert engineer(router(SUBSCRIBED | {"apiKeySource": "/login managed key"}, model=MODEL)).price.output > 0
    assert engineer(router("garbled", model=MODEL)).price.output > 0
    assert engineer(router(model={"model": MODEL, "price": {"input": 1, "output": 2}})).price.output == 2


def test_only_a_program_that_is_signed_in_is_offered(router):
    for status, offers in ((SUBSCRIBED, ("claude-code:sonnet",)), ({"loggedIn": False}, ())):
        with pytest.raises(NoModel) as caught:
            router(status).routes()
        assert caught.value.offers == offers


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"kind": FleetRouter}, "a fleet's workers"),
        ({"model": "acp:mine"}, "no agent program 'mine'"),
        ({"model": "acp:opencode"}, "Name the model too"),
        ({"model": "acp:codex"}, "codex:NAME"),
        ({"base_url": "http://localhost:1"}, "takes no base URL"),
        ({"env": {"PATH": "/nowhere"}}, "`claude` is not on PATH"),
        ({"programs": {"claude-code": {"env": ["CLAUDE_CODE_OAUTH_TOKEN"]}}}, "does not pass on"),
        ({"programs": {"claude-code": {"env": ["MINE"]}}}, "needs MINE"),
    ],
)
def test_a_route_that_cannot_work_is_refused_at_the_start(router, options, problem):
    with pytest.raises(InputError, match=problem):
        router(**{"model": MODEL} | options).routes()


def test_a_resume_keeps_a_program_that_the_shell_lacks_and_a_new_mission_does_not(router):
    routes = router(model=MODEL).routes()
    bare = ModelResolver(router(env={"PATH": "/nowhere"}))
    assert bare.resumed(routes, Overrides()) == routes
    with pytest.raises(InputError, match="not on PATH"):
        bare.renewed(routes, Overrides())
    (renewed,) = ModelResolver(router(mission="m2")).renewed(routes, Overrides())["engineer"]
    assert renewed.env["HOME"].startswith("m2/")


def test_a_mission_can_move_between_a_program_and_an_api(router):
    key, api = {"ANTHROPIC_API_KEY": "sk-1234567890"}, "anthropic:claude-sonnet-5-5"
    for old, new in ((MODEL, api), (api, MODEL)):
        routes = router(env=key, model=old).routes()
        (moved,) = ModelResolver(router(env=key, model=new)).resumed(routes, Overrides(model=new))["engineer"]
        assert (moved.label, bool(moved.credential), bool(moved.command)) == (new, new == api, new == MODEL)
