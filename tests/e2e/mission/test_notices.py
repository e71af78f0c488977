"""A notice that fails is sent again, on that channel alone."""

import json

import pytest

from argus import InputError
from argus.demo.loopback import HttpResponse, serving
from support.home import eventually
from support.model import FIX, SUBMIT


class Channel:
    def __init__(self, *failing):
        """`failing` are the numbers of the posts that it turns down."""
        self.tried, self.taken, self._failing = 0, [], failing

    def __call__(self, body, authorization):
        self.tried += 1
        if self.tried in self._failing:
            return HttpResponse(b"", 503)
        self.taken.append(json.loads(body))
        return HttpResponse(b"")


@pytest.mark.slow
def test_a_wait_and_an_ending_reach_a_channel_that_was_down(argus, repo, model):
    webhook, service = Channel(), Channel(1, 3)
    with serving(webhook) as hook, serving(service) as url:
        argus.configure(notify={"webhook": hook, "urls": url.replace("http://", "json://")})
        held = argus.run(repo, model(FIX, SUBMIT), max_tokens=100)
        eventually(lambda: service.taken)
        argus.settled(argus.resume(held.id, max_tokens="1M").id)
        eventually(lambda: len(service.taken) == 2)
    assert [each["status"] for each in webhook.taken] == ["waiting", "verified"]
    assert ("is waiting" in service.taken[0]["title"], "argus resume" in service.taken[0]["message"]) == (True, True)
    assert "ended: verified" in service.taken[1]["title"]
    eventually(lambda: not list(argus.path.glob(f"credentials/v1/{held.id}")))


def test_a_url_that_is_no_channel_is_refused_without_being_shown(argus, repo, model):
    argus.configure(notify={"urls": ["nosuch://token-9912"]})
    with pytest.raises(InputError, match=r"Number 1 of `notify\.urls`") as refusal:
        argus.launch(repo, model())
    assert "9912" not in str(refusal.value)
