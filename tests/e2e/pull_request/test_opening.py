import pytest

from argus import InputError
from support.campaigns import job
from support.dashboard import serving
from support.home import eventually
from support.hosted import FIX

pytestmark = pytest.mark.forge


def test_an_issue_becomes_one_request_with_a_commit_of_the_users(hosted, argus, repo):
    repo.commit({".gitea/pull_request_template.md": "## Why\n<!-- Say why. -->\n## Checklist\n- [ ] Docs\n"})
    hosted.gitea.push(repo, "origin", "main")
    issue = hosted.issue(more="<!-- HID-1 -->")
    hosted.api("issues/1/comments", {"body": "ST-66"}, "stranger")
    hosted.api("issues/1/comments", {"body": "MT-55"}, "writer")
    refs = repo.git("for-each-ref").splitlines()
    view = hosted.run(issue["html_url"])
    assert argus.pull_request(view.id).pull_request == view.pull_request

    [request], briefs = hosted.api("pulls"), str(hosted.model.briefs)
    assert (request["html_url"], request["head"]["sha"]) == (view.pull_request.url, view.commit)
    assert request["body"].startswith("## Why\n\nThe work is in the workspace.\n\n## Checklist\n\n- [ ] Docs")
    assert "\nCloses #1\n" in request["body"]
    assert ["MT-55" in briefs, "ST-66" in briefs, "HID-1" in briefs] == [True, False, False]
    assert repo.git("log", "-1", "--format=%an %ae", view.branch) == b"Some User user@example.com\n"
    assert all(ref.endswith(view.branch.encode()) for ref in set(repo.git("for-each-ref").splitlines()) ^ set(refs))
    assert [(each.effect, each.outcomes) for each in view.leases] == [
        ("push", ("success",)),
        ("pull_request", ("success",)),
    ]
    assert view.pull_request.url in argus.cli("show", view.id).stdout

    hosted.merge(view)
    hosted.when(view.id, lambda now: now.pull_request.state == "merged" and "was merged" in now.pull_request_note)
    argus.archived(f"{view.id}-pr1")
    assert argus.cli("audit", view.id).code == 0
    token = hosted.gitea.token().encode()
    assert not [file for file in argus.path.rglob("*") if file.is_file() and token in file.read_bytes()]


def test_a_partial_result_opens_later_as_a_draft_that_closes_nothing(hosted, argus):
    hosted.model.script = lambda closing, brief: (
        (closing, {"verdict": "accept", "reason": "Fine.", "left_undone": ["Ask @owner, which fixes #7"]})
        if closing == "give_verdict"
        else None
    )
    view = hosted.run(hosted.issue()["html_url"], pr=False)
    assert (view.status, view.pull_request, hosted.api("pulls")) == ("partial", None, [])
    done = argus.cli("pr", view.id, "--json")
    [request] = hosted.api("pulls")
    assert (done.code, done.json["pull_request"]) == (0, {"url": request["html_url"], "number": 2, "state": "open"})
    assert request["draft"]
    assert ["Part of #1" in request["body"], "@owner" in request["body"], "#7" in request["body"]] == [
        True,
        False,
        False,
    ]


def test_the_user_is_asked_before_their_own_work_or_a_ci_file_is_published(hosted, argus, repo):
    repo.commit({"private.txt": "Not pushed."})
    repo.put("notes.txt", "Not committed.")
    view = hosted.run(FIX.replace(">>", "; mkdir .circleci; echo 'version: 2' > .circleci/config.yml>>"))
    [wait] = view.waits
    assert (view.status, wait.kind) == ("waiting", "approval")
    for concern in ("had not committed", "1 commit of yours", "secrets: .circleci/config.yml"):
        assert concern in wait.question
    assert wait in argus.waits()

    argus.deny(wait.id)
    assert hosted.when(view.id, lambda now: not now.awaits_request).status == "verified"
    assert [each["name"] for each in hosted.api("branches")] == ["main"]
    argus.pull_request(view.id)
    with serving(argus.path) as dashboard:
        assert [each["id"] for each in dashboard.page("/").select(f"section:has(#mission-{view.id})")] == [
            "group-needs-you"
        ]
        dashboard.answer(dashboard.wait_of(view.id), "approve").raise_for_status()
        request = argus.follow(view.id).pull_request
        assert (
            dashboard.page(f"/missions/{view.id}").find("a", href=request.url).text.startswith("pull request 1, open")
        )
    assert hosted.head(view.branch) == view.commit


