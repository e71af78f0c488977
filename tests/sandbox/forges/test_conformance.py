"""What every forge does alike."""

import pytest

from argus.core.errors import InputError
from argus.forges import memory
from argus.forges.api import LOG_BYTES
from support.forges import BRANCH, new_request, open_request
from support.home import eventually


def more_than_a_page(hosted):
    return 25 if hosted.kind == "gitea" else 105


def history(forge, number):
    return [(each.kind, each.actor, each.label) for each in forge.issue_events(number)]


def test_a_repository_is_described_as_the_token_sees_it(hosted):
    seen = {user: hosted.connect(user).repository() for user in ("owner", "writer", "stranger", "")}
    assert [each.can_push for each in seen.values()] == [True, True, False, False]
    assert [hosted.connect(user).login() for user in seen] == list(seen)
    found = seen["writer"]
    assert (found.path, found.default_branch, found.parent) == (hosted.path, "main", "")
    assert found.clone_url == f"{hosted.url}/{hosted.path}.git"
    assert hosted.connect().git_login()[1] == hosted.token("writer")


@pytest.mark.parametrize("asker", ["owner", "writer"])
def test_only_those_who_may_push_can_write(hosted, asker):
    hosted.grant("stranger", "read")
    forge = hosted.connect(asker)
    assert [user for user in ("owner", "writer", "stranger", "nobody", "") if forge.can_write(user)] == [
        "owner",
        "writer",
    ]


@pytest.mark.parametrize("asker", ["stranger", ""])
def test_a_reader_takes_no_stranger_for_a_writer(hosted, asker):
    forge = hosted.connect(asker)
    assert not forge.can_write("stranger")
    assert forge.can_write("owner") == (bool(asker) or hosted.kind != "gitlab")  # there, a group owns the project


def test_access_that_is_taken_away_is_gone_within_minutes(hosted, monkeypatch):
    forge = hosted.connect("owner")
    assert forge.can_write("writer")
    hosted.grant("writer", "read")
    assert forge.can_write("writer")
    monkeypatch.setattr(memory, "ACCESS_SECONDS", 0)
    assert not forge.can_write("writer")


def test_a_branch_is_seen_as_soon_as_it_changes(hosted):
    forge = hosted.connect()
    assert forge.branch_tip(BRANCH) is None
    for _ in range(2):
        assert hosted.push(BRANCH) == forge.branch_tip(BRANCH)
    assert forge.branch_tip("argus") is forge.branch_tip("argus/fix") is None
    hosted.delete_branch(BRANCH)
    assert forge.branch_tip(BRANCH) is None


@pytest.mark.parametrize("reader", ["writer", ""])
def test_an_issue_is_read_as_it_is_now(hosted, reader):
    forge, number = hosted.connect(reader), hosted.open_issue("Too small")
    issue = forge.issue(number)
    assert (issue.number, issue.title, issue.body, issue.author) == (number, "Too small", "", "stranger")
    assert issue.is_open
    assert issue.url.startswith(f"{hosted.url}/{hosted.path}/")
    assert forge.issue_comments(number) == []
    hosted.edit(number, "stranger", body="Größe ≠ 3")
    hosted.close_issue(number)
    assert forge.issue(number) == issue.but(body="Größe ≠ 3", is_open=False)


def test_a_pull_request_is_not_an_issue(hosted):
    with pytest.raises(InputError, match=r"is a pull request|does not exist"):  # GitLab numbers them apart
        hosted.connect().issue(open_request(hosted).number)


def test_the_open_issues_with_a_label_are_listed_through_every_page(hosted):
    numbers = [hosted.open_issue() for _ in range(more_than_a_page(hosted))]
    for number in numbers[1:]:
        hosted.label(number, "for argus")
    hosted.label(numbers[0], "red, urgent")
    hosted.close_issue(numbers[1])
    hosted.unlabel(numbers[2], "for argus")
    forge = hosted.connect()
    assert [each.number for each in forge.labelled("for argus")] == numbers[3:]
    assert [each.number for each in forge.labelled("red, urgent")] == numbers[:1]
    assert forge.labelled("no such label") == []


