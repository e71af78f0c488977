"""What turns a snapshot into evidence. These names are all that a plugin needs."""

from argus.verifiers.options import Options
from argus.verifiers.protocol import CannotRun, Case, Ran, Reading, Shell, Status, Subject, Verifier
from argus.verifiers.registry import verifier_for

__all__ = ["CannotRun", "Case", "Options", "Ran", "Reading", "Shell", "Status", "Subject", "Verifier", "verifier_for"]
