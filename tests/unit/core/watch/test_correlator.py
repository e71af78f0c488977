"""Who is to blame."""

from hypothesis import given
from hypothesis import strategies as st

from argus.core.mission.evidence import Finding
from argus.core.watch.correlator import StepRecord, correlate, shapes

WARNING = (Finding(category="filler", severity="warning", message="It is vague."),)
CRITICAL = (Finding(category="empty", severity="critical", message="It is empty."),)


def link(step, takes=None, gives=None, **rest):
    return StepRecord(step=step, takes=shapes(takes), gives=shapes(gives), **rest)


def chain(*links):
    return " ".join(correlate(links).chain)


def test_the_step_that_dropped_a_value_is_blamed_and_not_the_one_that_crashed():
    whole, part = {"user": {"id": 1, "email": "a@b.c"}}, {"user": {"id": 1}}
    blame = correlate(
        [
            link("fetch", None, whole, findings=WARNING),
            link("clean", whole, part),
            link("rank", part, part),
            link("send", part, error="KeyError: 'email'"),
        ]
    )
    assert (blame.culprit, blame.chain) == ("clean", ("clean", "rank", "send"))
    assert blame.reason == "It was given `user.email`, and dropped it."


def test_a_step_that_gives_only_its_own_update_has_dropped_nothing():
    assert (
        chain(
            link("search", {"q": "x"}, {"docs": []}),
            link("translate", {"q": "x", "docs": []}, {"q": "y"}),
            link("answer", {"q": "y", "docs": []}, error="IndexError: list index out of range"),
        )
        == "search translate answer"
    )


def test_a_value_can_be_followed_where_inputs_were_not_recorded():
    links = [link("a", gives={"id": 1}), link("b", gives={"x": 1}), link("c", gives={"x": 1})]
    assert chain(*links, link("d", error="KeyError: 'id'")) == "b c d"


def test_the_step_that_changed_a_type_is_blamed():
    blame = correlate([link("tax", {"sum": 3}, {"sum": "3"}), link("add", {"sum": "3"}, error="TypeError: no")])
    assert (blame.culprit, blame.reason) == ("tax", "It turned `sum` from number into text.")


def test_a_field_that_was_always_empty_blames_nobody():
    state = {"note": None, "n": 1}
    assert chain(link("a", state, state), link("b", state, error="ZeroDivisionError")) == "b"


def test_the_snapshot_that_began_the_present_breakage_is_blamed():
    history = {"a": ("t",), "b": (), "c": None, "d": ("t",), "e": None, "f": ("t", "u")}
    blame = correlate([StepRecord(step=step, broken=broken) for step, broken in history.items()])
    assert blame.chain == ("d", "e", "f")
    assert blame.reason.endswith("t fails. The test was not run after c.")


def test_only_a_step_that_fed_the_failure_is_blamed():
    steps = [link("left", findings=WARNING), link("right", needs=(), findings=CRITICAL)]
    assert chain(*steps, link("join", needs=("left",), error="boom")) == "left join"


def test_a_warning_is_not_blamed_across_a_sound_step_and_a_critical_finding_is():
    assert chain(link("a", findings=WARNING), link("b"), link("c", error="boom")) == "c"
    assert chain(link("a", findings=CRITICAL), link("b"), link("c", error="boom")) == "a b c"


def test_a_failure_that_a_retry_made_good_is_passed_over():
    assert correlate([link("a", error="boom"), link("a"), link("b")]) is None
    assert chain(link("a", error="boom"), link("a"), link("b", error="bang")) == "b"


names = st.sampled_from("abcd")
fields = st.dictionaries(st.sampled_from("xy"), st.sampled_from(["empty", "text", "number"]))
links = st.builds(
    StepRecord,
    step=names,
    needs=st.none() | st.tuples(names),
    takes=fields,
    gives=fields,
    findings=st.sampled_from([(), WARNING, CRITICAL]),
    error=st.sampled_from(["", "KeyError: 'x'", "TypeError: None"]),
    broken=st.sampled_from([None, (), ("t",)]),
)


@given(st.lists(links, max_size=8))
def test_a_chain_runs_forward_from_the_culprit(run):
    if blame := correlate(run):
        steps = (each.step for each in run)
        assert blame.chain[0] == blame.culprit
        assert all(step in steps for step in blame.chain)
    else:
        assert not any(each.failed or each.findings for each in {each.step: each for each in run}.values())
