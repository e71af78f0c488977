"""What a conversation has established, for the mission that it starts."""

import re

from argus.core.session.conversation import AssistantMessage, Message, ToolMessage
from argus.core.session.transcript import Transcript
from argus.core.text import clip

_LONGEST_MESSAGE = 8_000
_LONGEST = 24_000
_LEDGER_ENTRIES = 15
_SUMMARY = re.compile(r"^<notes>\n(.*?)\n</notes>$", re.DOTALL | re.MULTILINE)


def background_of(transcript: Transcript) -> str:
    """What was said, read and run. The output of tools is left out, since the mission has the same files."""
    said = "\n\n".join(clip(text, _LONGEST_MESSAGE) for text in map(_said, transcript.messages) if text)
    parts = [clip(said, _LONGEST), transcript.checklist, transcript.ledger.view(_LEDGER_ENTRIES)]
    return "\n\n".join(filter(None, parts))


def _said(message: Message) -> str:
    if isinstance(message, ToolMessage) or not message.text.strip():
        return ""
    if isinstance(message, AssistantMessage):
        return f"Agent: {message.text}"
    if message.typed:
        return f"User: {message.text}"
    return f"Summary of the earlier turns: {found[1]}" if (found := _SUMMARY.search(message.text)) else ""
