"""Each campaign's latest state, in a file, so that it can be read with the server down. It decides nothing."""

from pathlib import Path

from pydantic import ValidationError

from argus.core.campaign.changes import CampaignChanges
from argus.core.campaign.state import Campaign
from argus.core.errors import InputError
from argus.system.files import write_whole


class CampaignRecords:
    def __init__(self, store_folder: Path) -> None:
        self._folder = store_folder / "v1" / "campaigns"

    def ids(self) -> list[str]:
        return sorted(file.stem for file in self._folder.glob("[!.]*.json"))

    def get(self, campaign: str) -> Campaign | None:
        """A damaged record reads as None, until its campaign writes the next."""
        try:
            return Campaign.model_validate_json(self._file(campaign).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def all(self) -> list[Campaign]:
        """The newest first."""
        return sorted(filter(None, map(self.get, self.ids())), key=lambda each: each.created_at, reverse=True)

    def put(self, campaign: Campaign) -> None:
        """A delayed retry does not overwrite a newer record."""
        known = self.get(campaign.id)
        if not known or known.revision < campaign.revision:
            write_whole(self._file(campaign.id), campaign.model_dump_json().encode())

    def change(self, changes: CampaignChanges) -> None:
        known = self.get(changes.campaign.id)
        if not known or known.revision < changes.since:
            raise InputError("The record is not the one that these changes lead on from.")
        self.put(changes.applied_to(known))

    def erase(self, campaign: str) -> None:
        self._file(campaign).unlink(missing_ok=True)

    def _file(self, campaign: str) -> Path:
        return self._folder / f"{campaign}.json"
