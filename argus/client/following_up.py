"""A follow-up's charter: it goes on from an earlier mission's work, and is held to that mission's base and checks."""

from argus.client.records import Records
from argus.config.contract_file import ContractFile
from argus.config.terms import CheckEntry
from argus.core.charter import Charter
from argus.core.contract import Contract
from argus.core.errors import InputError
from argus.core.mission import Mission
from argus.core.narration import dead_ends
from argus.core.predecessor import Predecessor
from argus.core.text import clip
from argus.store.heirlooms import Heirlooms

_MOST_INTENTS = 10
_MOST_DEAD_ENDS = 10


def finished(records: Records, name: str) -> Mission:
    """The mission to follow up."""
    if records.home.bucket:
        raise InputError("A fleet's missions cannot be followed up. Apply its work, and start a new one.")
    earlier = records.entry(name).mission
    if not earlier.ending:
        raise InputError(
            f"Mission {earlier.id} has not ended. Guide it with `argus steer`, or `argus cancel {earlier.id}` first."
        )
    if not earlier.base:
        raise InputError(f"Mission {earlier.id} never took its base, so there is nothing to go on from.")
    Heirlooms(records.home).require(earlier.id)
    return earlier


def with_earlier_terms(written: ContractFile, earlier: Mission) -> ContractFile:
    """The earlier mission's terms stand wherever the user gives none. Leases and effects are not among them."""
    contract, site = earlier.contract, earlier.charter.site
    terms = {
        "intent": contract.intent,
        # Only so that no others are chosen. `followed_up` puts the checks themselves in their place.
        "verify": tuple(
            CheckEntry(run=check.run) for check in contract.visible.checks if check.run and check.author != "manager"
        ),
        "must_pass": () if written.verify else contract.must_pass,
        "may_change": earlier.charter.contract.may_change,
        "constraints": contract.constraints,
        "env": tuple(site.env),
        "image": site.image,
        **{name: getattr(site, name) for name in ("setup", "services", "network", "carry")},
    }
    terms = {key: value for key, value in terms.items() if value or (key == "setup" and not site.infers_setup)}
    return written.model_copy(update={key: terms[key] for key in terms.keys() - written.model_fields_set})


def followed_up(charter: Charter, earlier: Mission, written: ContractFile, *, old_tests_given: bool) -> Charter:
    """`written` is what the user gave for this mission alone."""
    contract = _held_to(charter.contract, earlier.contract, written)
    contract = contract if old_tests_given else contract.but(old_tests=earlier.contract.old_tests)
    before = earlier.charter.site
    site = charter.site.but(untrusted=tuple(sorted({*charter.site.untrusted, *before.untrusted})))
    return charter.but(contract=contract, site=site, predecessor=_predecessor(earlier))


def _held_to(contract: Contract, earlier: Contract, written: ContractFile) -> Contract:
    """What the operator released on request was released for one diff, so a follow-up asks again."""
    asked_for = tuple(glob for glob in earlier.released if glob not in contract.may_change)
    contract = contract.but(provisional=asked_for)
    if not written.verify and earlier.visible.checks:
        contract = contract.but(
            checks=(*earlier.visible.checks, *(check for check in contract.checks if check.held_out)),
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
    before, work = earlier.charter.predecessor, earlier.work
    tree = work.tree if work else earlier.first_tree
    intents = (*(before.intents if before else ()), clip(earlier.contract.intent, 8_000))
    return Predecessor(
        mission=earlier.id,
        base=earlier.captured,
        tree=tree,
        delivered=tree if earlier.delivery else earlier.unchanged_tree,
        commit=earlier.delivery.commit if earlier.delivery else before.commit if before else "",
        intents=tuple(dict.fromkeys(intents))[-_MOST_INTENTS:],
        status=earlier.status,
        reason=clip(earlier.ending.reason, 4_000),
        account=earlier.account,
        dead_ends=(*(before.dead_ends if before else ()), *dead_ends(earlier))[-_MOST_DEAD_ENDS:],
    )
