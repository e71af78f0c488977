"""From a snapshot to evidence: which trees are judged, in which workspaces, and what is suspect about the work."""

from argus.activities.mission.inspection.inspector import Inspector
from argus.verifiers.integrity.description import describe_protection

__all__ = ["Inspector", "describe_protection"]
