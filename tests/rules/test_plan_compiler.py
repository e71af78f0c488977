import pytest
from hypothesis import given
from hypothesis import strategies as st

from argus.core.plan import PlanError, Task, compile_plan


def task(name, *needs, **options):
    return Task(**{"id": name, "goal": "Do it.", "needs": needs, **options})


@st.composite
def graphs(draw):
    names = [f"t{number}" for number in range(draw(st.integers(1, 12)))]
    tasks = [task(name, *draw(st.sets(st.sampled_from(names[:at]))) if at else ()) for at, name in enumerate(names)]
    return draw(st.permutations(tasks))


@given(graphs())
def test_any_acyclic_plan_runs_each_task_once_after_what_it_needs(tasks):
    order = [each.id for each in compile_plan("", tasks).tasks]
    assert sorted(order) == sorted(each.id for each in tasks)
    assert all(order.index(need) < order.index(each.id) for each in tasks for need in each.needs)


@pytest.mark.parametrize(
    ("tasks", "complaint"),
    [
        ([], "from 1 to 50 tasks"),
        ([task(f"t{number}") for number in range(51)], "has 51"),
        ([task("a", "a")], "cycle: a -> a"),
        ([task("a", "b"), task("b", "a")], "cycle: a -> b -> a"),
        ([task("a"), task("a")], "'a' is used 2 times"),
        ([task("a", "ghost")], "needs 'ghost'"),
        ([task("a`\n")], "must be 1 to 64"),
        ([task("a", goal=" ")], "has no goal"),
        ([task("a", defer_checks=True), task("b")], "no task needs it"),
    ],
)
def test_a_broken_plan_is_refused_by_name(tasks, complaint):
    with pytest.raises(PlanError, match=complaint):
        compile_plan("", tasks)