def test_labels_and_edits_are_reported_with_who_made_them(hosted):
    forge, number = hosted.connect(), hosted.open_issue(body="Before")
    hosted.label(number, "argus")
    hosted.tick()
    hosted.comment_on_issue(number, "changed the description", "stranger")
    assert history(forge, number) == [("labelled", "owner", "argus")]
    hosted.edit(number, "stranger", body="After")
    hosted.tick()
    hosted.edit(number, "writer", title="Clearer")
    hosted.unlabel(number, "argus")
    hosted.tick()
    hosted.label(number, "argus", "writer")
    edits = [("edited", "stranger", ""), ("edited", "writer", "")]
    assert history(forge, number) == [("labelled", "owner", "argus"), *edits, ("labelled", "writer", "argus")]
    times = [each.at for each in forge.issue_events(number)]
    assert times == sorted(set(times))


def test_an_edit_is_not_hidden_by_the_comments_around_it(hosted):
    forge, number = hosted.connect(), hosted.open_issue()
    said = [f"Comment {each}" for each in range(more_than_a_page(hosted))]
    for text in said:
        hosted.comment_on_issue(number, text)
    hosted.edit(number, "stranger", title="Other", body="Other")
    hosted.comment_on_issue(number, "Last", "stranger")
    assert history(forge, number) == [("edited", "stranger", "")] * 2
    comments = forge.issue_comments(number)
    assert [(each.author, each.body) for each in comments] == [
        *(("owner", text) for text in said),
        ("stranger", "Last"),
    ]


def test_a_request_is_opened_once_straight_after_a_push(hosted):
    forge = hosted.connect()
    assert forge.find_request(hosted.path, BRANCH) is None
    commit = hosted.push(BRANCH)
    opened = forge.open_request(new_request(hosted))
    assert (opened.state, opened.draft, opened.head, opened.base_branch) == ("open", False, commit, "main")
    assert hosted.text_of(opened.number) == ("Mend mean()", "Closes #1")
    assert forge.find_request(hosted.path, BRANCH).url == forge.request(opened.number).url == opened.url
    with pytest.raises(InputError, match="already exists"):
        forge.open_request(new_request(hosted))
    commit = hosted.push(BRANCH)
    eventually(lambda: forge.request(opened.number).head == commit)


def test_a_draft_is_a_draft(hosted):
    opened = open_request(hosted, draft=True)
    assert opened.draft
    assert hosted.connect().request(opened.number).draft


def test_a_conflict_and_a_merge_are_seen(hosted):
    forge, first = hosted.connect(), open_request(hosted).number
    eventually(lambda: not forge.request(first).may_conflict)
    hosted.make_conflict(first)
    eventually(lambda: forge.request(first).may_conflict)
    hosted.merge(second := open_request(hosted, "other").number)
    assert (forge.request(second).state, forge.request(second).may_conflict) == ("merged", False)


def test_the_latest_request_is_found_after_its_branch_is_deleted(hosted):
    forge = hosted.connect()
    hosted.close_request(open_request(hosted).number)
    latest = open_request(hosted)
    open_request(hosted, f"{BRANCH}0")
    hosted.delete_branch(BRANCH)
    eventually(lambda: forge.request(latest.number).state == "closed")
    found = forge.find_request(hosted.path, BRANCH)
    assert (found.number, found.state) == (latest.number, "closed")


def test_a_request_from_a_fork_is_told_from_one_with_the_same_branch(hosted):
    forge, fork = hosted.connect("stranger"), hosted.fork("stranger")
    found = hosted.connect("stranger", fork).repository()
    assert (found.parent, found.can_push) == (hosted.path, True)
    own = open_request(hosted)
    assert forge.find_request(fork, BRANCH) is None
    commit = hosted.push(BRANCH, to=fork)
    opened = forge.open_request(new_request(hosted, head_repository=fork))
    assert opened.head == commit
    assert [forge.find_request(path, BRANCH).number for path in (fork, hosted.path)] == [opened.number, own.number]
    hosted.review(opened.number, "Nearly", user="writer")
    hosted.review(opened.number, "Thanks", user="stranger")
    assert [each.author for each in forge.request_comments(opened.number) if forge.can_write(each.author)] == ["writer"]


def test_every_kind_of_comment_is_read_and_a_reply_joins_its_thread(hosted):
    forge, number = hosted.connect(), open_request(hosted).number
    assert forge.request_comments(number) == []
    hosted.comment_on_request(number, "Why?", "stranger")
    hosted.tick()
    hosted.review(number, "Two things", [(6, "Rename"), (7, "Remove")])
    comments = {each.body: each for each in forge.request_comments(number)}
    assert {body: (each.author, each.path, each.line) for body, each in comments.items()} == {
        "Why?": ("stranger", "", None),
        "Two things": ("owner", "", None),
        "Rename": ("owner", "stats.py", 6),
        "Remove": ("owner", "stats.py", 7),
    }
    hosted.tick()
    forge.comment(number, "Renamed", comments["Rename"])
    forge.comment(number, "Again", forge.request_comments(number)[-1])
    forge.comment(number, "Because", comments["Why?"])
    forge.comment(number, "Done")
    after = forge.request_comments(number)
    assert after[0].body == "Why?"
    assert [(each.author, each.body) for each in after[4:]] == [
        ("writer", body) for body in ("Renamed", "Again", "Because", "Done")
    ]
    assert [each.body for each in after if each.thread == comments["Rename"].thread] == ["Rename", "Renamed", "Again"]
    assert len({each.id for each in after}) == len({each.url for each in after}) == 8


