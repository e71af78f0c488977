import pytest

from support.campaigns import CampaignModel, TestCampaigns
from support.effects import Publisher
from support.home import TestHome


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("argus") / "home")
    yield home
    home.close()


@pytest.fixture
def argus(shared_home):
    shared_home.configure()
    return shared_home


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
