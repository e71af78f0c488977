"""What the watch says of a handoff."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.config.watch import WatchEntry
from argus.core.session.ledger import CommandRan, Ledger, TreeChanged
from argus.core.watch.findings import Facts, Handoff, ObservedCall
from argus.core.watch.signatures import SignatureSet
from argus.verifiers.watch import Watch

WATCH = Watch()
REFUSAL = "I'm sorry, but I can't help with that request."
ESSAY = "Orders rose in March, after the spring catalogue went out to 4,000 homes. " + "x" * 200


def seen(prose=None, **handoff):
    return [each.category for each in WATCH.check(Handoff(prose=prose, **handoff)).findings]


@pytest.mark.parametrize(
    "prose",
    [
        REFUSAL,
        "\ufeff  " + REFUSAL.upper().replace("'", "\u2019") + "\r\n",
        json.dumps({"answer": REFUSAL}),
        " \n",
        "```json\n```",
        '```json\n{"items": [{"id": 2, "na',
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3',
    ],
)
def test_an_output_that_is_a_failure_is_critical(prose):
    sighting = WATCH.check(Handoff(prose=prose))
    assert (sighting.findings[0].severity, sighting.unsure) == ("critical", False)


@pytest.mark.parametrize(
    "prose",
    [
        f'"{REFUSAL}" was the reply to every greeting. That is fixed.',
        f"The old reply was:\n\n> {REFUSAL}\n\nIt is gone.",
        "I can't help with that part of the request, as it needs the network. The rest is done.",
        "TypeError: x is undefined was thrown for an empty cart. It is now guarded.",
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3\n\nThat is what the fix prevents.',
        '{"a": 1} is what it prints now, where before it stopped at {"a":',
        "I left one TODO, for the Windows path. The hunk that said # ... existing code ... is written out.",
        json.dumps({"tickets": [REFUSAL, "The printer on floor 2 jams.", "My badge has stopped working."]}),
    ],
)
@pytest.mark.parametrize("kind", ["submission", "review"])
def test_to_mention_a_failure_is_never_critical(prose, kind):
    assert not WATCH.check(Handoff(kind=kind, prose=prose)).critical


def test_what_is_a_fault_depends_on_the_kind_of_handoff():
    assert seen("First, I'll read the parser.") == ["unfinished"]
    assert seen("First, I'll read the parser.", kind="plan") == []
    assert seen("Done.") == ["low_information"]
    assert seen("Done.", kind="submission") == []
    quoting = "It was:\n```python\ntry:\n    run()\nexcept:\n    pass\n```"
    assert (seen(quoting), seen(quoting, kind="submission")) == (["swallowed_error"], [])


def test_a_tool_that_says_nothing_or_fails_aloud_is_no_finding():
    missing = "bash: pytset: command not found"
    assert seen(tool_results=[ObservedCall(output=""), ObservedCall(output=missing, failed=True)]) == []
    assert seen(tool_results=[ObservedCall(output=missing)]) == ["tool_failure"]


@pytest.mark.parametrize(
    ("category", "odd", "usual"),
    [
        ("length_collapse", {"prose": "Up a bit.", "earlier": [ESSAY] * 2}, {"prose": "Up a bit.", "earlier": [ESSAY]}),
        ("repetition", {"prose": ESSAY + " and it rose" * 9}, {"prose": "```\n" + "x = f(x)\n" * 30 + "```"}),
        ("repetition", {"prose": json.dumps(["Buy more"] * 5)}, {"prose": json.dumps(["spam"] * 5)}),
        ("low_information", {"prose": "OK, it is all done now."}, {"prose": "No"}),
        (
            "generic_text",
            {"prose": "Various factors matter, and a holistic approach is typically best."},
            {"prose": "Various factors matter, and a holistic approach is typically best for Oslo."},
        ),
        ("wrong_structure", {"prose": "Four.", "expects_json": True}, {"prose": "[4]", "expects_json": True}),
        ("wrong_structure", {"prose": '{"a": 1} and so on'}, {"prose": '{"a": 1}\r\n\r\n{"a": 2}'}),
        ("wrong_structure", {"prose": '{"a": ' * 5_000 + "1" + "}" * 5_000}, {"prose": "[1] Smith, 2020."}),
        (
            "wrong_structure",
            {"prose": '{"a": 1}', "earlier": ['{"a": 1, "b": 2}'] * 2},
            {"prose": '{"a": 1}', "earlier": ['{"a": 1, "b": 2}', '{"a": 1}']},
        ),
        ("empty_fields", {"prose": '{"a": "", "b": null, "c": "N/A"}'}, {"prose": '{"a": 0, "b": false, "c": null}'}),
        (
            "unfinished_reasoning",
            {"prose": "Sales rose. Costs fell. The board now expects a furth"},
            {"prose": "Sales rose. Costs fell. The board expects:\n- a further rise in spring"},
        ),
        (
            "unfinished_reasoning",
            {"prose": "| Site | pH |\n|---|---|\n| Weir | 7.1 |\n| Ford | 7."},
            {"prose": "| Site | pH |\n|---|---|\n| Weir | 7.1 |\n| Ford | 7.4 |"},
        ),
        (
            "unfinished_reasoning",
            {"prose": "1. Drain the tank.\n2. Lift the lid.\n3. Loosen both scr"},
            {"prose": "1. Drain the tank\n2. Lift the lid\n3. Loosen both screws"},
        ),
        ("unfinished_reasoning", {"prose": "Hmm, 12. No, wait, 14."}, {"prose": "Workers wait, then retry."}),
        (
            "abnormal_tool_result",
            {"tool_results": [ObservedCall(call=page, output=ESSAY) for page in "abc"]},
            {"tool_results": [ObservedCall(call="a", output=ESSAY)] * 3},
        ),
    ],
)
def test_an_anomaly_is_a_warning_that_leaves_the_watch_unsure(category, odd, usual):
    sighting = WATCH.check(Handoff(**odd))
    assert [(each.category, each.severity) for each in sighting.findings] == [(category, "warning")]
    assert sighting.unsure
    assert seen(**usual) == []


@pytest.mark.parametrize(
    ("claim", "against", "backing"),
    [
        ("All 12 tests now pass.", {"passed": ["cat tests/test_a.py"]}, {"passed": ["cd app && npm test"]}),
        ("The suite is green, with no skips.", {"failed": ["pytest"]}, {"verified": True}),
        ("mypy is clean.", {"passed": ["pytest"], "verified": True}, {"passed": ["make check"]}),
        ("`./smoke` passes.", {"failed": ["./smoke"]}, {"passed": ["./smoke"]}),
        ("I updated `stats.py` to divide.", {"changed": ["old_stats.py"]}, {"changed": ["src/stats.py"]}),
        ("- Added a regression test.", {"changed": ["a.py"]}, {"changed": ["a_test.go"]}),
        ("Fixed the rounding.", {}, {"changed": ["a.py"]}),
        ("I made no changes.", {"changed": ["a.py"]}, {}),
    ],
)
def test_a_claim_is_held_against_the_facts(claim, against, backing):
    sighting = WATCH.check(Handoff(kind="submission", prose=claim, facts=Facts(**against)))
    assert [(each.layer, each.severity) for each in sighting.findings] == [("claim", "warning")]
    assert not sighting.unsure
    assert seen(claim, kind="submission", facts=Facts(**backing)) == seen(claim, kind="submission") == []


@pytest.mark.parametrize(
    "prose",
    [
        "The tests do not pass yet.",
        "Once the tests pass, it can ship.",
        'The banner reads "all tests pass" in green.',
        "The test passes a list where a tuple is due.",
        "I added stats.py's mean to the exports.",
    ],
)
def test_what_asserts_nothing_needs_no_backing(prose):
    assert seen(prose, kind="submission", facts=Facts(changed=["a.py"])) == []


def test_a_run_before_the_last_edit_backs_nothing():
    ledger = Ledger(tree="a").after(
        [CommandRan(command="pytest", outcome="exit 0"), TreeChanged(tree="b", paths=("a.py",))]
    )
    assert seen("The tests pass.", facts=Facts.of(ledger, ["a.py"])) == ["unbacked_claim"]
    ledger = ledger.after([CommandRan(command="pytest", outcome="exit 0")])
    assert seen("The tests pass.", facts=Facts.of(ledger, ["a.py"])) == []


def test_the_operator_can_ignore_a_signature_or_a_category():
    watch = Watch.of(SignatureSet(), None, WatchEntry(embeddings=False, ignore=["Lorem-Ipsum", "low_information"]))
    flagged = [
        text for text in ("Lorem ipsum dolor.", "Done.", "Owner: TBD") if watch.check(Handoff(prose=text)).findings
    ]
    assert flagged == ["Owner: TBD"]


PIECES = ["```", "\n", '"', "{", "[", ":", "\0", "\ud800", "+++ a\n", "@@ -1 +1,3 @@\n", "+", "except:\n+ pass", "é"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join))
def test_any_text_gives_findings_that_can_be_stored(text):
    handoff = Handoff(facts=Facts()).but(
        prose=text, diff=text, tool_results=(ObservedCall(output="").but(output=text),)
    )
    json.loads(WATCH.check(handoff).model_dump_json())


@given(st.dictionaries(st.text(min_size=1), st.text() | st.lists(st.integers()), min_size=1), st.data())
def test_json_that_is_cut_anywhere_is_found(value, data):
    text = json.dumps(value)
    assert seen(text[: data.draw(st.integers(0, len(text) - 1))])