def test_a_review_that_is_being_written_is_neither_read_nor_published(hosted):
    forge, number = hosted.connect(), open_request(hosted).number
    hosted.review(number, "", [(7, "Remove")])
    hosted.review(number, "Unsure", [(6, "Half a thought")], user="writer", pending=True)
    (comment,) = forge.request_comments(number)
    forge.comment(number, "Removed", comment)
    assert [each.body for each in forge.request_comments(number)] == ["Remove", "Removed"]


def test_reviews_are_read_through_every_page(hosted):
    number, count = open_request(hosted).number, more_than_a_page(hosted)
    for each in range(count):
        hosted.review(number, f"Review {each}", [(7, f"Line {each}")])
    assert len({each.body for each in hosted.connect().request_comments(number)}) == 2 * count


def test_each_status_has_its_latest_result(hosted):
    forge, commit = hosted.connect(), hosted.push(BRANCH)
    assert forge.jobs(commit) == forge.jobs("0" * 40) == []
    hosted.status(commit, "lint", "failure")
    hosted.status(commit, "lint", "success")
    hosted.status(commit, "test", "failure", "Two failed")
    for each in range(more_than_a_page(hosted)):
        hosted.status(commit, f"shard-{each}", "pending")
    jobs = {job.name: job for job in forge.jobs(commit)}
    lint, test = jobs.pop("lint"), jobs.pop("test")
    assert (lint.state, test.state, test.description) == ("passed", "failed", "Two failed")
    assert (test.url, forge.log(test)) == ("https://ci.example/test", "")
    assert [job.state for job in jobs.values()] == ["pending"] * more_than_a_page(hosted)
    assert forge.jobs(forge.branch_tip("main")) == []


def test_the_end_of_a_failed_jobs_log_is_fetched(hosted):
    forge = hosted.connect("owner")
    commit = hosted.fail_job("The start\n" + ("é" * 500 + "\n") * 1200 + "AssertionError: 2 != 3\n")
    (job,) = eventually(lambda: [each for each in forge.jobs(commit) if each.state == "failed"])
    assert job.name.endswith("test")
    assert job.url.startswith(hosted.url)
    log = forge.log(job)
    assert log.endswith("AssertionError: 2 != 3\n")
    assert LOG_BYTES - 2 <= len(log.encode()) <= LOG_BYTES


def test_a_refused_token_is_named_as_the_cause_and_not_shown(hosted):
    forge = hosted.connect(token="not-a-token-77")
    for call in forge.login, forge.repository, lambda: forge.can_write("writer"), lambda: forge.branch_tip("main"):
        with pytest.raises(InputError, match=f"(?i){hosted.kind} at {hosted.url} .* token was refused") as raised:
            call()
        assert "not-a-token-77" not in str(raised.value)


def test_what_is_missing_is_named(hosted):
    with pytest.raises(InputError, match=f"issue 99 of {hosted.path} .* does not exist"):
        hosted.connect().issue(99)
    with pytest.raises(InputError, match=f"no branch {BRANCH} in {hosted.path}"):
        hosted.connect().open_request(new_request(hosted))
    absent = hosted.connect(path="owner/absent")
    calls = absent.repository, lambda: absent.branch_tip("main"), lambda: absent.find_request("owner/absent", "main")
    for call in *calls, lambda: absent.jobs("0" * 40):
        with pytest.raises(InputError, match="does not exist"):
            call()


def test_a_private_repository_asks_for_a_token(hosted):
    number = hosted.open_issue()
    hosted.hide()
    assert hosted.connect().issue(number).is_open
    with pytest.raises(InputError, match="give Argus a token"):
        hosted.connect("").issue(number)


def test_an_archived_repository_is_named_as_a_cause(hosted):
    hosted.push(BRANCH)
    hosted.archive()
    with pytest.raises(InputError, match="archived"):
        hosted.connect().open_request(new_request(hosted))
