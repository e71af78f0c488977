"""The budget holds, and a provider's trouble is ridden out or handed to the operator."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from argus import InputError
from argus.demo.loopback import HttpResponse, reply
from support.holds import HeldCall
from support.home import KEY, eventually
from support.model import FIX, SUBMIT, bash, refusal

QUICK = {"retries": 2, "first_delay_seconds": 0.01}
CHATTY = [bash(f"seq {n}000 {n}400") for n in range(1, 9)]


def priced(scripted):
    return {"model": "openai-chat:scripted", "base_url": scripted.url, "price": {"input": 10, "output": 10}}


def first_at_step(step, *faults):
    """Serve these, one by one, in place of the reply to a step."""
    left = list(faults)

    def intercept(request):
        if request.step == step and left:
            fault = left.pop(0)
            return fault(request) if callable(fault) else fault
        return None

    return intercept


def test_a_spent_token_budget_waits_and_is_raised(argus, repo, model):
    scripted = model(*CHATTY, FIX, SUBMIT)
    held = argus.run(repo, scripted, max_tokens=20_000)
    (wait,) = held.waits
    assert (wait.kind, wait.commands) == ("budget", (f"argus resume {held.id} --max-tokens 40000",))
    assert 10_000 < held.usage.input_tokens + held.usage.output_tokens <= 20_000
    for useless, complaint in (({}, "would not help"), ({"max_tokens": 100}, "only be raised")):
        with pytest.raises(InputError, match=complaint):
            argus.resume(held.id, **useless)
    assert argus.resume(held.id, max_tokens="5M").limits.tokens == 5_000_000
    assert argus.settled(held.id).status == "verified"
    assert [each.step for each in scripted.seen_by("submit")] == list(range(10))


def test_a_cost_cap_holds(argus, repo, model):
    argus.configure(model=priced(model(*CHATTY, FIX, SUBMIT)))
    held = argus.run(repo, None, max_cost=0.2)
    assert "--max-cost" in held.waits[0].commands[0]
    assert 0.1 < held.usage.cost_usd <= 0.2
    assert argus.settled(argus.resume(held.id, max_cost=5).id).status == "verified"


def test_a_cost_cap_on_a_model_with_no_price_is_refused(argus, repo, model):
    with pytest.raises(InputError, match="price of openai-chat:scripted is not known"):
        argus.launch(repo, model(), max_cost=5)


def test_the_time_budget_cuts_a_command_and_waits(argus, repo, model):
    scripted = model([bash("sleep 500"), bash("sleep 400")], FIX, SUBMIT)
    held = argus.run(repo, scripted, max_time="6s")
    assert "--max-time" in held.waits[0].commands[0]
    assert argus.settled(argus.resume(held.id, max_time="1h").id).status == "verified"
    cut, skipped = scripted.seen_by("submit")[1].results
    assert ("all that the time budget had left" in cut, skipped.startswith("Not run")) == (True, True)


def test_passing_faults_are_ridden_out_and_nothing_runs_twice(argus, repo, model):
    def whole(request):
        return reply(request.raw, bash("echo twice >> log"))

    faults = [
        refusal(429, retry_after=1),
        refusal(500),
        lambda request: reply(request.raw),
        lambda request: HttpResponse(whole(request).body.split(b"\n\n")[0] + b"\n\n"),
        lambda request: HttpResponse(whole(request).body.replace(b'log\\"}', b"lo")),
    ]
    argus.configure(retry=QUICK)
    scripted = model(bash("echo once >> log"), FIX, SUBMIT, intercept=first_at_step(0, *faults))
    done = argus.run(repo, scripted)
    assert repo.git("show", f"{done.branch}:log") == b"once\n"
    assert "  engineer: tries again in 1s" in [line.text for line in argus.log(done.id)]


def test_a_usage_limit_is_slept_through_in_plain_sight_and_can_be_cut_short(argus, repo, model, tmp_path):
    argus.configure(
        retry={"longest_delay_seconds": 1}, notify={"command": ["tee", "-a", str(notices := tmp_path / "notices")]}
    )
    limits = first_at_step(0, refusal(429, retry_after=2), refusal(429, retry_after=7_200))
    mission = argus.launch(repo, model(FIX, SUBMIT, intercept=limits))
    soon = datetime.now(UTC) + timedelta(hours=1)
    view = eventually(lambda: ((now := argus.mission(mission)).sleeps_until or soon) > soon and now)
    assert (view.status, view.waits, "usage limit" in view.activity) == ("running", (), True)
    assert "Sleeps until" in argus.cli("show", mission).stdout
    eventually(lambda: f"until {view.sleeps_until:%Y-%m-%d %H:%M} UTC" in notices.read_text())
    has_sleeper = argus._records.journal.has_sleeper
    assert [has_sleeper(waking_before=soon + timedelta(hours=hours)) for hours in (0, 2)] == [False, True]
    assert argus.settled(argus.resume(mission).id).status == "verified"


def test_a_cut_raises_the_limit_and_a_refusal_moves_to_the_fallback_model(argus, repo, model):
    def ending(reason):
        return lambda request: HttpResponse(reply(request.raw, text="I").body.replace(b'"stop"', reason))

    first = model(FIX, SUBMIT, intercept=first_at_step(0, ending(b'"length"'), ending(b'"content_filter"')))
    spare = model(FIX, SUBMIT)
    argus.configure(model=priced(first), fallback=priced(spare))
    assert argus.run(repo, None).status == "verified"
    assert [json.loads(each.raw)["max_tokens"] for each in first.seen_by("submit")] == [16_000, 32_000]
    assert [each.step for each in spare.seen_by("submit")] == [0, 1]


def test_lasting_trouble_opens_a_wait_and_resume_can_change_the_model(argus, repo, model):
    argus.configure(retry=QUICK)
    down = model(intercept=lambda request: refusal(503, "Gone fishing."))
    (wait,) = argus.run(repo, down).waits
    assert (wait.kind, "Gone fishing." in wait.question, len(down.requests)) == ("provider", True, 1 + QUICK["retries"])
    argus.resume(wait.mission, model="openai-chat:other", base_url=model(FIX, SUBMIT).url)
    assert argus.settled(wait.mission).status == "verified"


def test_a_bad_key_waits_at_once_and_resume_takes_a_new_one(argus, repo, model, monkeypatch):
    scripted = model(FIX, SUBMIT, intercept=lambda request: refusal(401, "Bad key.") if request.key == KEY else None)
    (wait,) = argus.run(repo, scripted).waits
    assert (wait.kind, len(scripted.requests)) == ("provider", 1)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-fresh-5521ab")
    assert argus.settled(argus.resume(wait.mission).id).status == "verified"
    assert scripted.requests[-1].key == "sk-fresh-5521ab"


def test_each_role_can_have_its_own_model(argus, repo, model):
    main, critic = model(FIX, SUBMIT), model()
    argus.configure(
        model=priced(main),
        roles={"reviewer": "critic"},
        models={"critic": {**priced(critic), "api_key": "sk-critic-0001"}},
    )
    done = argus.run(repo, None, review="always")
    assert [(each.closing, each.key) for each in critic.requests] == [("give_verdict", "sk-critic-0001")]
    assert not main.seen_by("give_verdict")
    assert done.usage.cost_usd == pytest.approx(sum(each.cost_usd for each in done.usage_by_role.values()))


def test_talk_without_tool_calls_is_not_completion(argus, repo, model):
    done = argus.run(repo, model("All done, the tests pass."), max_attempts=1)
    assert (done.status, "no usable tool call" in done.reason) == ("failed", True)


def test_a_new_model_ends_a_back_off_and_is_not_blamed_for_it(argus, repo, model):
    argus.configure(retry={"first_delay_seconds": 3_000, "longest_delay_seconds": 3_000})
    mission = argus.launch(repo, model(intercept=lambda request: refusal(503)))
    eventually(lambda: any("tries again in" in line.text for line in argus.log(mission)))
    argus.resume(mission, model="openai-chat:other", base_url=model(FIX, SUBMIT).url)
    assert argus.settled(mission, 100).status == "verified"


def test_the_fault_of_a_model_that_was_replaced_in_mid_call_opens_no_wait(argus, repo, model):
    call = HeldCall(step=0, response=lambda request: refusal(401))
    mission = argus.launch(repo, model(FIX, SUBMIT, intercept=call))
    assert call.arrived.wait(60)
    argus.resume(mission, model="openai-chat:other", base_url=model(FIX, SUBMIT).url)
    call.released.set()
    assert argus.settled(mission).status == "verified"


def test_the_engineer_is_told_of_all_that_is_unspent_with_its_own_share(argus, repo, model):
    scripted = model(FIX, SUBMIT)
    assert argus.run(repo, scripted, max_time="3h").status == "verified"
    brief = scripted.seen_by("submit")[0].messages[1]["content"]
    assert re.search(r"this much left.*: 99,9\d\d,\d{3} tokens, \$25.00, (3h|2h 59m)", brief)
