import pytest

from argus import InputError
from argus.client.forges.tokens import token_for
from argus.config import forges
from argus.config.documents import validated
from argus.config.forges import PUBLIC, ForgeEntry

GITHUB, GITLAB = PUBLIC
OWN = ForgeEntry(url=" https://Git.Example.com:8443/code/", kind="Forgejo")
KNOWN = (OWN, *PUBLIC)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:o/r.git", (GITHUB, "o/r")),
        ("ssh://git@ssh.github.com:443/o/r", (GITHUB, "o/r")),
        ("https://me:secret@GitHub.com/o/r.git/", (GITHUB, "o/r")),
        ("https://gitlab.com/group/sub/r.git", (GITLAB, "group/sub/r")),
        ("https://git.example.com:8443/code/o/r.git", (OWN, "o/r")),
        ("ssh://git@git.example.com:2222/o/r.git", (OWN, "o/r")),
        ("https://git.example.com/code/o/r.git", None),
        ("https://github.com.example.org/o/r", None),
        ("https://github.com@example.org/o/r", None),
        ("/srv/github.com/o/r", None),
    ],
)
def test_a_remote_is_placed_on_its_forge(url, expected):
    assert forges.repository_at(url, KNOWN) == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (" https://github.com/o/r/issues/12#issuecomment-3\n", ((GITHUB, "o/r"), 12)),
        ("https://gitlab.com/group/sub/r/-/issues/3", ((GITLAB, "group/sub/r"), 3)),
        ("https://gitlab.com/o/r/-/work_items/3?x=1", ((GITLAB, "o/r"), 3)),
        ("https://git.example.com:8443/code/o/issues/issues/4/", ((OWN, "o/issues"), 4)),
        ("https://example.org/o/r/issues/1", None),
    ],
)
def test_an_issues_url_is_taken_apart(url, expected):
    assert forges.looks_like_an_issue(url)
    assert forges.issue_at(url, KNOWN) == expected


@pytest.mark.parametrize("intent", ["Fix https://github.com/o/r/issues/1", "https://github.com/o/r/issues"])
def test_other_intents_are_no_issue(intent):
    assert not forges.looks_like_an_issue(intent)


@pytest.mark.parametrize("url", ["git.example.com", "https://me:secret@git.example.com", "https://a:b"])
def test_a_bad_address_is_refused_and_not_echoed(url):
    with pytest.raises(InputError, match="`url`") as refusal:
        validated(ForgeEntry, {"url": url, "kind": "gitea"}, "config")
    assert "secret" not in str(refusal.value)


def test_a_token_goes_only_to_the_host_that_it_is_for():
    env = {"PATH": "", "GITHUB_TOKEN": "hub\n", "GITLAB_TOKEN": "lab"}
    enterprise = ForgeEntry(url="https://github.example.com", kind="github")
    hosted = ForgeEntry(url="https://gitlab.example.com", kind="gitlab")
    assert [token_for(each, PUBLIC, env) for each in (GITHUB, GITLAB, enterprise, hosted)] == ["hub", "lab", "", ""]
    claiming = hosted.model_copy(update={"token_env": "GITLAB_TOKEN"})
    assert [token_for(each, [claiming], env) for each in (claiming, GITLAB)] == ["lab", ""]
    assert token_for(GITLAB, PUBLIC, env | {"GITLAB_HOST": "gitlab.example.com"}) == ""


def test_with_no_variable_the_forges_own_command_is_asked(tmp_path):
    (program := tmp_path / "gh").write_text('#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo kept\n')
    program.chmod(0o755)
    assert token_for(GITHUB, PUBLIC, {"PATH": str(tmp_path)}) == "kept"
