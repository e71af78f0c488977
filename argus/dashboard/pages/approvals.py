"""All that waits for the operator."""

from fastapi import APIRouter, Response

from argus.client.inbox import OpenWait
from argus.client.views import patches
from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import Argus

_SHORT_DIFF_FILES, _SHORT_DIFF_LINES = 5, 80

router = APIRouter()


@router.get("/approvals")
def approvals(frame: Frame, argus: Argus) -> Response:
    waits = argus.inbox.waits()
    return frame(
        "approvals",
        waits=waits,
        folders=[each.repo for each in waits],
        diffs=short_diffs(argus, waits),
        approved=[each for each in argus.signatures.candidates(decided=True) if each.state in ("private", "shared")],
        project_names={each.id: each.name for each in frame.projects},
    )


def short_diffs(argus: Argus, waits: list[OpenWait]) -> dict[str, tuple[patches.FileDiff, ...]]:
    """By wait, the patches that fit on their cards. A longer one is a link away."""
    return {
        wait.id: patches.files(patches.content(argus.records, patch.ref)).items
        for wait in waits
        if (patch := wait.patch)
        and patch.file_count <= _SHORT_DIFF_FILES
        and patch.added_lines + patch.removed_lines <= _SHORT_DIFF_LINES
    }
