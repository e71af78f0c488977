"""A mission's code and key go to another address only when the user names one."""

import pytest

from argus import InputError
from argus.client.launch.model_keys import ModelResolver
from argus.config.routing import Router
from argus.config.settings import Overrides, Settings
from argus.core.models import ModelSettings
from argus.system.home import Home

LOCAL, ELSEWHERE = "http://localhost:9/v1", "http://localhost:7/v1"
KEYS = {"OPENAI_API_KEY": "sk-openai-4411aa", "ANTHROPIC_API_KEY": "sk-ant-4411bb", "OPENAI_BASE_URL": ELSEWHERE}


def resumed(tmp_path, at, configuration="", **flags):
    (home := Home(tmp_path)).config.write_text(configuration)
    old = ModelSettings(provider="openai-chat", name="small", base_url=at, credential="m/key.old")
    settings = Settings.load(home, {}, Overrides(**flags))
    return ModelResolver(Router(settings, KEYS, "m")).resumed({"engineer": (old,)}, Overrides(**flags))["engineer"][0]


@pytest.mark.parametrize(
    ("at", "flags", "address"),
    [
        (LOCAL, {}, LOCAL),
        (LOCAL, {"model": "openai-chat:large"}, LOCAL),
        (LOCAL, {"model": "openai:large"}, LOCAL),
        (LOCAL, {"model": "plain"}, LOCAL),
        (None, {"model": "openai-chat:large"}, None),
        (None, {"model": "anthropic:large"}, None),
        (LOCAL, {"base_url": ELSEWHERE}, ELSEWHERE),
        (LOCAL, {"model": "anthropic:large", "base_url": ELSEWHERE}, ELSEWHERE),
        (LOCAL, {"model": "ollama:large"}, "http://localhost:11434/v1"),
        (LOCAL, {"model": "placed"}, ELSEWHERE),
    ],
)
def test_only_an_address_that_the_user_gives_replaces_the_missions(tmp_path, at, flags, address):
    models = f"models: {{plain: 'openai-chat:big', placed: {{model: 'openai-chat:big', base_url: '{ELSEWHERE}'}}}}"
    assert resumed(tmp_path, at, models, **flags).base_url == address


def test_the_configured_models_address_is_not_taken_for_the_missions(tmp_path):
    configuration = f"model: {{model: 'openai-chat:usual', base_url: '{ELSEWHERE}'}}"
    assert resumed(tmp_path, LOCAL, configuration, model="openai-chat:large").base_url == LOCAL


def test_another_providers_model_needs_its_address_said(tmp_path):
    with pytest.raises(InputError, match=r"with --base-url.*api\.anthropic\.com"):
        resumed(tmp_path, LOCAL, model="anthropic:large")


def test_a_key_does_not_follow_a_model_to_a_new_address(tmp_path):
    assert resumed(tmp_path, LOCAL, base_url=ELSEWHERE).credential != "m/key.old"
