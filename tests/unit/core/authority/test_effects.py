import pytest

from argus.core.authority.effects import Effect
from argus.core.errors import InputError
from support.missions import (
    spec,
)

PUBLISH = Effect(name="publish", run=("publish", "v{version}", "${HOME}", "{{version}}"), probe=("has", "{version}"))


@pytest.mark.parametrize("value", ["1.0", "two words; $(echo)", "{version}", ""])
def test_a_value_stays_inside_its_own_argument_and_is_not_expanded_again(value):
    action = PUBLISH.action({"version": value})
    assert (action.argv, action.probe) == (("publish", f"v{value}", "${HOME}", "{version}"), ("has", value))


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ({}, "takes version, and was given none"),
        ({"version": "1", "force": "yes"}, "was given version, force"),
        ({"version": "1\0"}, "no NUL"),
        ({"version": "1" * 4_001}, "at most 4,000"),
    ],
)
def test_an_action_takes_exactly_the_declared_arguments(args, complaint):
    with pytest.raises(InputError, match=complaint):
        PUBLISH.action(args)


def test_a_model_cannot_request_an_effect_that_runs_on_acceptance():
    effects = {"publish": PUBLISH, "push": Effect(name="push", run=("push",), when="accepted")}
    contract = spec(contract={"effects": effects}).contract
    assert contract.requestable("publish") == PUBLISH
    with pytest.raises(InputError, match=r"The contract declares: publish\.$"):
        contract.requestable("push")
