import uuid

import pytest

from argus.core.errors import InputError
from support.forges import BRANCH
from support.forges.gitea import Gitea
from support.home import eventually
from support.repo import Repo

pytestmark = pytest.mark.forge


def in_an_organization(gitea, **teams):
    """A repository to which each named user has that access to the code, through a team that can write issues."""
    name = gitea("/orgs", {"username": f"org-{uuid.uuid4().hex[:8]}"})["username"]
    path = gitea(f"/orgs/{name}/repos", {"name": "project"})["full_name"]
    for user, access in teams.items():
        units = {"repo.code": access, "repo.issues": "write", "repo.pulls": access}
        team = gitea(f"/orgs/{name}/teams", {"name": user, "permission": "read", "units_map": units})["id"]
        gitea(f"/teams/{team}/members/{user}", method="PUT")
        gitea(f"/teams/{team}/repos/{path}", method="PUT")
    return path


@pytest.mark.parametrize("asker", ["owner", "writer"])
def test_a_team_that_can_only_be_assigned_does_not_write(gitea, on_gitea, asker):
    forge = on_gitea.connect(asker, in_an_organization(gitea, writer="write", stranger="read"))
    assert (forge.can_write("writer"), forge.can_write("stranger")) == (True, False)
    assert forge.repository().can_push


def test_an_outside_collaborator_does_not_guess_who_in_an_organization_writes(gitea, on_gitea):
    path = in_an_organization(gitea, stranger="read")
    gitea(f"/repos/{path}/collaborators/writer", {"permission": "write"}, method="PUT")
    forge = on_gitea.connect("writer", path)
    assert (forge.can_write("writer"), forge.can_write("stranger")) == (True, False)


def test_in_a_private_repository_any_change_to_a_readers_issue_may_have_been_an_edit(on_gitea):
    hosted, forge = on_gitea, on_gitea.connect()
    readers, writers = hosted.open_issue(), hosted.open_issue(user="writer")
    hosted.hide()
    hosted.grant("stranger", "read")
    hosted.tick()
    for number in readers, writers:
        hosted.label(number, "argus")
    edit, label = forge.issue_events(readers)
    assert (edit.kind, label.kind) == ("edited", "labelled")
    assert edit.at < label.at
    hosted.tick()
    hosted.tick()
    hosted.edit(readers, "stranger", body="Other")
    for number in readers, writers:
        hosted.comment_on_issue(number, "Any news?", "stranger")
    assert [(each.kind, each.actor) for each in forge.issue_events(readers)] == [("labelled", "owner"), ("edited", "")]
    assert [each.kind for each in forge.issue_events(writers)] == ["labelled"]


def test_git_can_push_with_the_token(on_gitea, repo):
    forge = on_gitea.connect()
    address = forge.repository().clone_url.replace("://", f"://{':'.join(forge.git_login())}@")
    repo.git("-c", "http.proxy=", "push", address, f"main:refs/heads/{BRANCH}")
    assert forge.branch_tip(BRANCH) == forge.branch_tip("main")


def test_a_missing_scope_is_named(gitea, on_gitea):
    forge = on_gitea.connect(token=gitea.token("writer", ("read:repository",)))
    with pytest.raises(InputError, match=r"read:issue.* needs the scopes"):
        forge.issue(on_gitea.open_issue())


def test_a_log_is_never_that_of_another_run(gitea, on_gitea, tmp_path):
    """The runs of each repository are numbered from 1 on their pages, and across the server in the API."""
    (other := Repo(tmp_path / "other")).commit({"stats.py": ""})
    Gitea(gitea, other).fail_job("Another repository's")
    commit = on_gitea.fail_job("This repository's")
    (job,) = eventually(lambda: [each for each in on_gitea.connect().jobs(commit) if each.state == "failed"])
    assert "This repository's" in on_gitea.connect("writer").log(job)
    on_gitea.hide()
    assert "This repository's" in on_gitea.connect("owner").log(job)
    assert "Another" not in on_gitea.connect("writer").log(job)
