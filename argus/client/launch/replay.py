"""From an earlier mission and what the user wants changed, to the spec and the seed of a replay."""

from collections.abc import Mapping
from typing import NamedTuple

from argus.client.launch.spec import SpecBuilder
from argus.client.records import Records
from argus.config.limits import require_fit_for_an_intent
from argus.config.settings import Overrides
from argus.core.errors import InputError
from argus.core.mission import replay
from argus.core.mission.replay_seed import Replay, ReplaySeed
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.plan.graph import Plan, Task
from argus.core.text import sendable


class Edits(NamedTuple):
    text: str | None
    inputs: Mapping[str, str]
    flags: Overrides


def draft(
    records: Records, original: Mission, name: str, edits: Edits, builder: SpecBuilder
) -> tuple[MissionSpec, ReplaySeed]:
    require_fit_for_an_intent(edits.text, "--text")
    step = replay.find_step(original, name)
    records.snapshots(original).require(original.id)
    if (text := edits.text and sendable(edits.text)) is not None and not text.strip():
        raise InputError("--text is empty. Leave it out to keep the step's own.")
    if edits.inputs and not step.task:
        raise InputError(f"{name} is a stage, and only a playbook's task has inputs.")
    envelopes = (envelope for _, envelope in records.journal.events(original.id) if envelope.workflow == original.id)
    then = replay.state_at(step, sorted(envelopes, key=lambda envelope: envelope.seq))
    spec = builder.renewed(original, edits.flags).but(replay=Replay(mission=original.id, step=name.strip()))
    if not step.task:
        contract = spec.contract.but(intent=text or spec.contract.intent)
        return spec.but(contract=contract), replay.seed_for(then, step, text)
    task = _edited(then.planned.plan[step.task], then.planned.plan, edits._replace(text=text))
    if edits.flags.model and task.goal and (task.model or spec.runner_for(task)):
        task = task.but(model=edits.flags.model, runner="")
        spec = spec.but(named_models={**spec.named_models, task.model: spec.routes["engineer"][0]})
    plan = replay.replacing(then.planned.plan, task)
    sandbox_spec = spec.sandbox_spec.but(
        commands=tuple(dict.fromkeys(filter(None, (*spec.sandbox_spec.commands, task.run))))
    )
    replay_seed = replay.seed_for(then.but(progress=then.planned.but(plan=plan)), step)
    return spec.but(sandbox_spec=sandbox_spec, playbook=spec.playbook and plan), replay_seed


def _edited(task: Task, plan: Plan, edits: Edits) -> Task:
    task = replay.with_inputs(task, plan, {name: sendable(value) for name, value in edits.inputs.items()})
    return replay.reworded(task, edits.text) if edits.text else task
