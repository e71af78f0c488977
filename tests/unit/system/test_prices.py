import pytest

from argus.config.routing import DEFAULT_MODELS, unpriced_notice
from argus.core.models import ModelSettings, Price, Usage
from argus.system.prices import known_price, known_window

LOCAL = "http://127.0.0.1:8080/v1"


def test_a_hosted_model_has_its_list_price_and_window():
    price = known_price("anthropic", "claude-haiku-4-5", None)
    assert price == Price(input=1, output=5, cache_read=0.1, cache_write=1.25)
    assert known_window("anthropic", "claude-haiku-4-5") == 200_000


def test_a_known_host_has_its_own_prices():
    assert known_price("openai-chat", "deepseek-chat", "https://api.deepseek.com/v1")


def test_a_closed_model_behind_a_gateway_costs_what_its_maker_asks():
    assert known_price("openai-chat", "openai/gpt-4o", LOCAL) == known_price("openai", "gpt-4o", None) is not None


@pytest.mark.parametrize("name", ["standin", "deepseek-chat", "gpt-oss-120b"])
def test_any_other_model_on_an_unknown_server_has_no_price_or_window(name):
    assert known_price("openai-chat", name, LOCAL) is None
    assert known_window("openai-chat", name) is None


def test_a_long_prompt_raises_the_price_of_the_whole_call():
    price = Price.model_validate_json(known_price("anthropic", "claude-sonnet-4-5", None).model_dump_json())
    assert price.cost(Usage(input_tokens=200_000)) == pytest.approx(0.6)
    assert price.cost(Usage(input_tokens=300_000)) == pytest.approx(1.8)


def test_a_cache_price_is_the_input_price_unless_given():
    usage = Usage(input_tokens=3_000_000, cache_read_tokens=1_000_000, cache_write_tokens=1_000_000)
    assert Price(input=2, output=9).cost(usage) == 6
    assert Price(input=2, output=9, cache_read=0, cache_write=3).cost(usage) == 5


@pytest.mark.parametrize(
    "name",
    [
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "bedrock/anthropic.claude-haiku-4-5-20251001-v1:0",
        "claude-haiku-4-5@20251001",
        "anthropic/claude-haiku-4.5:thinking",
        "databricks-claude-haiku-4-5",
        "Claude-Haiku-4-5-latest",
    ],
)
def test_a_gateways_name_for_a_model_has_its_price_and_window(name):
    assert known_price("openai-chat", name, LOCAL) == known_price("anthropic", "claude-haiku-4-5", None)
    assert known_window("openai-chat", name) == 200_000


def test_an_open_model_that_is_named_after_a_closed_one_has_no_price():
    assert known_price("openai-chat", "qwen3-14b-claude-haiku-4-5-distill", LOCAL) is None


def test_models_with_no_price_are_named():
    unpriced = ModelSettings(provider="openai-chat", name="mine")
    priced = unpriced.but(name="paid", price=Price(input=1, output=1))
    assert "for openai-chat:mine, so" in unpriced_notice([(priced, unpriced)])
    assert unpriced_notice([(priced,)]) is None


@pytest.mark.parametrize("default", DEFAULT_MODELS.values())
def test_each_default_model_has_a_price_so_that_the_cost_cap_holds(default):
    assert known_price(*default.split(":"), None)
