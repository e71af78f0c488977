import json
from typing import ClassVar

import pytest

from argus.activities.turn.tools import Tool
from argus.core.mission.spec import Ablation, MissionSpec
from support.missions import spec


@pytest.mark.parametrize(
    ("policy", "ablation", "review"),
    [
        ({"review": "always", "manager": True}, Ablation(), "always"),
        ({"review": "never", "manager": True}, Ablation(no_reviewer=True), "auto"),
        ({"review": "never", "manager": False}, Ablation(no_reviewer=True, no_manager=True), "auto"),
    ],
)
def test_an_evaluations_switches_open_from_the_policy(policy, ablation, review):
    stored = spec().model_dump(mode="json", exclude={"ablation"}) | {"policy": policy}
    opened = MissionSpec.model_validate_json(json.dumps(stored))
    assert (opened.ablation, opened.policy.review) == (ablation, review)


def test_a_field_is_stored_under_its_first_key():
    stored = json.loads(spec().model_dump_json())
    assert ({"site", "kit"} <= stored.keys(), "sandbox_spec" in stored) == (True, False)


def test_a_plugins_fields_keep_their_own_names():
    class Weather(Tool):
        access: ClassVar[str] = "web"
        location: str

    assert list(Weather.model_json_schema()["properties"]) == ["location"]


def test_a_copy_cannot_be_given_a_field_that_is_not_there():
    with pytest.raises(TypeError, match="MissionSpec has no field site"):
        spec().but(site=None)
