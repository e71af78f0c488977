import sys

import pytest


@pytest.mark.skipif(sys.platform == "darwin", reason="launchd has no folder to choose")
def test_up_writes_a_service_without_keys_and_says_how_to_enable_it(argus, tmp_path):
    argus.up()
    done = argus.cli("up", "--install", env={"HOME": str(tmp_path), "XDG_CONFIG_HOME": ""})
    [unit] = tmp_path.glob(".config/systemd/user/*")
    assert f"systemctl --user enable --now {unit.name}" in done.stdout
    assert "API_KEY" not in unit.read_text()
