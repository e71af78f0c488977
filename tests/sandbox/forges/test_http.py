"""What each client does with a connection, a redirect, a limit or an ETag."""

import time
from contextlib import closing
from email.utils import formatdate

import pytest

from argus.core.errors import InputError, Unavailable
from argus.core.pull_request.forge import ForgeSpec
from argus.forges import connect, network
from argus.forges.memory import TaggedReplies
from argus.forges.replies import Reply
from support.forges import open_request
from support.forges.server import HANG_UP, Answer, Server

TOKEN = "secret-4711"
PROJECT = "GET", Answer(200, {"id": 1})


@pytest.fixture
def server():
    with closing(Server()) as server:
        yield server


@pytest.fixture
def elsewhere():
    with closing(Server()) as server:
        yield server


@pytest.fixture(params=["github", "gitlab", "gitea"])
def kind(request):
    return request.param


@pytest.fixture
def forge(kind, server):
    return connect(ForgeSpec(kind=kind, url=server.url), "owner/name", TOKEN)


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (Answer(429, b"Retry later", {"Retry-After": "17"}), 17),
        (Answer(403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": "9"}), 9),
        (Answer(403, {"message": "You have exceeded a secondary rate limit."}), 60),
        (Answer(429), 60),
        (Answer(503, b"<html>Down</html>", {"Retry-After": "5"}), 5),
        (Answer(500, {"message": f"No record of {TOKEN}"}), 0),
        (HANG_UP, 0),
    ],
)
def test_a_limit_or_a_failure_says_how_long_to_wait_and_is_not_retried(forge, kind, server, answer, seconds):
    server.faults += [PROJECT] * (kind == "gitlab") + [("POST", answer)]
    with pytest.raises(Unavailable, match=server.url) as raised:
        forge.comment(1, "Once")
    assert raised.value.retry_after_seconds == seconds
    assert TOKEN not in str(raised.value)
    assert [each.method for each in server.requests].count("POST") == 1


@pytest.mark.parametrize(("status", "prefix"), [(403, "X-RateLimit"), (429, "RateLimit")])
def test_a_spent_allowance_is_waited_for_until_it_is_renewed(forge, server, status, prefix):
    headers = {f"{prefix}-Remaining": 0, f"{prefix}-Reset": int(time.time()) + 600}
    server.faults.append(("GET", Answer(status, {"message": "Too many"}, headers)))
    with pytest.raises(Unavailable, match="rate limit") as raised:
        forge.repository()
    assert 580 < raised.value.retry_after_seconds <= 601


def test_a_wait_may_be_given_as_a_date(forge, server):
    server.faults.append(("GET", Answer(503, headers={"Retry-After": formatdate(time.time() + 300, usegmt=True)})))
    with pytest.raises(Unavailable) as raised:
        forge.repository()
    assert 280 < raised.value.retry_after_seconds <= 300


def test_a_server_that_says_nothing_is_given_up_on(kind, server, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT_SECONDS", 0.2)
    server.answer = lambda request: time.sleep(1) or HANG_UP
    with pytest.raises(Unavailable, match=r"(?i)timed? ?out"):
        connect(ForgeSpec(kind=kind, url=server.url), "owner/slow", TOKEN).repository()


def test_a_missing_scope_is_named(forge, server):
    server.faults.append(("GET", Answer(403, {"error": "insufficient_scope"})))
    with pytest.raises(InputError, match=r"insufficient_scope.* needs the scope"):
        forge.repository()


def test_a_page_that_is_not_the_api_points_to_the_configuration(forge, server):
    server.faults.append(("GET", Answer(200, b"<html>Sign in</html>")))
    with pytest.raises(InputError, match="`url` and `kind`"):
        forge.repository()


def test_a_redirect_to_another_origin_is_not_followed(forge, server, elsewhere):
    server.faults.append(("GET", Answer(302, headers={"Location": elsewhere.url})))
    with pytest.raises(InputError, match="another address"):
        forge.repository()
    assert not elsewhere.requests


def test_a_post_does_not_turn_into_a_read_that_seems_to_succeed(forge, kind, server):
    server.faults += [PROJECT] * (kind == "gitlab") + [("POST", Answer(301, headers={"Location": "/moved"})), PROJECT]
    with pytest.raises(InputError, match="another address"):
        forge.comment(1, "Once")


def test_loopback_is_not_reached_through_a_proxy(kind, server, elsewhere, monkeypatch):
    for name in "http_proxy", "HTTP_PROXY", "all_proxy":
        monkeypatch.setenv(name, elsewhere.url)
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    server.faults.append(("GET", Answer(200, {"login": "me", "username": "me"})))
    assert connect(ForgeSpec(kind=kind, url=server.url), "owner/direct", TOKEN).login() == "me"
    assert not elsewhere.requests


def test_a_repository_that_was_renamed_is_followed(loopback):
    address = f"{loopback.prefix}/{'repos/owner/project' if loopback.kind == 'github' else 'projects/1'}"
    loopback.faults.append(("GET", Answer(301, headers={"Location": address})))
    found = loopback.connect("owner", "owner/former").repository()
    assert (found.path, found.can_push) == (loopback.path, True)


def test_a_log_is_downloaded_without_the_token(loopback):
    forge = loopback.connect()
    assert [forge.log(job) for job in forge.jobs(loopback.fail_job("It failed"))] == ["It failed"]
    (download,) = loopback.storage.requests
    assert loopback.token("writer") not in repr(download)


def test_a_log_that_has_expired_is_empty(loopback):
    forge = loopback.connect()
    assert [forge.log(job) for job in forge.jobs(loopback.fail_job(None))] == [""]


def test_a_sign_in_page_is_not_taken_for_a_log(loopback):
    forge = loopback.connect()
    (job,) = forge.jobs(loopback.fail_job("It failed"))
    loopback.faults.append(("GET", Answer(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})))
    assert forge.log(job) == ""


def test_a_poll_that_finds_nothing_new_transfers_nothing(loopback):
    opened = open_request(loopback)
    loopback.comment_on_request(opened.number, "Hello")
    loopback.status(opened.head, "test", "success")

    def poll():
        forge = loopback.connect()
        return forge.request(opened.number), forge.request_comments(opened.number), forge.jobs(opened.head)

    first = poll()
    loopback.requests.clear()
    assert poll() == first
    assert {each.status for each in loopback.requests} == {304}


def test_a_comment_after_a_full_page_that_has_not_changed_is_seen(loopback):
    forge, number = loopback.connect(), loopback.open_issue()
    for _ in range(100):
        loopback.comment_on_issue(number, "More")
    assert len(forge.issue_comments(number)) == 100
    loopback.comment_on_issue(number, "New")
    assert forge.issue_comments(number)[-1].body == "New"


def test_the_reply_that_was_used_longest_ago_is_dropped():
    replies, reply = TaggedReplies(most_bytes=250_000), Reply(200, {}, bytes(100_000))
    for url in "a", "b", "b":
        replies.keep(url, reply)
    replies.get("a")
    replies.keep("c", reply)
    assert [url for url in "abc" if replies.get(url)] == ["a", "c"]
