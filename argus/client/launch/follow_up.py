"""A follow-up's spec: it goes on from an earlier mission's work, and is held to that mission's base and checks."""

from argus.client.records import Records
from argus.config.contract_file import ContractFile
from argus.core.errors import InputError
from argus.core.mission.contract import Contract
from argus.core.mission.narration import dead_ends
from argus.core.mission.predecessor import Predecessor
from argus.core.mission.spec import MissionSpec
from argus.core.mission.state import Mission
from argus.core.text import clip

_MOST_INTENTS = 10
_MOST_DEAD_ENDS = 10


def finished(records: Records, name: str) -> Mission:
    """The mission to follow up."""
    earlier = records.entry(name).mission
    if not earlier.ending:
        raise InputError(
            f"Mission {earlier.id} has not ended. Guide it with `argus steer`, or `argus cancel {earlier.id}` first."
        )
    if not earlier.base:
        raise InputError(f"Mission {earlier.id} never took its base, so there is nothing to go on from.")
    records.snapshots(earlier).require(earlier.id)
    return earlier


def with_earlier_terms(written: ContractFile, earlier: Mission) -> ContractFile:
    """The earlier mission's terms stand wherever the user gives none. Leases and effects are not among them."""
    contract, sandbox_spec = earlier.contract, earlier.spec.sandbox_spec
    terms = {
        "intent": contract.intent,
        "must_pass": () if written.verify else contract.must_pass,
        "may_change": earlier.spec.contract.may_change,
        "constraints": contract.constraints,
        "env": tuple(sandbox_spec.env),
        "image": sandbox_spec.image,
        **{name: getattr(sandbox_spec, name) for name in ("setup", "services", "network", "carry")},
    }
    terms = {key: value for key, value in terms.items() if value or (key == "setup" and not sandbox_spec.infers_setup)}
    terms |= {} if contract.standards else {"standards": False}
    return written.model_copy(update={key: terms[key] for key in terms.keys() - written.model_fields_set})


def followed_up(spec: MissionSpec, earlier: Mission, written: ContractFile, *, old_tests_given: bool) -> MissionSpec:
    """`written` is what the user gave for this mission alone."""
    contract = _held_to(spec.contract, earlier.contract, written)
    contract = contract if old_tests_given else contract.but(old_tests=earlier.contract.old_tests)
    before = earlier.spec.sandbox_spec
    sandbox_spec = spec.sandbox_spec.but(untrusted=tuple(sorted({*spec.sandbox_spec.untrusted, *before.untrusted})))
    return spec.but(contract=contract, sandbox_spec=sandbox_spec, predecessor=_predecessor(earlier))


def _held_to(contract: Contract, earlier: Contract, written: ContractFile) -> Contract:
    """Carry the earlier contract over. Files that were released on request for its diff are asked about again."""
    asked_for = tuple(glob for glob in earlier.released if glob not in contract.may_change)
    contract = contract.but(provisional=asked_for)
    if not written.verify and earlier.visible.goal_checks:
        contract = contract.but(
            quick=contract.quick or earlier.quick,
            added_must_pass=() if written.must_pass else earlier.added_must_pass,
        )
    if not any(check.held_out for check in contract.checks):
        taken = {check.name for check in contract.all_checks}
        hidden = (check for check in earlier.checks if check.held_out and check.name not in taken)
        contract = contract.but(checks=(*contract.checks, *hidden))
    return contract


def _predecessor(earlier: Mission) -> Predecessor:
    assert earlier.ending
    before, work = earlier.spec.predecessor, earlier.work
    tree = work.tree if work else earlier.first_tree
    intents = (*(before.intents if before else ()), earlier.contract.short_intent)
    return Predecessor(
        mission=earlier.id,
        base=earlier.captured,
        tree=tree,
        delivered=tree if earlier.delivery else earlier.unchanged_tree,
        commit=earlier.delivery.commit if earlier.delivery else before.commit if before else "",
        intents=tuple(dict.fromkeys(intents))[-_MOST_INTENTS:],
        status=earlier.ending.status,
        reason=clip(earlier.ending.reason, 4_000),
        account=earlier.account,
        dead_ends=(*(before.dead_ends if before else ()), *dead_ends(earlier))[-_MOST_DEAD_ENDS:],
    )
