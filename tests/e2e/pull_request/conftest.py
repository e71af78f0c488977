import pytest

from support.hosted import Hosted


@pytest.fixture
def hosted(argus, gitea, repo, campaign_model, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea.token())
    hosted = Hosted(argus, gitea, repo, campaign_model)
    yield hosted
    hosted.close()
