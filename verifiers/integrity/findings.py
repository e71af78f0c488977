"""How suspect work is put into words."""

from argus.core.mission.evidence import Finding

_ASK = "if the work truly needs this, call request_amendment for the file and submit again"


def tampering(category: str, path: str, what: str) -> Finding:
    """For what no honest change does without the operator's leave."""
    return Finding(category=category, severity="critical", message=f"{path}: {what}. Undo that; {_ASK}.")


def is_about(finding: Finding, path: str) -> bool:
    return finding.message.startswith(f"{path}: ")


def doubt(category: str, path: str, what: str) -> Finding:
    return Finding(category=category, severity="warning", message=f"{path}: {what}. Check that the work calls for it.")
