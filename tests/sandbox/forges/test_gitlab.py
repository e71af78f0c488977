import pytest

from support.forges import BRANCH, gitlab_schema, new_request, open_request
from support.forges.server import Answer, Request


def states(forge, commit):
    return {job.name: job.state for job in forge.jobs(commit)}


@pytest.mark.parametrize("text", ["/merge", "Done.\n\n/merge\n", "Done.\r\n\r/mer\rge"])
def test_a_quick_action_stays_text(on_gitlab, text):
    forge, number = on_gitlab.connect(), open_request(on_gitlab, body=text).number
    forge.comment(number, text)
    forge.comment(number, text, forge.request_comments(number)[0])
    assert forge.request(number).state == "open"
    assert ["\\/merge" in each.body for each in forge.request_comments(number)] == [True, True]


def test_a_path_is_not_escaped(on_gitlab):
    text = "/usr/bin/env is missing, and so is a/b."
    assert on_gitlab.text_of(open_request(on_gitlab, body=text).number)[1] == text


def test_an_edit_that_ticks_a_box_is_an_edit(on_gitlab):
    on_gitlab.edit(number := on_gitlab.open_issue(), "stranger", ticked=True)
    assert [(each.kind, each.actor) for each in on_gitlab.connect().issue_events(number)] == [("edited", "stranger")]


@pytest.mark.parametrize("reader", ["writer", "stranger"])
def test_internal_notes_are_left_out_and_do_not_end_the_list(on_gitlab, reader):
    number = on_gitlab.open_issue()
    for _ in range(100):
        on_gitlab.comment_on_issue(number, "The customer is Acme").internal = True
    on_gitlab.comment_on_issue(number, "Built", "project_7_bot_a1b2")
    assert [(each.body, each.by_bot) for each in on_gitlab.connect(reader).issue_comments(number)] == [("Built", True)]


def test_a_job_that_needs_no_mending_has_passed(on_gitlab):
    pipeline = on_gitlab.pipeline(commit := on_gitlab.push(BRANCH))
    for status in "success", "skipped", "manual", "running", "created", "failed", "canceled":
        on_gitlab.job(pipeline, status, status)
    on_gitlab.job(pipeline, "allowed", "failed", allow_failure=True)
    unsettled = {"running": "pending", "created": "pending", "failed": "failed", "canceled": "failed"}
    passed = dict.fromkeys(("success", "skipped", "manual", "allowed"), "passed")
    assert states(on_gitlab.connect(), commit) == passed | unsettled
    pipeline.status = "manual"
    assert states(on_gitlab.connect(), commit)["created"] == "passed"


def test_only_the_latest_pipeline_counts_with_its_children(on_gitlab):
    hosted, commit = on_gitlab, on_gitlab.push(BRANCH)
    hosted.job(hosted.pipeline(commit), "old", "failed")
    hosted.job(child := hosted.pipeline(commit, source="parent_pipeline"), "test", "failed", log="In the child")
    hosted.job(hosted.pipeline(commit), "start", "success", child=child)
    hosted.job(hosted.pipeline(commit, source="schedule"), "nightly", "failed")
    forge = hosted.connect()
    assert states(forge, commit) == {"start": "passed", "start / test": "failed"}
    assert forge.log(forge.jobs(commit)[1]) == "In the child"


def test_a_pipeline_with_an_invalid_file_has_failed(on_gitlab):
    on_gitlab.pipeline(commit := on_gitlab.push(BRANCH), status="failed")
    assert states(on_gitlab.connect(), commit) == {"pipeline": "failed"}


def test_a_pipeline_on_the_merged_result_counts_until_the_next_push(on_gitlab):
    hosted, opened = on_gitlab, open_request(on_gitlab)
    merge = hosted.merge_commit(opened.head)
    hosted.job(hosted.pipeline(merge, "refs/merge-requests/1/merge", request=opened.number), "test", "failed")
    assert states(hosted.connect(), opened.head) == {"test": "failed"}
    assert states(hosted.connect(), hosted.push(BRANCH)) == {}


def test_a_pipeline_in_the_fork_counts(on_gitlab):
    hosted, forge, fork = on_gitlab, on_gitlab.connect("stranger"), on_gitlab.fork("stranger")
    commit = hosted.push(BRANCH, to=fork)
    number = forge.open_request(new_request(hosted, head_repository=fork)).number
    hosted.job(hosted.pipeline(commit, BRANCH, project=fork, request=number), "test", "failed", log="In the fork")
    assert [forge.log(job) for job in forge.jobs(commit)] == ["In the fork"]


def test_a_project_without_ci_has_no_jobs(on_gitlab):
    on_gitlab.has_ci = False
    assert on_gitlab.connect().jobs(on_gitlab.push(BRANCH)) == []


@pytest.mark.parametrize(
    ("query", "item", "fault"),
    [
        ({"state": "open"}, {}, "the query cannot have state=open"),
        ({"label": "a"}, {}, "the query cannot have label=a"),
        ({}, {"number": 1}, "reply[] has no number"),
        ({}, {"iid": "1"}, "reply[].iid is not of type integer"),
    ],
)
def test_an_exchange_that_a_description_does_not_allow_is_named(query, item, fault):
    listing = {
        "parameters": [{"name": "state", "in": "query", "enum": ["opened"]}],
        "responses": {"200": {"schema": {"$ref": "#/definitions/Issue"}}},
    }
    api = {
        "paths": {"/api/v4/issues": {"get": listing}},
        "definitions": {"Issue": {"properties": {"iid": {"type": "integer"}}}},
    }
    exchange = Request("GET", "", {"state": "opened"} | query, {}, None), Answer(200, [{"iid": 1} | item])
    assert list(gitlab_schema.exchange_faults(api, ("GET", "/issues"), *exchange)) == [fault]
