"""When an issue's body was edited. Gitea's API does not say, but the menu on the issue's page does.

That page takes no token, so it can be read only where the repository is public.
"""

import html
import re
from typing import Any

from argus.core.pull_request.forge import IssueEvent
from argus.forges.api import Api
from argus.forges.gitea import wire

_ENTRY = re.compile(r'<strong>([^<]*)</strong>.*?datetime="([^"]+)"', re.DOTALL)
_NOT_SERVED = range(200, 500)


def body_edits(api: Api, page: str, issue: Any, author_writes: bool) -> list[IssueEvent] | None:
    """None if the page cannot be read."""
    menu = api.find(f"{page}/content-history/list", f"read the history of {page}", _NOT_SERVED, comment_id=0)
    entries = [_ENTRY.search(entry["name"]) for entry in menu["results"] or ()] if menu else [None]
    if not all(entries):
        return None
    edits = []
    for entry in filter(None, reversed(entries[:-1])):  # the last is the text as it was first written
        name = html.unescape(entry[1])
        # A server may show full names there, and a stranger can take a maintainer's login as theirs.
        actor = name if author_writes or name == wire.author(issue) else ""
        edits.append(IssueEvent(kind="edited", actor=actor, at=html.unescape(entry[2])))
    return edits
