"""What a session does about each fault."""

import pytest

from argus.core.mission.spec import ContextPolicy, Policy
from argus.core.models import ModelFault, ModelSettings
from argus.core.session.context import ContextLimits
from argus.core.session.recovery import recover
from argus.core.session.state import Session

SPARE = ModelSettings(provider="openai-chat", name="spare")


def session(name="m", *fallbacks, **settings):
    model = ModelSettings(provider="openai-chat", name=name, **settings)
    return Session.model_construct(policy=Policy(), route=(model, *fallbacks))


def fault(kind, **fields):
    return ModelFault(kind=kind, message="No.", **fields)


def repeated(state, failure_kind, times):
    steps = []
    for _ in range(times):
        steps.append(recover(state, failure_kind, 10_000, 0))
        state = steps[-1].session
    return steps


def limits(state):
    return ContextLimits.of(state.model, state.policy.context, state.window_cap, state.truncations)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("claude-sonnet-5-5", {"window_tokens": 1_000_000}, [64_000, 128_000, 128_000, 128_000]),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", {"window_tokens": 200_000}, [32_000] * 4),
        ("unknown", {}, [16_000, 32_000, 64_000, 64_000]),
        ("unknown", {"max_output_tokens": 500}, [500] * 4),
    ],
)
def test_the_output_limit_is_the_models_and_rises_after_a_cut(name, settings, expected):
    state = session(name, **settings)
    states = [state, *(each.session for each in repeated(state, fault("truncated"), 3))]
    assert [limits(each).reply for each in states] == expected


def test_replies_that_are_cut_at_the_highest_limit_get_advice_and_then_the_fallback():
    steps = repeated(session("m", SPARE), fault("truncated"), 5)
    assert [each.step for each in steps] == ["retry", "retry", "advise", "advise", "fall back"]
    assert (steps[-1].session.model, limits(steps[-1].session).reply) == (SPARE, 16_000)


def test_the_last_model_is_not_cut_at_its_highest_limit_again_and_again():
    assert [each.step for each in repeated(session(), fault("truncated"), 5)][2:] == ["advise", "advise", "ask"]


def test_a_refusal_goes_to_the_fallback_and_the_last_model_is_asked_twice():
    assert [each.step for each in repeated(session("m", SPARE), fault("refused"), 3)] == ["fall back", "advise", "ask"]


@pytest.mark.parametrize(
    ("fallbacks", "seconds", "expected"),
    [((SPARE,), 9_000, ("fall back", 0)), ((SPARE,), 30, ("retry", 30)), ((), 9_000, ("sleep", 9_000))],
)
def test_a_long_retry_after_is_slept_through_only_with_no_fallback(fallbacks, seconds, expected):
    recovery = recover(session("m", *fallbacks), fault("transient", retry_after_seconds=seconds), 0, 0)
    assert (recovery.step, recovery.delay_seconds) == expected


def test_a_rate_limited_model_is_waited_for_if_the_fallback_fails_but_not_for_ever():
    state, outcomes = session("m", SPARE), []
    for _ in range(11):
        state = recover(state, fault("transient", retry_after_seconds=9_000), 0, 0).session
        step, state, delay = recover(state, fault("fatal"), 0, 1_000)
        outcomes.append((step, state.model.name, delay))
    assert outcomes == [("sleep", "m", 8_000)] * 10 + [("ask", "spare", 0)]


def test_of_two_limits_the_earlier_reset_is_slept_for():
    state = recover(session("m", SPARE), fault("transient", retry_after_seconds=9_000), 0, 0).session
    step, state, delay = recover(state, fault("transient", retry_after_seconds=600), 0, 100)
    assert (step, state.model.name, delay) == ("sleep", "spare", 600)


def test_sleeping_can_be_turned_off():
    state = session()
    state = state.but(policy=state.policy.but(retry_settings=state.policy.retry_settings.but(wait_for_reset=False)))
    assert recover(state, fault("transient", retry_after_seconds=9_000), 0, 0).step == "ask"


def test_an_unexplained_refusal_of_a_request_is_tried_shorter_before_the_fallback():
    steps = repeated(session("m", SPARE), fault("fatal", may_be_overflow=True), 5)
    assert [limits(each.session).prompt for each in steps[:2]] == [7_000, 4_900]
    assert [each.step for each in steps] == ["retry"] * 4 + ["fall back"]


def test_the_window_that_a_server_names_bounds_prompt_and_reply():
    found = limits(recover(session(), fault("overflow", window_tokens=8_192), 3_000, 0).session)
    assert (found.prompt, found.reply) == (6_144, 2_048)


def test_an_agent_program_keeps_old_output_longer():
    model = session("sonnet", window_tokens=1_000_000).model.but(provider="claude-code")
    assert ContextLimits.of(model, ContextPolicy()).observations == 120_000


def test_claude_keeps_old_output_longer_and_its_window_holds_fewer_bytes():
    claude, other = (session(name, window_tokens=1_000_000).model for name in ("claude-sonnet-5-5", "m"))
    assert [ContextLimits.of(each, ContextPolicy()).observations for each in (claude, other)] == [120_000, 24_000]
    assert ContextLimits.of(claude, ContextPolicy(observation_tokens=5_000)).observations == 5_000
    assert ContextLimits.of(claude, ContextPolicy()).prompt == (1_000_000 - 64_000) / 1.6


@pytest.mark.parametrize(("kind", "step"), [("quota", "ask"), ("fatal", "fall back")])
def test_a_spent_quota_is_put_to_the_operator_though_there_is_a_fallback(kind, step):
    assert recover(session("m", SPARE), fault(kind), 0, 0).step == step


def test_an_outage_is_retried_with_growing_pauses_and_then_left_to_the_fallback():
    *retries, last = repeated(session("m", SPARE), fault("transient"), 11)
    assert [each.delay_seconds for each in retries] == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300]
    assert (last.step, last.session.model) == ("fall back", SPARE)
