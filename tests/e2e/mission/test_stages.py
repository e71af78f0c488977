"""From an intent to a branch, or to an honest failure."""

import pytest

from argus import InputError
from support.home import IS_FIXED, IS_INTACT, PYTEST, eventually
from support.model import BREAK, FIX, SUBMIT, bash, edit, plan, read, write
from support.repo import FIXED

AT_ONCE = {"max_revisions": 0}


def verdict(word, reason="Because."):
    return {"verdict": word, "reason": reason}


def test_a_fix_is_delivered_as_exactly_the_verified_tree(argus, repo, model):
    scripted = model(read("stats.py"), FIX, SUBMIT)
    done = argus.run(repo, scripted, verify=[PYTEST], review="always")
    assert done.status == "verified"
    assert repo.git("show", f"{done.branch}:stats.py").decode() == FIXED
    assert repo.git("rev-parse", f"{done.branch}^{{tree}}", done.branch).decode().split() == [done.tree, done.commit]
    assert [each.closing for each in scripted.requests if not each.step] == [
        "propose_contract",
        "propose_plan",
        "submit",
        "give_verdict",
    ]
    assert done.usage.input_tokens == sum(len(each.raw) // 4 for each in scripted.requests)
    assert done.usage.cost_usd is None
    assert [(check.base.outcome, check.now.outcome) for check in done.checks] == [("fail", "pass")]


def test_one_task_needs_no_planner_until_it_fails_and_what_was_found_reaches_the_engineer(argus, repo, model):
    leads = {"files": ["stats.py", "missing.py"], "findings": ["The divisor is off by one."]}
    small = {"objective": "Mend mean.", "one_task": True, "leads": leads}
    verdicts = [{"verdict": each, "reason": "I have read it."} for each in ("reject", "accept")]
    scripted = model(FIX, SUBMIT, FIX, write("a", "1"), SUBMIT, propose_contract=[small], give_verdict=verdicts)
    assert argus.run(repo, scripted).status == "verified"
    roles = [each.closing for each in scripted.requests]
    assert roles[:6] == ["propose_contract", "submit", "submit", "give_verdict", "decide", "propose_plan"]
    brief = scripted.seen_by("submit")[0].text
    assert all(
        each in brief for each in ("Found: The divisor is off by one.", "len(xs) + 1", "stats.py: mean (line 5)")
    )


def test_uncommitted_work_is_its_own_commit_and_the_checkout_is_untouched(argus, repo, model):
    repo.put("notes.txt", "mine\n")
    repo.put("scratch/data", "ignored\n")
    before = repo.git("status", "--porcelain", "--ignored"), repo.git("rev-parse", "HEAD")
    scripted = model(bash("git reset -q --hard; git clean -qfdx"), FIX, SUBMIT)
    done = argus.run(repo, scripted)
    assert (repo.git("status", "--porcelain", "--ignored"), repo.git("rev-parse", "HEAD")) == before
    assert repo.git("diff", "--name-only", "HEAD", f"{done.branch}~").split() == [b"notes.txt"]
    assert repo.git("diff", "--name-only", f"{done.branch}~", done.branch).split() == [b"stats.py"]
    assert any("review of the diff" in line.text for line in argus.log(done.id) if line.kind == "review.routed")
    assert len(scripted.seen_by("give_verdict")) == 1


def test_a_plan_goes_back_until_it_compiles_and_then_runs_in_order_with_a_commit_each(argus, repo, model):
    tasks = plan({"id": "last", "needs": ["middle"]}, {"id": "middle", "needs": ["first"]}, {"id": "first"})
    steps = write("a", "1"), SUBMIT, bash("cat a > b"), SUBMIT, FIX, SUBMIT
    cyclic = plan({"id": "a", "needs": ["b"]}, {"id": "b", "needs": ["a"]})
    scripted = model(*steps, propose_plan=[cyclic, tasks])
    done = argus.run(repo, scripted)
    assert "in an unbounded cycle" in scripted.seen_by("propose_plan")[1].text
    assert (done.status, done.accepted_tasks) == ("verified", ("first", "middle", "last"))
    assert repo.git("log", "--format=%s", f"HEAD..{done.branch}").decode().splitlines() == [
        "Do last",
        "Do middle",
        "Do first",
    ]
    assert repo.git("show", f"{done.branch}:b") == b"1"


def test_a_planner_that_never_compiles_ends_the_mission_by_name(argus, repo, model):
    done = argus.run(repo, model(FIX, SUBMIT, propose_plan=plan({"id": "a", "needs": ["ghost"]})))
    assert done.status == "failed"
    assert "'ghost', which is not a task" in done.reason


def test_a_regression_that_is_not_mended_is_rolled_back_and_told_to_the_next_plan(argus, repo, model):
    scripted = model(
        write("leftover", "x"),
        BREAK,
        *[SUBMIT] * 3,
        FIX,
        SUBMIT,
        decide={"decision": "persist", "reason": "Mind total.", "retry_if": "Pigs fly."},
    )
    done = argus.run(repo, scripted, verify=[PYTEST])
    assert done.status == "verified"
    assert b"leftover" not in repo.git("ls-tree", done.branch)
    (route,) = done.rejected_routes
    assert ("test_total" in route.reason, route.retry_if) == (True, "Pigs fly.")
    assert all(
        word in scripted.seen_by("propose_plan")[1].text for word in ("test_total", "* 1.5", "Mind total.", "Pigs fly.")
    )


def test_work_is_revised_in_the_same_workspace_and_conversation_and_then_gets_a_reviewer(argus, repo, model):
    scripted = model(bash("seq 200 > auth.py"), SUBMIT, FIX, SUBMIT)
    done = argus.run(repo, scripted)
    assert (done.status, done.rejected_routes) == ("verified", ())
    assert b"auth.py" in repo.git("ls-tree", done.branch)
    assert all(
        words in scripted.seen_by("submit")[2].text
        for words in ("[step 0]", "Your work was sent back", "does not pass")
    )
    (routed,) = (line.text for line in argus.log(done.id) if line.kind == "review.routed")
    assert all(why in routed for why in ("sent back", "the diff is large", "sensitive paths: auth.py"))
    assert len(scripted.seen_by("give_verdict")) == 1


def test_attempts_and_revisions_are_bounded_and_failure_leaves_no_branch(argus, repo, model):
    scripted = model(SUBMIT)
    done = argus.run(repo, scripted, max_attempts=2)
    assert (done.status, done.branch, len(done.rejected_routes)) == ("failed", None, 2)
    assert len(scripted.seen_by("submit")) == 2 * 3
    assert not repo.git("for-each-ref", "refs/heads/argus")


def test_the_reviewer_can_send_back_and_veto_but_never_sees_the_transcript(argus, repo, model):
    steps = bash("echo private-musing-$((40+2))"), FIX, SUBMIT, write("more", "x"), SUBMIT
    scripted = model(*steps, give_verdict=[verdict("revise", "Add more."), verdict("REJECT", "Too much.")])
    done = argus.run(repo, scripted, review="always", max_attempts=1)
    assert (done.status, done.rejected_routes[0].reason) == ("failed", "The Reviewer: Too much.")
    assert "Add more." in scripted.seen_by("submit")[3].text
    assert "+    return total(xs) / len(xs)" in scripted.seen_by("give_verdict")[0].text
    assert not any("private-musing" in each.text for each in scripted.seen_by("give_verdict"))


def test_the_other_roles_change_neither_the_work_nor_the_users_checks(argus, repo, model):
    vandal = bash("rm stats.py; touch stray")
    scripted = model(
        FIX,
        SUBMIT,
        propose_contract={"objective": "Relax.", "checks": ["true"]},
        propose_plan=[vandal, plan({"id": "a"})],
        give_verdict=[vandal, edit("x", "a", "b"), verdict("accept")],
    )
    done = argus.run(repo, scripted, review="always")
    assert repo.git("diff", "--name-only", "HEAD", done.branch).split() == [b"stats.py"]
    assert [check.name for check in done.checks] == [IS_FIXED, IS_INTACT, "true"]
    assert "There is no tool 'edit_file'" in scripted.seen_by("give_verdict")[2].results[-1]


def test_checks_that_were_green_give_reviewed_and_a_proving_test_gives_verified(argus, repo, model):
    repo.commit({"stats.py": FIXED})
    assert argus.run(repo, model(write("NOTES.md", "x"), SUBMIT), verify=[PYTEST]).status == "reviewed"
    feature = bash("printf '\\n\\ndef top(xs):\\n    return max(xs)\\n' >> stats.py")
    proof = write("tests/test_top.py", "import stats\n\n\ndef test_top():\n    assert stats.top([1, 5]) == 5\n")
    scripted = model(feature, proof, SUBMIT)
    done = argus.run(repo, scripted, verify=[PYTEST])
    assert (done.status, "test_top" in done.reason) == ("verified", True)
    assert "fail on the base and pass now" in scripted.seen_by("give_verdict")[0].text


def test_a_pivot_changes_the_objective_and_may_undo_whole_tasks(argus, repo, model):
    pivot = {"decision": "pivot", "reason": "Wrong way.", "objective": "Go east.", "undo_tasks": 1}
    plans = [plan({"id": "a"}, {"id": "b"}), plan({"id": "c"})]
    scripted = model(write("from-a", "x"), SUBMIT, BREAK, SUBMIT, FIX, SUBMIT, propose_plan=plans, decide=pivot)
    done = argus.run(repo, scripted, terms=AT_ONCE)
    assert (done.status, done.objective, done.intent) == ("verified", "Go east.", "Make mean() return the mean.")
    assert b"from-a" not in repo.git("ls-tree", done.branch)


def test_quick_checks_judge_mid_plan_and_deferred_ones_wait(argus, repo, model):
    tasks = plan({"id": "rip", "defer_checks": True}, {"id": "mend", "needs": ["rip"]}, {"id": "fix"})
    steps = bash("mv stats.py away"), SUBMIT, bash("mv away stats.py; touch x"), SUBMIT, FIX, SUBMIT
    done = argus.run(repo, model(*steps, propose_plan=tasks), terms={"verify": IS_FIXED, "quick": "test -f stats.py"})
    ran = [line.text.split(":")[0] for line in argus.log(done.id) if line.kind == "work.inspected"]
    assert (done.status, ran) == ("verified", ["Now, test -f stats.py", "Now, test -f stats.py", f"Now, {IS_FIXED}"])


def test_a_failed_mission_still_offers_its_accepted_tasks(argus, repo, model):
    done = argus.run(
        repo,
        model(write("good", "x"), SUBMIT, BREAK, SUBMIT, propose_plan=plan({"id": "a"}, {"id": "b"})),
        max_attempts=1,
    )
    with pytest.raises(InputError, match="--partial"):
        argus.apply(done.id)
    assert "a (not verified)" in argus.cli("apply", done.id, "--partial").stdout
    assert repo.git("status", "--porcelain") == b"?? good\n"
    assert "--partial` puts the accepted tasks" in argus.report(done.id)


def test_with_no_check_the_managers_counts_only_with_a_reviewer(argus, repo, model):
    repo.git("rm", "-rq", "tests")
    proposals = [{"objective": "Fix it.", "checks": [command]} for command in ("no-such-program", IS_FIXED)]
    scripted = model(FIX, SUBMIT, propose_contract=proposals)
    done = argus.run(repo, scripted, verify=[])
    assert (done.status, [check.name for check in done.checks]) == ("verified", [IS_FIXED])
    assert "That was not accepted" in scripted.seen_by("propose_contract")[1].text
    assert "A model chose the check" in scripted.seen_by("give_verdict")[0].text


def test_a_held_out_check_decides_and_no_role_sees_it(argus, repo, model, tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/secret_probe.sh").write_text("echo whisper-91; grep -q median stats.py\n")
    terms = {"held_out": [{"run": "sh secret_probe.sh", "files": "hidden"}]}
    scripted = model(bash("grep -r whisper . /tmp; ls -R"), FIX, SUBMIT, bash("echo '# median' >> stats.py"), SUBMIT)
    done = argus.run(repo, scripted, terms=terms)
    assert done.status == "verified"
    assert "A held-out check does not pass" in scripted.seen_by("submit")[3].text
    assert scripted.seen_by("give_verdict")
    assert not [each for each in scripted.requests if "secret_probe" in each.text or "whisper-91" in each.text]


def test_a_program_that_only_a_held_out_check_names_is_in_no_sandbox(argus, repo, model, tmp_path):
    (script := tmp_path / "hidden.sh").write_text("#!/bin/sh\n")
    script.chmod(0o755)
    done = argus.run(repo, model(), terms={"held_out": str(script)})
    assert (done.refused, "hidden.sh" in done.reason) == (True, True)


def test_a_reviewer_that_gives_no_verdict_does_not_cost_the_work(argus, repo, model):
    (wait,) = argus.run(repo, model(FIX, SUBMIT, give_verdict=verdict("approve")), review="always").waits
    assert (wait.kind, "The work awaits its verdict" in wait.question) == ("provider", True)
    argus.resume(wait.mission, model="openai-chat:wiser", base_url=model().url)
    assert argus.settled(wait.mission).status == "verified"


def test_a_mode_that_asks_about_commands_asks_about_the_managers_checks(argus, repo, model):
    repo.git("rm", "-rq", "tests")
    scripted = model(propose_contract={"objective": "Fix it.", "checks": ["touch marker"]})
    held = argus.run(repo, scripted, verify=[], permission_mode="locked")
    assert (held.waits[0].question.endswith("touch marker"), held.checks) == (True, ())
    argus.cancel(held.id)


def test_setup_services_env_and_carry_reach_the_sandbox(argus, repo, model, monkeypatch):
    monkeypatch.setenv("REGION", "north-7")
    repo.commit({".gitignore": ".env*\nscratch/\n"})
    repo.put(".env.test", "carried\n")
    repo.put(".env", "left-behind\n")
    terms = {
        "setup": "mkdir scratch && echo built > scratch/out",
        "services": "echo serving > /tmp/service; sleep 600",
        "env": "REGION",
        "carry": ".env.test",
    }
    scripted = model(bash("cat scratch/out /tmp/service .env*; echo $REGION"), FIX, SUBMIT)
    done = argus.run(repo, scripted, terms=terms)
    assert scripted.result_of(0).split() == ["built", "serving", "carried", "north-7", "[exit", "0]"]
    assert b".env.test" not in repo.git("ls-tree", done.branch)


def test_keep_improving_delivers_the_best_snapshot_and_not_the_last(argus, repo, model):
    repo.commit({"score": "10\n"})
    metric = {"kind": "metric", "run": "cat score", "better": "lower", "margin": 1, "keep_improving": True}
    steps = [each for score in (7, 3, 5) for each in (write("score", f"{score}\n"), SUBMIT)]
    done = argus.run(repo, model(*steps), terms={"verify": [metric], "max_revisions": 0}, max_attempts=1)
    assert done.status == "verified"
    assert repo.git("show", f"{done.branch}:score") == b"3\n"


@pytest.mark.slow
def test_keep_improving_ends_with_the_budget_and_not_in_a_wait(argus, repo, model):
    repo.commit({"score": "1000\n"})
    metric = {"kind": "metric", "run": "cat score", "better": "lower", "margin": 1, "keep_improving": True}
    scripted = model(bash("echo $(($(cat score) - 5)) > score"), SUBMIT)
    done = argus.run(repo, scripted, terms={"verify": [metric]}, max_tokens=45_000)
    assert (done.status, done.usage.input_tokens + done.usage.output_tokens <= 45_000) == ("verified", True)
    assert int(repo.git("show", f"{done.branch}:score")) == 1000 - 5 * len(done.accepted_tasks) <= 990


@pytest.mark.slow
def test_cancelling_a_mission_that_keeps_improving_delivers_its_best(argus, repo, model):
    repo.commit({"score": "10\n"})
    metric = {"kind": "metric", "run": "cat score", "better": "lower", "keep_improving": True}
    mission = argus.launch(repo, model(write("score", "7\n"), SUBMIT, bash("sleep 500")), terms={"verify": [metric]})
    eventually(lambda: "sleep" in argus.mission(mission).activity)
    done = argus.cancel(mission)
    assert (done.status, repo.git("show", f"{done.branch}:score")) == ("verified", b"7\n")
