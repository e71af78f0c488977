"""What a model's name decides."""

import pytest

from argus.core.models import ModelSettings


@pytest.mark.parametrize(
    ("name", "settings", "compact"),
    [
        *((name, {}, True) for name in ("HuggingFaceTB/SmolLM3-3B", "llama3.2:1b", "qwen2.5-coder-1.5b-q4_k_m.gguf")),
        *((name, {}, False) for name in ("qwen3:4b", "Qwen3-30B-A3B", "granite-8x3b", "llama-3.1-405b", "gpt-5.5")),
        *((name, {}, False) for name in ("model-2bit", "ft:gpt-4o:org:a1b", "ep-2024-7f3b")),
        ("llama-70b", {"tool_calls": "text"}, True),
        ("llama-70b", {"prompts": "compact"}, True),
        ("llama3.2:1b", {"prompts": "full", "tool_calls": "text"}, False),
    ],
)
def test_which_models_get_compact_prompts(name, settings, compact):
    assert ModelSettings(provider="openai-chat", name=name, **settings).is_compact is compact
