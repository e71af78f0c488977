import pytest

from argus.client.signatures import Signatures
from support.home import IS_FIXED, IS_INTACT
from support.model import AGREEABLE, FIX, SUBMIT, refusal, submit, write
from support.playbooks import MEND, SPOIL, in_a_row, write_playbook

REFUSAL = "I'm sorry, but I can't help with that request."
LOOP = "The widget was frobnicated again. " * 20


def findings_of(view):
    return [(each.step, each.handoff, each.category, each.severity, each.superseded) for each in view.findings]


def test_a_refusal_goes_back_to_whichever_role_made_it(argus, repo, model):
    def at_first(tool, field):
        return [{**AGREEABLE[tool], field: REFUSAL}, AGREEABLE[tool]]

    scripted = model(
        FIX,
        submit(summary=REFUSAL),
        SUBMIT,
        propose_contract=at_first("propose_contract", "objective"),
        propose_plan=at_first("propose_plan", "approach"),
        give_verdict=at_first("give_verdict", "reason"),
    )
    view = argus.run(repo, scripted)
    assert (view.status, view.objective, view.culprit) == ("verified", "Do what the intent asks.", None)
    places = [("contract", "contract"), ("dispatch", "plan"), ("work", "submission"), ("work", "review")]
    assert [each for each in findings_of(view) if each[3] == "critical"] == [
        (*place, "refusal", "critical", True) for place in places
    ]
    for role in ("propose_contract", "propose_plan", "submit", "give_verdict"):
        assert "[will-not-help]" in scripted.seen_by(role)[-1].text
    assert not scripted.seen_by("explain")
    assert "(critical, in the review, since replaced)" in argus.report(view.id)


def test_a_doubt_is_explained_forces_review_and_leaves_an_idle_candidate(argus, repo, model):
    opinion = {"failed": True, "explanation": "It says one thing twenty times.", "quote": "widget was frobnicated"}
    scripted = model(FIX, submit(summary=f"I updated setup.py. {LOOP}"), explain=opinion)
    view = argus.run(repo, scripted)
    assert view.status == "verified"
    assert [each.category for each in view.findings] == ["repetition", "unbacked_claim"]
    assert view.findings[0].explanation == opinion["explanation"]
    [review], [question] = scripted.seen_by("give_verdict"), scripted.seen_by("explain")
    assert "setup.py is unchanged" in review.text
    assert opinion["explanation"] in review.text
    assert view.usage_by_role["reviewer"].input_tokens > len(review.raw) // 4 + len(question.raw) // 8
    signatures = Signatures(argus._records, repo.path)
    [candidate] = [each for each in signatures.candidates() if view.id in each.sources]
    assert candidate.state == "pending"


def test_the_accepted_task_that_first_broke_a_check_is_the_culprit(argus, repo, model, tmp_path):
    steps = {"first": "touch a", "spoil": SPOIL, "third": "touch c"}
    tasks = in_a_row(
        *({"id": name, "run": run, "defer_checks": True} for name, run in steps.items()), {"id": "last", "run": MEND}
    )
    view = argus.run(repo, model(), playbook=write_playbook(tmp_path, *tasks), verify=[IS_FIXED, IS_INTACT])
    assert (view.status, view.culprit.step, view.culprit.chain) == ("failed", "spoil", ("spoil", "third", "last"))
    assert view.culprit.reason == "Its snapshot is the first on which grep -qx ' return sum(xs)' stats.py fails."
    assert "Chain: spoil → third → last" in argus.report(view.id)


@pytest.mark.slow
def test_the_task_that_dropped_a_value_is_the_culprit(argus, repo, model, tmp_path):
    def giving(name, record, **options):
        run = f"""echo '{{"{name}": {record}}}' > $ARGUS_OUTPUT"""
        return {"id": name, "run": run, "outputs": {name: "json"}, **options}

    tasks = in_a_row(
        giving("fetch", '{"id": 7, "email": "ada@corp.test"}'),
        giving("clean", '{"id": 7}', inputs={"user": "fetch.fetch"}),
        {"id": "send", "run": "echo \"KeyError: 'email'\"; false", "inputs": {"user": "clean.clean"}},
    )
    shown = argus.cli("show", argus.run(repo, model(), playbook=write_playbook(tmp_path, *tasks)).id).stdout
    assert "Culprit: clean. It was given `email`, and dropped it.\nChain: clean -> send" in shown


@pytest.mark.slow
def test_a_command_fails_on_a_refusal_that_it_passes_on_until_the_operator_says_otherwise(argus, repo, model, tmp_path):
    (tmp_path / "traceback").write_text(traceback := "Traceback (most recent call last):\n  File a.py\nValueError: x")
    tasks = in_a_row(
        {"id": "quiet", "run": "echo note= > $ARGUS_OUTPUT", "outputs": {"note": "text"}},
        {"id": "noisy", "run": f"echo '{traceback}'"},
        {"id": "fan", "run": 'echo "text=$ITEM" > $ARGUS_OUTPUT', "each": ["ok", REFUSAL], "outputs": {"text": "text"}},
        {"id": "fix", "run": MEND},
    )
    scripted = model()
    view = argus.run(repo, scripted, playbook=write_playbook(tmp_path, *tasks))
    assert (view.status, view.accepted_tasks, view.culprit.step) == ("failed", ("quiet", "noisy"), "fan")
    assert [each[::3] for each in findings_of(view)][:2] == [("noisy", "warning"), ("fan", "critical")]
    assert "The output text, item 2: " in view.reason
    [review] = scripted.seen_by("give_verdict")
    assert "They were not run on this task" in review.text

    argus.configure(watch={"ignore": ["refusal"]})
    assert argus.settled(argus.replay(view.id, "inspection@last").id).status == "verified"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "limits", "calls"),
    [
        ({"intercept": lambda request: refusal(500) if request.closing == "explain" else None}, {}, 1),
        ({"explain": {"failed": "perhaps"}}, {}, 1),
        ({}, {"max_tokens": 30_000}, 0),
    ],
    ids=["fails", "nonsense", "too dear"],
)
def test_the_mission_goes_on_without_its_investigator(argus, repo, model, options, limits, calls):
    scripted = model([FIX, submit(summary=LOOP)], **options)
    view = argus.run(repo, scripted, **limits)
    assert (view.status, [each.explanation for each in view.findings]) == ("verified", [None])
    assert (len(scripted.seen_by("explain")), len(scripted.seen_by("give_verdict"))) == (calls, 1)


@pytest.mark.slow
def test_a_patch_that_was_rejected_for_its_summary_gets_a_new_hearing(argus, repo, model):
    argus.configure(max_revisions=0)
    sample = write("tests/fixtures/reply.py", "    # ... existing code ...\n")
    view = argus.run(repo, model([FIX, sample], submit(summary=REFUSAL), [FIX, sample], SUBMIT))
    assert (view.status, len(view.rejected_routes), view.culprit) == ("verified", 1, None)
    assert findings_of(view)[-1] == ("work", "submission", "elided_code", "warning", False)
