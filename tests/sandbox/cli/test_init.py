from argus.config.settings import Settings
from argus.system.home import Home


def test_the_template_is_valid_with_every_example_switched_on(tmp_path, own_home):
    own_home.cli("init", env={"ARGUS_HOME": str(tmp_path)})
    file = tmp_path / "argus_config.yaml"
    assert Settings.load(Home(tmp_path), {}) == Settings()
    file.write_text(
        "".join(
            line if line.startswith("# ") and line[2] != " " else line.removeprefix("#")
            for line in file.read_text().splitlines(True)
        )
    )
    switched_on = Settings.load(Home(tmp_path), {})
    assert (switched_on.limits, switched_on.policy) == (Settings().limits, Settings().policy)
    assert own_home.cli("init", "--json", env={"ARGUS_HOME": str(tmp_path)}).json["created"] is False
