"""A tool of an MCP server."""

import json
from typing import Any, ClassVar

from argus.activities.turn.tools.tool import Outcome, Tool, Use
from argus.core.authority.allow_rules import CallPart
from argus.core.authority.effects import Action
from argus.core.authority.permissions import Access
from argus.core.extensions import RemoteTool
from argus.core.session.proposals import Proposal, RequestCall
from argus.core.session.transcript import Opening


class RemoteCall(Tool):
    access: ClassVar[Access] = "command"
    alias: str
    remote: RemoteTool
    arguments: dict[str, Any]

    @property
    def subject(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False, sort_keys=True)

    @property
    def parts(self) -> tuple[CallPart, ...]:
        return (CallPart(self.alias.lower()),)

    def access_in(self, opening: Opening) -> Access:
        return "read" if self.remote.read_only else "command"

    def request(self, opening: Opening) -> Proposal | None:
        if self.remote.read_only or opening.in_place:
            return None
        return RequestCall(action=Action(effect=self.alias, argv=(self.remote.server, self.remote.name, self.subject)))

    async def run(self, use: Use) -> Outcome:
        server = use.transcript.opening.extensions.server(self.remote.server)
        result = await use.runtime.servers.call(
            use.id, use.turn_context.location, server, self.remote.name, self.arguments
        )
        return Outcome(
            output=result.detail.encode(errors="replace"), failed=result.outcome != "success", images=result.images
        )
