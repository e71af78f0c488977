"""Turning bytes into text."""

import webencodings


def decode(content: bytes, *, errors: str = "replace") -> str:
    """UTF-8, or what a byte order mark says. CRLF reads as LF."""
    return webencodings.decode(content, "utf-8", errors)[0].replace("\r\n", "\n")
