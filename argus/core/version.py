"""Which workflow code this is. No build replays a history that another version wrote."""

import re

WORKFLOW_VERSION = 6
"""Raised by any release that changes the workflows, or a rule in `core` that they import."""


def versioned(queue: str) -> str:
    """The task queue that this version's workers poll in place of `queue`."""
    return f"{queue}.v{WORKFLOW_VERSION}"


def version_of(queue: str) -> int:
    """The version of a run, from its task queue. The first version's had no suffix."""
    return int(suffix[1]) if (suffix := re.search(r"\.v(\d+)$", queue)) else 1
