"""A start that the client does not see through."""

import pytest

from argus.client.temporal_calls import Remote
from argus.core.errors import ArgusError
from support.home import eventually
from support.model import FIX, SUBMIT


@pytest.mark.parametrize("arrives", [True, False])
def test_a_start_with_no_answer_says_whether_the_mission_may_be_running(argus, repo, model, monkeypatch, arrives):
    start = Remote.start

    def cut_off(*arguments):
        if arrives:
            start(*arguments)
        raise ArgusError("Temporal did not answer.")

    monkeypatch.setattr(Remote, "start", cut_off)
    with pytest.raises(ArgusError, match="did not answer") as raised:
        argus.launch(repo, model(FIX, SUBMIT))

    assert ("may have started" in str(raised.value)) is arrives
    if arrives:
        (mission,) = eventually(lambda: [each.id for each in argus.missions() if each.repo == str(repo.path)])
        assert mission in str(raised.value)
        assert argus.settled(mission).status == "verified"