def test_a_refused_token_stops_nothing_that_was_paid_for(hosted, argus, gitea, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "not-the-token")
    with pytest.raises(InputError, match="token"):
        hosted.launch()
    assert hosted.model.briefs == []

    monkeypatch.setenv("GITEA_TOKEN", gitea.token(scopes=("read:repository", "read:issue", "read:user")))
    view = hosted.run()
    assert f"The work is kept on {view.branch}" in view.waits[0].question
    monkeypatch.setenv("GITEA_TOKEN", gitea.token())
    assert argus.pull_request(view.id).pull_request.state == "open"


def test_a_protected_branch_is_named_and_a_resume_goes_on(hosted, argus):
    hosted.api("branch_protections", {"rule_name": "argus/*"})
    view = hosted.run()
    assert "protected branch" in view.waits[0].question
    hosted.api("branch_protections/argus%2F*", method="DELETE")
    argus.resume(view.id)
    assert argus.follow(view.id).pull_request.state == "open"


def test_without_write_access_it_takes_a_fork(hosted, gitea, repo, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea.token("stranger"))
    with pytest.raises(InputError, match="Fork the repository"):
        hosted.launch()
    fork = hosted.api("forks", {}, "stranger")
    repo.git("remote", "add", "mine", fork["clone_url"])
    view = hosted.run()
    [request] = hosted.api("pulls")
    assert (request["head"]["repo"]["full_name"], request["head"]["sha"]) == (fork["full_name"], view.commit)
    hosted.say(view, job("touch NOTES.md"), "owner")
    assert "Argus pushed" in hosted.replies(view, 1)[0]["body"]


def test_a_campaign_works_on_the_issues_that_maintainers_have_labelled(hosted, campaigns):
    label = hosted.api("labels", {"name": "argus", "color": "#00aabb"})["id"]
    for body in (FIX, job("touch edited"), job("touch closed")):
        hosted.api(f"issues/{hosted.issue(body)['number']}/labels", {"labels": [label]}, "writer")
    hosted.api("issues/2", {"body": f"`{job('touch spoiled')}`"}, "stranger", "PATCH")
    campaign = campaigns.begin(issues="argus", wave_size=1)
    first = campaigns.wave(campaign).backlog[0].mission
    view = hosted.when(first, lambda now: now.pull_request)
    assert "Closes #1" in hosted.api(f"pulls/{view.pull_request.number}")["body"]

    hosted.api("issues/3", {"state": "closed"}, method="PATCH")
    hosted.merge(view)
    campaigns.when(campaign, lambda now: now.solved)
    backlog = campaigns.wave(campaign).backlog
    assert [item.state for item in backlog] == ["done", "dropped", "dropped"]
    assert "put it on again" in backlog[1].note

    hosted.api(f"issues/2/labels/{label}", user="writer", method="DELETE")
    with pytest.raises(InputError, match="does not have the label"):
        hosted.launch(hosted.api("issues/2")["html_url"], label="argus")
    hosted.api("issues/2/labels", {"labels": [label]}, "writer")
    second = hosted.when(campaigns.wave(campaign).backlog[1].mission, lambda now: now.pull_request)
    files = eventually(lambda: hosted.api(f"pulls/{second.pull_request.number}/files"))
    assert [each["filename"] for each in files] == ["spoiled"]
