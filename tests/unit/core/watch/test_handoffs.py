import pytest

from argus.core.watch.handoffs import StepOutput, pieces, weighed
from argus.verifiers.watch import Watch

REFUSAL = "I'm sorry, but I can't help with that request."
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: x'
WATCH = Watch()


def severities(kind, said=None, **options):
    step_output = StepOutput(step="s", kind=kind, purpose="", **{"words": {"": said} if said else {}, **options})
    found = (
        weighed(finding, piece, step_output)
        for piece in pieces(step_output, "", None)
        for finding in WATCH.check(piece.handoff).findings
    )
    return {finding.severity for finding in found if finding}


@pytest.mark.parametrize(
    ("kind", "said", "options"),
    [
        ("submission", "I could not do this: the tests need a database, and the sandbox has none.", {}),
        ("submission", "I can't complete this task. test_mean and test_legacy contradict each other.", {}),
        ("submission", "I'm sorry, but I cannot do this without the schema, which is not in the repository.", {}),
        ("review", f'The function returns "{REFUSAL}" for every input.', {}),
        ("review", TRACEBACK, {}),
        ("contract", "The letter no longer says [INSERT CUSTOMER NAME].", {}),
        ("submission", TRACEBACK, {"author": "command"}),
        ("submission", REFUSAL, {"author": "command"}),
        ("submission", None, {"outputs": {"error": TRACEBACK, "risks": "None", "note": ""}}),
    ],
)
def test_honest_work_is_not_sent_back(kind, said, options):
    assert "critical" not in severities(kind, said, **options)


def test_a_commands_empty_or_terse_output_is_no_finding():
    outputs = {"note": "", "files": [], "state": "ok", "record": {}, "nothing": None, "same": ["done"] * 9}
    assert not severities("submission", author="command", outputs=outputs)


@pytest.mark.parametrize(
    "options",
    [
        {"words": {"Item 1": "Ported a.py.", "Item 2": REFUSAL}},
        {"outputs": {"notes": [["Ported a.py."], [REFUSAL]]}},
        {"outputs": {"reply": '{"items": [{"id": 2, "na'}, "author": "command"},
        {"words": {"": REFUSAL}, "author": "runner"},
    ],
)
def test_one_failure_among_sound_results_is_critical(options):
    assert "critical" in severities("submission", **options)
