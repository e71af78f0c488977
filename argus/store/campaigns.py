"""Each campaign's latest state, in the store, so that it can be read with the server down. It decides nothing."""

from pydantic import ValidationError

from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.store.content import Store

_FOLDER = "v1/campaigns/"


class CampaignRecords:
    def __init__(self, store: Store) -> None:
        self._medium = store.medium

    def ids(self) -> list[str]:
        return [
            key[len(_FOLDER) :].removesuffix(".json") for key in self._medium.keys(_FOLDER) if key.endswith(".json")
        ]

    def get(self, campaign: str) -> Campaign | None:
        """A damaged record reads as None, until its campaign writes the next."""
        try:
            return Campaign.model_validate_json(self._medium.read(_key(campaign)) or b"")
        except ValidationError:
            return None

    def all(self) -> list[Campaign]:
        """The newest first."""
        return sorted(filter(None, map(self.get, self.ids())), key=lambda each: each.created_at, reverse=True)

    def put(self, campaign: Campaign) -> None:
        """A delayed retry does not overwrite a newer record."""
        known = self.get(campaign.id)
        if not known or known.revision < campaign.revision:
            self._medium.replace(_key(campaign.id), campaign.model_dump_json().encode())

    def change(self, changes: CampaignChanges) -> None:
        known = self.get(changes.campaign.id)
        if not known or known.revision < changes.since:
            raise InputError("The record is not the one that these changes lead on from.")
        self.put(changes.applied_to(known))

    def erase(self, campaign: str) -> None:
        self._medium.delete(_key(campaign))


def _key(campaign: str) -> str:
    return f"{_FOLDER}{campaign}.json"
