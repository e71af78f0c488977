"""What a model's name tells about it, with whatever a cloud or a gateway has added to that name."""

import re

_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d{1,2})(?!\d))?", re.IGNORECASE)
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)", re.IGNORECASE)
_GEMINI = re.compile(r"gemini-(\d)(?:\.(\d+))?", re.IGNORECASE)
_BILLIONS = re.compile(r"(?<![a-z0-9.])(\d{1,4}(?:\.\d+)?)b(?![a-z0-9])", re.IGNORECASE)
_O_SERIES = re.compile(r"(^|/)o[134](-|$)", re.IGNORECASE)


def claude_version(name: str) -> tuple[int, int]:
    """(0, 0) for any other model."""
    return _version(_CLAUDE, name)


def gpt_version(name: str) -> tuple[int, int]:
    return _version(_GPT, name)


def is_claude(name: str) -> bool:
    return "claude" in name.lower()


def is_small(name: str) -> bool:
    """Under four billion parameters. A mixture of experts, such as `30b-a3b` or `8x3b`, counts whole."""
    return 0 < max(map(float, _BILLIONS.findall(name)), default=0) < 4


def reasons_by_default(name: str) -> bool:
    return (
        claude_version(name) >= (5, 0)
        or (gpt_version(name) >= (5, 0) and "chat" not in name)
        or _version(_GEMINI, name) >= (2, 5)
        or _O_SERIES.search(name) is not None
    )


def output_limit(name: str) -> int | None:
    """The most tokens that the maker allows in one reply."""
    claude = claude_version(name)
    if claude >= (4, 6) or (gpt_version(name) >= (5, 0) and "chat" not in name):
        return 128_000
    if claude >= (3, 7):
        return 32_000 if "opus" in name and claude < (4, 5) else 64_000
    if _version(_GEMINI, name) >= (2, 5):
        return 65_536
    return 100_000 if _O_SERIES.search(name) else None


def usual_token_ratio(name: str) -> float:
    """Real tokens for each one that is estimated from bytes, until the server has reported a count."""
    return 1.6 if claude_version(name) >= (4, 7) else 1


def _version(pattern: re.Pattern[str], name: str) -> tuple[int, int]:
    match = pattern.search(name)
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)
