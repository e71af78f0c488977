import pytest

from support.model import BREAK, FIX, SUBMIT


@pytest.mark.slow
def test_a_resume_a_replay_and_a_follow_up_stay_on_the_missions_server(argus, repo, model, monkeypatch):
    local, hosted = model(BREAK, SUBMIT), model(FIX, SUBMIT)
    mission = argus.run(repo, local, max_tokens=10, max_attempts=1, terms={"max_revisions": 0}).id
    monkeypatch.setenv("OPENAI_BASE_URL", hosted.url)
    argus.settled(argus.resume(mission, model="openai-chat:second", max_tokens="1M").id)
    argus.settled(argus.replay(mission, "dispatch", model="openai-chat:third").id)
    before = len(local.requests)
    argus.settled(argus.start("Go on.", follows=mission, max_attempts=1).id)
    assert all('"second"' in each.text for each in local.requests[before:])
    assert (hosted.requests, len(local.requests) > before, '"third"' in local.requests[before - 1].text) == (
        [],
        True,
        True,
    )
