"""The clients that the pages and the API read from, and the parameters that they share."""

from typing import Annotated, TypeAlias

from fastapi import Depends, Query, Request

from argus.client import Client
from argus.client.campaigns import Campaigns
from argus.client.inbox import Inbox
from argus.client.signatures import Signatures
from argus.client.views.details import MissionDetails
from argus.client.views.overview import Overview, QuietRecords
from argus.dashboard import notices
from argus.system.home import Home


class Sources:
    """Reading goes through `records`, which starts nothing. Only a change may start the server and a worker."""

    def __init__(self, home: Home) -> None:
        self.records = QuietRecords(home)
        self.overview = Overview(self.records)
        self.client = Client(home.path, on_notice=notices.tell)
        self.inbox = Inbox(self.records, self.client)
        self.campaigns = Campaigns(home.path, on_notice=notices.tell)

    @property
    def signatures(self) -> Signatures:
        """Anew each time, so that it sees the configuration as it is now."""
        return Signatures(self.records)


async def _sources(request: Request) -> Sources:
    sources: Sources = request.app.state.sources
    return sources


Argus: TypeAlias = Annotated[Sources, Depends(_sources)]


def _details(argus: Argus, mission: str) -> MissionDetails:
    return MissionDetails(argus.records, mission)


OneMission: TypeAlias = Annotated[MissionDetails, Depends(_details)]
PageNumber: TypeAlias = Annotated[int, Query(ge=1)]
AnyPage: TypeAlias = Annotated[int | None, Query(ge=1)]
Words: TypeAlias = Annotated[str, Query(max_length=200, description="Words to search for, in any letter case.")]
