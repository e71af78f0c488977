import pytest

from support.campaigns import CampaignModel, TestCampaigns
from support.effects import Publisher


@pytest.fixture
def campaign_model():
    campaign_model = CampaignModel()
    yield campaign_model
    campaign_model.close()


@pytest.fixture
def campaigns(argus, repo, campaign_model):
    campaigns = TestCampaigns(argus, repo, campaign_model)
    yield campaigns
    campaigns.close()


@pytest.fixture
def publisher(tmp_path, repo):
    publisher = Publisher(tmp_path / "published", repo)
    yield publisher
    publisher.go_on()
