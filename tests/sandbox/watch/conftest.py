import json

import pytest

from argus.client.records import Records
from argus.client.signatures import Signatures
from argus.system.home import Home


@pytest.fixture
def signatures(tmp_path, monkeypatch):
    """Opens one home, with the given `watch` settings. The embedding model is slow to load, and so is off."""
    monkeypatch.setenv("ARGUS_HOME", str(tmp_path / "home"))
    home = Home()
    home.create()

    def open_for(repo=None, **settings):
        home.config.write_text(json.dumps({"watch": {"embeddings": False, **settings}}))
        return Signatures(Records(home), repo and repo.path)

    return open_for
