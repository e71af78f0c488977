import pytest

from argus.core.errors import InputError, Unavailable
from argus.forges.github.transport import addresses
from support.forges import BRANCH, github_schema, new_request, open_request
from support.forges.server import Answer, Request


def states(forge, commit):
    return {job.name: job.state for job in forge.jobs(commit)}


@pytest.mark.parametrize(
    ("url", "rest", "graphql"),
    [
        ("https://github.com", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
        ("https://git.example", "https://git.example/api/v3", "https://git.example/api/graphql"),
    ],
)
def test_each_edition_has_its_api_in_its_own_place(url, rest, graphql):
    assert addresses(url) == (rest, graphql)


def test_a_jobs_own_token_can_push_where_it_is_installed(on_github):
    forge, fork = on_github.connect("actions"), on_github.fork("stranger")
    assert (forge.login(), forge.repository().can_push) == ("", True)
    assert not on_github.connect("actions", fork).repository().can_push
    assert (forge.can_write("writer"), forge.can_write("stranger")) == (True, False)
    on_github.push(BRANCH)
    forge.comment(number := forge.open_request(new_request(on_github)).number, "Done")
    assert [each.by_bot for each in forge.request_comments(number)] == [True]


def test_a_reader_learns_that_someone_writes_from_their_review(on_github):
    forge, number = on_github.connect("stranger"), open_request(on_github).number
    assert not forge.can_write("writer")
    on_github.review(number, "Nearly", user="writer")
    forge.request_comments(number)
    assert forge.can_write("writer")


def test_without_drafts_the_title_says_so(on_github):
    on_github.has_drafts = False
    assert open_request(on_github, draft=True).draft
    assert [(pull.title, pull.draft) for pull in on_github.pulls.values()] == [("[Draft] Mend mean()", False)]


def test_a_fork_that_cannot_let_maintainers_push_still_opens_a_request(on_github):
    on_github.forks_take_pushes, fork = False, on_github.fork("stranger")
    commit = on_github.push(BRANCH, to=fork)
    assert on_github.connect("stranger").open_request(new_request(on_github, head_repository=fork)).head == commit


def test_a_labelled_pull_request_is_not_listed(on_github):
    on_github.pulls[open_request(on_github).number].labels.append("argus")
    assert on_github.connect().labelled("argus") == []


def test_an_issue_that_was_transferred_is_not_taken_for_this_repositorys(on_github):
    on_github.issues[number := on_github.open_issue()].moved_to = "other/project"
    with pytest.raises(InputError, match="has moved"):
        on_github.connect().issue(number)


def test_an_edit_by_an_app_or_a_deleted_account_is_not_a_maintainers(on_github):
    number = on_github.open_issue()
    for user in "owner[bot]", "", *["owner"] * 100:
        on_github.edit(number, user, body="Other")
    assert [each.actor for each in on_github.connect().issue_events(number)] == ["owner[bot]", "", *["owner"] * 100]


def test_without_a_token_any_change_may_have_been_an_edit(on_github):
    forge, number = on_github.connect(""), on_github.open_issue()
    on_github.label(number, "argus")
    assert [each.kind for each in forge.issue_events(number)] == ["edited", "labelled"]
    on_github.edit(number, "stranger", body="Other")
    assert [(each.kind, each.actor) for each in forge.issue_events(number)] == [("labelled", "owner"), ("edited", "")]


@pytest.mark.parametrize(("kind", "error"), [("RATE_LIMITED", Unavailable), ("FORBIDDEN", InputError)])
def test_an_error_of_graphql_is_not_taken_for_no_edits(on_github, kind, error):
    on_github.faults.append(("POST", Answer(200, {"errors": [{"type": kind, "message": "No"}]})))
    with pytest.raises(error):
        on_github.connect().issue_events(on_github.open_issue())


@pytest.mark.parametrize("forbidden", [(), ("/check-runs",)])
def test_only_the_latest_run_of_each_workflow_counts(on_github, forbidden):
    hosted, commit = on_github, on_github.push(BRANCH)
    hosted.forbidden = forbidden
    hosted.check(commit, "test", "cancelled", hosted.run(commit))
    hosted.check(commit, "test", "success", run := hosted.run(commit))
    hosted.check(commit, "lint", "success", run)
    hosted.check(commit, "docs", "skipped", run)
    hosted.check(commit, "deploy", None, run, status="waiting")
    hosted.check(commit, "lint", "timed_out", hosted.run(commit, "pull_request"), log="Too slow")
    hosted.check(commit, "test", None, hosted.run(commit, file="slow.yml"), status="in_progress")
    hosted.run(commit, file="invalid.yml", conclusion="failure")
    hosted.run(commit, file="later.yml", status="queued", conclusion=None)
    forge = hosted.connect()
    assert states(forge, commit) == {
        "ci.yml / test": "passed",
        "ci.yml / lint": "failed",
        "ci.yml / docs": "passed",
        "ci.yml / deploy": "passed",
        "slow.yml / test": "pending",
        "invalid.yml": "failed",
        "later.yml": "pending",
    }
    assert {forge.log(job) for job in forge.jobs(commit) if job.state == "failed"} == {"Too slow", ""}


def test_another_apps_check_has_its_summary_and_no_log(on_github):
    on_github.check(commit := on_github.push(BRANCH), "coverage", "failure", summary="Down by 3%")
    assert [(job.name, job.description, job.log) for job in on_github.connect().jobs(commit)] == [
        ("coverage", "Down by 3%", "")
    ]


def test_a_token_that_can_read_neither_checks_nor_actions_is_told_so(on_github):
    commit, on_github.forbidden = on_github.fail_job(""), ("/actions",)
    assert states(on_github.connect(), commit) == {"test": "failed"}
    on_github.forbidden += ("/check-runs",)
    with pytest.raises(InputError, match="actions, checks"):
        on_github.connect().jobs(commit)


@pytest.mark.parametrize(
    ("query", "item"),
    [({"state": "opened"}, {}), ({"branch": "a"}, {}), ({}, {"merged": True}), ({}, {"head": {"sha": 1}})],
)
def test_the_loopback_server_is_held_to_githubs_description(query, item):
    def check(query, item):
        route, parameters = ("GET", "/repos/{owner}/{repo}/pulls"), {"owner": "a", "repo": "b"}
        github_schema.check(route, parameters, Request("GET", "", query, {}, None), Answer(200, [item]))

    check({"state": "open"}, {"head": {"sha": "1"}})
    with pytest.raises((AssertionError, KeyError, ValueError)):
        check(query, item)
