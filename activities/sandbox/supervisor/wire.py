"""What the worker and the supervisor say to each other: one request and one reply on each connection.

A message is two lengths, a JSON object and a run of bytes.
"""

import json
import os
import re
import struct
from typing import Any, NamedTuple

LENGTHS = struct.Struct("!IQ")

_STAND_IN = 0x10FE00
_NOT_PORTABLE = re.compile("[\udc80-\udcff\U0010fe80-\U0010feff]")
_STANDS_IN = re.compile("[\U0010fe80-\U0010feff]")


class Message(NamedTuple):
    fields: dict[str, Any]
    body: bytes = b""

    def encode(self) -> bytes:
        header = json.dumps(self.fields).encode()
        return LENGTHS.pack(len(header), len(self.body)) + header + self.body


class RequestRefused(Exception):
    """A request that cannot be met, in a sentence that a model will read."""

    def __init__(self, sentence: str, *, missing: bool = False) -> None:
        super().__init__(sentence)
        self.missing = missing

    def reply(self) -> Message:
        return Message({"refusal": str(self), "missing": self.missing})


def portable(name: str) -> str:
    """A file name as valid Unicode, which JSON and history can hold: stray bytes become private-use characters."""
    return _NOT_PORTABLE.sub(lambda found: "".join(chr(_STAND_IN + byte) for byte in os.fsencode(found[0])), name)


def native(name: str) -> str:
    """The inverse of `portable`."""
    return os.fsdecode(os.fsencode(_STANDS_IN.sub(lambda found: chr(ord(found[0]) - _STAND_IN + 0xDC00), name)))
