"""Images that a model is to see."""

import re

from argus.core.errors import InputError
from argus.core.session.conversation import Image
from argus.store.content import Store

LARGEST_BYTES = 3_750_000
"""Anthropic takes 5 MB of base64, which is the lowest limit."""
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.DOTALL
)


def media_type(content: bytes) -> str | None:
    """Only the kinds that every provider takes."""
    return f"image/{found.lastgroup}" if (found := _SIGNATURE.match(content)) else None


def keep(store: Store, content: bytes, name: str) -> Image:
    if not (kind := media_type(content)):
        raise InputError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
    if len(content) > LARGEST_BYTES:
        raise InputError(f"{name} is over {LARGEST_BYTES / 1e6:g} MB, which is the limit for an image. Scale it down.")
    return Image(media_type=kind, ref=store.put(content))
