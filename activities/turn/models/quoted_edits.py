"""Edits as a small model writes them: it quotes lines of its brief, with the indentation lost, and gives new ones."""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent, indent
from typing import NamedTuple

from argus.activities.turn.models import fences
from argus.activities.turn.models.fences import Arguments
from argus.core.session.conversation import AssistantMessage, Prompt, ToolMessage, UserMessage

OMITTED = '"""..."""'
"""Stands for the docstring of a function in the brief."""
_TITLE = re.compile(r"((?:[\w.-]+/)*[\w-]+\.[A-Za-z]\w{0,7})(, the function \S+)?")


class Shown(NamedTuple):
    path: str
    text: str
    is_whole: bool


def shown_in(prompt: Prompt) -> list[Shown]:
    """The files and functions that the brief gives under their paths, with the edits that were made to them since."""
    briefs = (each.text for each in prompt.messages if isinstance(each, UserMessage) and each.pinned)
    blocks = (block for text in briefs for block in fences.blocks(text))
    titled = ((_TITLE.fullmatch(block.before.rpartition("\n")[2]), block.body) for block in blocks)
    shown = [Shown(title[1], body, not title[2]) for title, body in titled if title]
    for path, old, new in _edits_made(prompt):
        shown = [each._replace(text=each.text.replace(old, new)) if each.path == path else each for each in shown]
    return shown


def is_quote(text: str, shown: Iterable[Shown]) -> bool:
    return any(_places(text, shown))


def edit(old: str, new: str, shown: Iterable[Shown]) -> Arguments | None:
    """The arguments for edit_file, if `old` is whole lines of what was shown, in one place only."""
    places = list(_places(old, shown))
    if len(places) != 1 or not new.strip():
        return None
    ((each, start, end),) = places
    lines = each.text.splitlines()
    margin = lines[start].removesuffix(lines[start].lstrip())
    # The neighbours set the lines apart from like ones in the rest of the file.
    before, after = ([it for it in near if OMITTED not in it] for near in (lines[:start][-1:], lines[end:][:1]))
    return {
        "path": each.path,
        "old": "\n".join([*before, *lines[start:end], *after]),
        "new": "\n".join([*before, indent(dedent(new).strip("\n"), margin), *after]),
    }


def _places(quoted: str, shown: Iterable[Shown]) -> Iterator[tuple[Shown, int, int]]:
    """Where these lines stand, at any indentation."""
    wanted = [line.strip() for line in quoted.strip().splitlines()]
    for each in shown if wanted else ():
        bare = [line.strip() for line in each.text.splitlines()]
        yield from ((each, at, at + len(wanted)) for at in range(len(bare)) if bare[at : at + len(wanted)] == wanted)


def _edits_made(prompt: Prompt) -> Iterator[tuple[str, str, str]]:
    results = (result for each in prompt.messages if isinstance(each, ToolMessage) for result in each.results)
    done = {result.call_id for result in results if not result.failed}
    for call in (call for each in prompt.messages if isinstance(each, AssistantMessage) for call in each.calls):
        match call.name, call.arguments:
            case "edit_file", {"path": str(path), "old": str(old), "new": str(new)} if call.id in done:
                yield path, old, new
