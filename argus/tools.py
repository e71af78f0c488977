"""The public interface for tool plugins."""

from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use

__all__ = ["Outcome", "Refusal", "Tool", "Use"]
