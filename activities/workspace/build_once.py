"""Building a folder once, with no lock, since a worker may be frozen while it holds one.

Whoever needs a thing builds it in a draft folder of its own and then tries to make the link. The first link wins.
"""

import os
import tempfile
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from pathlib import Path


async def once(link: Path, build: Callable[[Path], Awaitable[None]], discard: Callable[[Path], None]) -> None:
    """Make sure that `link` leads to a finished folder."""
    if await to_thread(link.is_symlink):
        return
    draft = await to_thread(_draft_for, link)
    try:
        await build(draft)
        await to_thread(link.symlink_to, draft.name)
    except Exception:
        # Losing is no failure, and the winner may well have cleared this draft away in mid-build.
        if not await to_thread(link.is_symlink):
            raise
    finally:
        await to_thread(_discard_losers, link, draft, discard)


def _draft_for(link: Path) -> Path:
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=link.parent, prefix=f"{link.name}~"))


def _discard_losers(link: Path, own_draft: Path, discard: Callable[[Path], None]) -> None:
    winner = os.readlink(link) if link.is_symlink() else None
    for draft in link.parent.glob(f"{link.name}~*") if winner else [own_draft]:
        if draft.name != winner:
            discard(draft)
