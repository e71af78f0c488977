"""The findings that the integrity checks report."""

from argus.core.mission.evidence import Finding

_ASK = "if the work truly needs this, call request_amendment for the file and submit again"


def tampering(category: str, path: str, what: str) -> Finding:
    """A critical finding, for a change that needs the operator's permission."""
    return Finding(category=category, severity="critical", message=f"{path}: {what}. Undo that; {_ASK}.")


def is_about(finding: Finding, path: str) -> bool:
    return finding.message.startswith(f"{path}: ")


def suspicion(category: str, path: str, what: str) -> Finding:
    return Finding(category=category, severity="warning", message=f"{path}: {what}. Check that the work calls for it.")


def voiding(category: str, path: str, what: str) -> Finding:
    """For what makes a pass prove nothing. It may still be honest, so the Reviewer decides, and the result says so."""
    message = f"{path}: {what}, so a pass does not show that it works."
    return Finding(category=category, severity="warning", message=message, voids_proof=True)
