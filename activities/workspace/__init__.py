"""A mission's private copies of the user's repository: making them, working in them, and delivering the result.

Every operation is safe to run twice, even from two workers at once.
"""

from argus.activities.workspace.errors import FileProblem, SetupFailed
from argus.activities.workspace.live import Listing, LiveWorkspace
from argus.activities.workspace.snapshots import Snapshots
from argus.activities.workspace.workspaces import Workspaces

__all__ = ["FileProblem", "Listing", "LiveWorkspace", "SetupFailed", "Snapshots", "Workspaces"]
