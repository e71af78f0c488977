from contextlib import closing

import pytest

from support.forges.gitea import Gitea
from support.forges.github import GitHub
from support.forges.gitlab import GitLab


@pytest.fixture
def on_github():
    with closing(GitHub()) as hosted:
        yield hosted


@pytest.fixture
def on_gitlab():
    with closing(GitLab()) as hosted:
        yield hosted


@pytest.fixture
def on_gitea(gitea, repo):
    return Gitea(gitea, repo)


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.forge)])
def hosted(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture(params=["github", "gitlab"])
def loopback(request):
    return request.getfixturevalue(f"on_{request.param}")
