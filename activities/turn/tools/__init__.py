"""The tools that roles call. Each is a class whose docstring and fields are what the model reads."""

from argus.activities.turn.tools import files, notes, patch, recall, search, shell, web  # noqa: F401 - each registers its tools
from argus.activities.turn.tools.calls import parse, tool_spec
from argus.activities.turn.tools.plugins import plugins
from argus.activities.turn.tools.tool import TOOLS, Outcome, Refusal, Tool, Use

__all__ = ["TOOLS", "Outcome", "Refusal", "Tool", "Use", "parse", "plugins", "tool_spec"]
