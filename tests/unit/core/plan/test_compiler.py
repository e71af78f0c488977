import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.core.mission.attempts import RunResult
from argus.core.plan.attempt_state import AttemptState
from argus.core.plan.compiler import PlanError, compile_plan
from argus.core.plan.graph import FanOut, Route, Task, ancestors
from argus.core.plan.progress import PlanProgress
from argus.core.workspace import Workspace


def task(name, *needs, **options):
    return Task(**{"id": name, "goal": "Do it.", "needs": needs, **options})


@st.composite
def graphs(draw):
    names = [f"t{number}" for number in range(draw(st.integers(1, 12)))]
    tasks = [task(name, *draw(st.sets(st.sampled_from(names[:at]))) if at else ()) for at, name in enumerate(names)]
    return draw(st.permutations(tasks))


@st.composite
def routed_graphs(draw):
    """Most of these compile, and the rest are wrong in all sorts of ways."""
    names, tasks = [f"t{number}" for number in range(draw(st.integers(1, 6)))], []
    for at, name in enumerate(names):
        needs = sorted(draw(st.sets(st.sampled_from(names[:at]), max_size=2))) if at else []
        onward = st.sampled_from(["next", "next", "end", "fail", *names[at + 1 :]])
        loop = st.builds(Route, to=st.sampled_from([name, *needs]), most=st.integers(1, 3), then=onward)
        outcomes = draw(st.sampled_from([(), (), ("red", "green")]))
        routed = [*outcomes, *draw(st.sets(st.just("failure")))]
        on = {outcome: draw(st.builds(Route, to=onward) | loop) for outcome in routed}
        tasks.append(task(name, *needs, outcomes=outcomes, on=on))
    return tasks


@given(graphs())
def test_any_acyclic_plan_runs_each_task_once_after_what_it_needs(tasks):
    progress, order = PlanProgress(plan=compile_plan("", tasks)), []
    while progress.ready:
        order.append(progress.ready[-1].id)
        progress = progress.after(order[-1], "success")
    assert sorted(order) == sorted(each.id for each in tasks)
    assert all(order.index(need) < order.index(each.id) for each in tasks for need in each.needs)


@given(graphs(), st.data())
def test_any_edge_that_closes_a_cycle_is_refused(tasks, data):
    before = ancestors(compile_plan("", tasks).tasks)
    late = data.draw(st.sampled_from(tasks))
    early = data.draw(st.sampled_from([late.id, *sorted(before[late.id])]))
    by_need = [each.but(needs=(*each.needs, late.id)) if each.id == early else each for each in tasks]
    by_route = [each.but(on={"failure": Route(to=early)}) if each is late else each for each in tasks]
    for broken in (by_need, by_route):
        with pytest.raises(PlanError, match="unbounded cycle"):
            compile_plan("", broken)


@given(routed_graphs(), st.randoms(use_true_random=False))
def test_whatever_the_outcomes_a_compiled_plan_ends_and_runs_nothing_called_unreachable(tasks, random):
    try:
        plan, unreachable = compile_plan("", tasks), set()
    except PlanError as error:
        unreachable = {tasks[each.task].id for each in error.problems if "unreachable" in each.text}
        assert len(unreachable) == len(error.problems)  # noqa: PT017 - both ways are right
        plan = compile_plan("", [task("any")]).but(tasks=tuple(tasks))
    loops = sum(route.most or 0 for each in tasks for route in each.on.values())
    for _ in range(20):
        progress, runs = PlanProgress(plan=plan), 0
        while progress.remaining:
            chosen = random.choice(progress.ready)
            assert chosen.id not in unreachable
            progress, runs = progress.after(chosen.id, random.choice(list(chosen.routes))), runs + 1
            assert runs <= len(tasks) * (loops + 1)


def test_an_outcome_that_was_not_compiled_takes_no_route():
    with pytest.raises(KeyError):
        PlanProgress(plan=compile_plan("", [task("a")])).after("a", "anywhere")


def test_a_join_runs_after_either_branch_and_not_after_a_failure():
    ways = {"bug": Route(to="fix"), "docs": Route(to="write")}
    tasks = [
        task("triage", outcomes=("bug", "docs"), on=ways),
        task("fix", on={"failure": Route(to="tell")}),
        task("write"),
        task("tell"),
        task("ship", "fix", "write"),
    ]
    progress = PlanProgress(plan=compile_plan("", tasks)).after("triage", "bug")
    assert [each.id for each in progress.after("fix", "success").ready] == ["ship"]
    assert [each.id for each in progress.after("fix", "failure").remaining] == ["tell"]


@given(st.integers(0, 30), st.integers(1, 4), st.integers(0, 4), st.integers(0, 2), st.randoms(use_true_random=False))
def test_a_fan_out_keeps_its_bounds_and_the_order_of_items(size, concurrency, slack, retries, random):
    each = FanOut(over=tuple(range(size)), concurrency=concurrency, queue=concurrency + slack)
    fan = task("fan", each=each, retries=retries, outputs={"n": "integer"})
    attempt_state = AttemptState.of(fan, 1, PlanProgress(plan=compile_plan("", [fan])), "base")
    running, tries = set(), [0] * size
    while not attempt_state.finished:
        while (index := attempt_state.due) is not None:
            attempt_state = attempt_state.started(index, Workspace(name="w"))
            running.add(index)
            tries[index] += 1
            assert len(running) <= concurrency
            assert index < attempt_state.gathered + each.queue
        if attempt_state.ready_to_gather and (not running or random.random() < 0.3):
            attempt_state = attempt_state.gather(random.randint(1, len(attempt_state.ready_to_gather)), "base", ())
        else:
            running.remove(index := random.choice(sorted(running)))
            run_result = RunResult(tree="base", outputs={"n": index}, failure="No." * (random.random() < 0.1))
            attempt_state = attempt_state.ended(index, run_result)
    assert max(tries, default=0) <= retries + 1
    if attempt_state.result.failure:
        assert max(tries) == retries + 1
    else:
        assert attempt_state.result.outputs == {"n": list(range(size))}


@pytest.mark.parametrize(
    ("tasks", "complaint"),
    [
        ([], "from 1 to 200 tasks"),
        ([task(f"t{number}") for number in range(201)], "has 201"),
        ([task("a", "a")], "cycle: a -> a"),
        ([task("a", "b"), task("b", "a")], "cycle: a -> b -> a"),
        ([task("a"), task("a")], "'a' has the same id"),
        ([task("a", "ghost")], "needs 'ghost'"),
        ([task("a`\n")], "id of 1 to 64"),
        ([task("a", goal=" ")], "has no goal"),
        ([task("a", defer_checks=True), task("b")], "defers its checks"),
    ],
)
def test_a_broken_plan_is_refused_by_name(tasks, complaint):
    with pytest.raises(PlanError, match=complaint):
        compile_plan("", tasks)
