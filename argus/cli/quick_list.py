"""`argus list`, without the argument parser or the models. People and shell prompts run it all day."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from argus.cli.clients import client
from argus.cli.output import as_json
from argus.cli.text import columns
from argus.config.fleet import located
from argus.store import listing
from argus.system.files import write_whole
from argus.system.home import Home

_FLAGS = re.compile(r"(?: (?P<json>--json)| --limit[ =](?P<limit>[1-9][0-9]{0,8}))*")


def run(flags: Sequence[str]) -> bool:
    """False if it takes the whole command: for other flags, a fleet, or a journal that must be rebuilt."""
    given, home = _FLAGS.fullmatch("".join(f" {each}" for each in flags)), located()
    if not given or home.bucket or (found := listing.read(home.journal, int(given["limit"] or -1))) is None:
        return False
    print(_views(home, found) if given["json"] else columns.missions(found.lines))
    return True


def _views(home: Home, found: listing.Listing) -> str:
    """Loading the models takes most of a second. So the answer is kept, if only an event can change it."""
    installed_at = Path(__file__).stat().st_mtime_ns
    heading = f"{installed_at} {found.last_event} {len(found.lines)}\n"
    with suppress(OSError):
        if (kept := home.last_listing.read_text()).startswith(heading):
            return kept.removeprefix(heading)
    views = client().missions(limit=len(found.lines))
    text = as_json(views)
    depends_on_the_time = any(each.status == "running" or any(one.expires_at for one in each.leases) for each in views)
    with suppress(OSError):
        if not depends_on_the_time:
            write_whole(home.last_listing, f"{heading}{text}".encode())
    return text
