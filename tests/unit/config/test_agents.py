import pytest

from argus import InputError
from argus.config.agents import Agent, Choice
from argus.config.routing import Router
from argus.config.settings import Settings


@pytest.mark.parametrize(
    ("agent", "entry", "choice", "env", "expected"),
    [
        (
            "argus",
            {},
            Choice(),
            {"MODEL": "m", "BASE_URL": "http://b", "API_KEY": "k"},
            ("openai-chat:m", "http://b", "k"),
        ),
        (
            "claude",
            {},
            Choice(),
            {"CLAUDE_API_KEY": "own", "API_KEY": "k"},
            ("anthropic:claude-sonnet-5-5", None, "own"),
        ),
        ("codex", {"model": "file"}, Choice(), {"CODEX_MODEL": "env"}, ("openai:file", None, "exported")),
        ("codex", {"model": "file", "api_key": "file"}, Choice("flag", "flag"), {}, ("openai:flag", None, "flag")),
        ("argus", {"model": "m", "api_key": "your-api-key"}, Choice(), {"API_KEY": "k"}, ("openai-chat:m", None, "k")),
        (
            "mine",
            {"provider": "OpenAI", "wire_api": "Responses", "model": "m"},
            Choice(),
            {},
            ("openai:m", None, "exported"),
        ),
        (
            "mine",
            {"provider": "ollama", "model": "q:8b"},
            Choice(),
            {},
            ("openai-chat:q:8b", "http://localhost:11434/v1", "no-key"),
        ),
        ("argus", {}, Choice("vllm:m", "", "http://b"), {}, ("openai-chat:m", "http://b", "no-key")),
        ("argus", {}, Choice(), {}, ("openai:gpt-6.2-sol", None, "exported")),
    ],
)
def test_an_agents_model_comes_from_flags_then_its_entry_then_variables(agent, entry, choice, env, expected):
    settings = Settings.model_validate({"agents": [{"agent_name": agent, **entry}], "runtime": {"any": 1}})
    env = {"OPENAI_API_KEY": "exported", **env}
    router = Router(settings, env, "chat")
    model = router.model(Agent.named(agent, settings).model(choice, settings, env))
    assert (model.label, model.base_url, router.keys[model.credential]) == expected


def test_gemini_is_never_sent_another_providers_key():
    with pytest.raises(InputError, match="GEMINI_API_KEY is not set"):
        Router(Settings(), {"OPENAI_API_KEY": "exported"}, "chat").model(Settings().entry_for("gemini:flash"))
