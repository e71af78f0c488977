"""Which of a mission's work `apply` takes, and from where its patch starts."""

from contextlib import suppress
from pathlib import Path

from argus.client import repository
from argus.client.records import Records
from argus.client.views.comparison import patch_between
from argus.core.errors import InputError
from argus.core.mission.attempts import Changeset
from argus.core.mission.state import Mission


def chosen(mission: Mission, *, partial: bool, draft: bool) -> Changeset:
    name = f"Mission {mission.id} ({mission.status})"
    if partial and draft:
        raise InputError("Give --draft or --partial, and not both.")
    if mission.status == "answered":
        raise InputError(f"{name} changed nothing. `argus show {mission.id}` has its answer.")
    if draft and mission.draft:
        return mission.draft.work
    if mission.furthest and (mission.result or partial):
        return mission.furthest.work
    ways = {"--draft for its best attempt": mission.draft, "--partial for its accepted tasks": mission.accepted}
    if offered := " or ".join(way for way, there in ways.items() if there):
        lacks = "draft" if draft else "accepted work" if partial else "verified result"
        raise InputError(f"{name} has no {lacks}. Add {offered}.")
    later = "" if mission.ending else " It has a draft only once it has ended."
    raise InputError(f"{name} has no accepted work to apply.{later} See `argus report {mission.id}`.")


def exact_patch(records: Records, mission: Mission, work: Changeset) -> bytes:
    """The store holds no secret, so a patch that quotes one is made again from the snapshots."""
    if work.whole.masked:
        return patch_between(records, [mission], mission.captured.tree, work.tree)
    return records.store.get(work.whole.ref)


def apply(records: Records, mission: Mission, root: Path, work: Changeset) -> bool:
    """The user may have taken the work that a follow-up began from, and then needs only what it added."""
    patch, earlier = exact_patch(records, mission, work), mission.spec.predecessor
    starts = dict.fromkeys((earlier.tree, earlier.delivered) if earlier else ())
    try:
        return bool(patch) and repository.apply(root, patch)
    except InputError:
        for start in starts:
            with suppress(InputError):
                added = patch_between(records, [mission], start, work.tree)
                return bool(added) and repository.apply(root, added)
        raise


def repository_of(mission: Mission, here: Path | None) -> Path:
    root = Path(mission.spec.sandbox_spec.repo)
    if here not in (None, root):
        raise InputError(
            f"Mission {mission.id} worked on {root}, and this is {here}. Nothing was changed. Run the command "
            f"there, or take the patch from `argus diff {mission.id}`."
        )
    return root
