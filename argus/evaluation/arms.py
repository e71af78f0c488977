"""The arms of a comparison. Each is the same mission with some of its parts switched off."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, assert_never, get_args

from argus.core.errors import InputError
from argus.core.mission.spec import Ablation, MissionSpec
from argus.core.plan.compiler import compile_plan
from argus.core.plan.graph import Task
from argus.core.text import headline

Arm: TypeAlias = Literal["direct", "argus", "no-review", "no-ledger", "no-knowledge"]

ARMS: tuple[Arm, ...] = get_args(Arm)

_ALONE = Task(id="work", goal="Do what the user's intent asks.", retries=0)


def named(written: Iterable[str]) -> list[Arm]:
    """In their usual order. With none named, the direct agent and Argus."""
    names = {each.strip().lower().replace("_", "-") for word in written for each in word.split(",")} - {""}
    if unknown := sorted(names - {*ARMS, "all"}):
        raise InputError(f"There is no arm {headline(unknown[0])!r}. The arms are: {', '.join(ARMS)}, or all.")
    return [arm for arm in ARMS if arm in names or "all" in names] or ["direct", "argus"]


def spec_for_arm(spec: MissionSpec, arm: Arm, project: str) -> MissionSpec:
    """`project` is the arm's own. An arm without knowledge leaves each mission in a project that no other joins."""
    policy = spec.policy.but(notify=None)
    shared, alone = spec.but(project=project, policy=policy), spec.but(project=f"{project}-{spec.id}")
    unreviewed = spec.contract.but(old_tests="strict")  # only a Reviewer can let an old test change
    match arm:
        case "argus":
            return shared
        case "no-review":
            return shared.but(ablation=Ablation(no_reviewer=True), contract=unreviewed)
        case "no-ledger":
            return shared.but(policy=policy.but(context=policy.context.but(ledger=False)))
        case "no-knowledge":
            return alone.but(policy=policy)
        case "direct":
            return alone.but(
                contract=unreviewed,
                ablation=Ablation(no_manager=True, no_reviewer=True),
                policy=policy.but(max_revisions=0, context=policy.context.but(ledger=False)),
                playbook=compile_plan("Do the task.", [_ALONE], 1),
                watch=spec.watch.but(investigate=False),
            )
        case _:
            assert_never(arm)
