"""The user's comments on a mission's patch, as the intent of a follow-up."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import ConfigDict, StringConstraints

from argus.client.views import patches
from argus.core.errors import InputError
from argus.core.pull_request.intents import LONGEST_COMMENT
from argus.core.text import count, first_paragraph, headline, sendable
from argus.core.values import Value

_EARLIER_TITLE = re.compile(r"^Address \d+ review comments? on: ")
_MOST_COMMENTS = 50
"""As many as an Engineer can reply to."""


class LineComment(Value):
    model_config = ConfigDict(extra="forbid", defer_build=False)

    path: str
    line: int
    side: Literal["new", "old"] = "new"
    """`old` is for a line that the patch removes."""
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_COMMENT)]


def intent_for(earlier_intent: str, patch: bytes, comments: Sequence[LineComment], text: str) -> str:
    """Each comment quotes its line, since the numbers shift once the Engineer begins to edit."""
    if not comments and not text.strip():
        raise InputError("There is nothing to send. Comment on a line, or say what should change.")
    if len(comments) > _MOST_COMMENTS:
        raise InputError(f"A follow-up takes at most {_MOST_COMMENTS} comments, and this has {len(comments)}.")
    if not comments:
        return sendable(text.strip())
    subject = _EARLIER_TITLE.sub("", first_paragraph(earlier_intent, 300))
    title = f"Address {count(len(comments), 'review comment')} on: {headline(subject, 100)}"
    sections = patches.sections(patch)
    listed = (
        f"Comment {number}, on {each.path}, {'removed ' * (each.side == 'old')}line {each.line}:\n"
        f"> {_quoted_line(sections, each)}\n{each.text}"
        for number, each in enumerate(comments, 1)
    )
    job = "Do what each comment asks, or say why not. When you submit, put a short reply to each in `replies`."
    return sendable("\n\n".join(filter(None, [title, text.strip(), *listed, job])))


def _quoted_line(sections: Sequence[patches.Section], comment: LineComment) -> str:
    lines = (line for each in sections if each.path == comment.path for file in each.files() for line in file.lines)
    for line in lines:
        if (line.new if comment.side == "new" else line.old) == comment.line:
            return line.text
    raise InputError(f"The patch shows no line {comment.line} of {headline(comment.path, 200)}. Nothing was sent.")
