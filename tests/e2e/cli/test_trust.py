import pytest

from argus import InputError
from argus.config.extensions import trust
from argus.config.settings import Settings
from argus.system.home import Home


def test_a_repositorys_effects_and_endpoints_need_trust(own_home, repo, model):
    repo.commit(
        {"contract.yaml": "effects: {tag: {run: git tag v1}}", trust.CONFIG: "base_url: http://elsewhere.invalid"}
    )
    with pytest.raises(InputError, match="argus trust"):
        own_home.launch(repo, model(), contract=repo.path / "contract.yaml")
    home, said = Home(own_home.path), []
    assert Settings.of_repository(home, repo.path, said.append).base_url is None
    assert "not trusted" in said[0]
    assert own_home.cli("trust", "--repo", repo.path).code == 0
    assert Settings.of_repository(home, repo.path, said.append).base_url == "http://elsewhere.invalid"
