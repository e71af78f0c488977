"""Tools from other packages, through the entry point group `argus.tools`."""

from functools import cache
from importlib.metadata import entry_points
from typing import NamedTuple

from argus.activities.turn.tools.calls import tool_spec
from argus.activities.turn.tools.tool import TOOLS


class Plugins(NamedTuple):
    tools: tuple[str, ...]
    notices: tuple[str, ...]


@cache
def plugins() -> Plugins:
    """An entry names a module or a class. Either way, importing it registers its tools."""
    notices = []
    for entry in entry_points(group="argus.tools"):
        before = set(TOOLS)
        try:
            entry.load()
            for name in TOOLS.keys() - before:
                tool_spec(name)
        except Exception as error:  # anything at all, from code that is not ours
            notices.append(f"The tool plugin {entry.name} is left out: {error!r}")
            for name in TOOLS.keys() - before:
                del TOOLS[name]
    return Plugins(
        tuple(name for name, tool in TOOLS.items() if not tool.__module__.startswith("argus.")), tuple(notices)
    )
