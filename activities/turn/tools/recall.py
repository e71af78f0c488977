"""Tools that work on the session itself: its cut output, its skills and its inquiry."""

from asyncio import to_thread
from typing import ClassVar

from pydantic import Field

from argus.activities.turn.tools.files import page
from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use
from argus.core.session.conversation import ToolMessage
from argus.core.session.inquiry import Hypothesis, Inquiry, Unknown
from argus.core.session.transcript import Node
from argus.core.text import printable


class ReadOutput(Tool):
    """Page through a text that was cut or dropped: a tool's result by its call id, or an attachment by its name."""

    tool_name: ClassVar[str] = "read_output"
    id: str
    offset: int = Field(1, ge=0, description="The first line to show.")

    async def run(self, use: Use) -> Outcome:
        text = printable(await to_thread(self._whole, use))
        # Wrapped, since nothing else could show the far end of a long line.
        lines = (line[at : at + 2_000] for line in text.split("\n") for at in range(0, len(line) or 1, 2_000))
        return Outcome(page("\n".join(lines).encode(), self.offset or 1, 2_000, use.output_chars))

    def _whole(self, use: Use) -> bytes:
        """Only what this session was shown can be named here. The store also holds the output of held-out checks."""
        attachments, sources = use.transcript.opening.attachments, use.transcript.sources
        if self.id in attachments:
            return use.store.get(attachments[self.id])
        if self.id not in sources:
            raise Refusal(f"No output has the id {self.id[:80]!r}. Attachments: {', '.join(attachments) or 'none'}.")
        node = use.store.load(sources[self.id], Node)
        if self.id in node.outputs:
            return use.store.get(node.outputs[self.id])
        results = (
            result for message in node.messages if isinstance(message, ToolMessage) for result in message.results
        )
        return next(result.text for result in results if result.call_id == self.id).encode()


class LoadSkill(Tool):
    """Load one of the skills that you were told of."""

    tool_name: ClassVar[str] = "load_skill"
    name: str

    async def run(self, use: Use) -> Outcome:
        learned = use.transcript.opening.skills
        written = {each.name: each for each in use.transcript.opening.extensions.skills}
        if self.name not in learned | written:
            raise Refusal(f"There is no such skill. There are: {', '.join(learned | written)}.")
        body = await to_thread(use.store.text, written[self.name].body) if self.name in written else learned[self.name]
        return Outcome("Loaded.", pin=f"The skill {self.name}:\n{use.redact(body)}")


class UpdateInquiry(Tool):
    """Replace your hypotheses and open unknowns with what the evidence now supports."""

    tool_name: ClassVar[str] = "update_inquiry"
    hypotheses: tuple[Hypothesis, ...] = Field(min_length=1, max_length=12)
    unknowns: tuple[Unknown, ...] = Field((), max_length=12)

    @property
    def subject(self) -> str:
        return self.hypotheses[0].claim

    async def run(self, use: Use) -> Outcome:
        if bare := [each.claim for each in self.hypotheses if each.status != "open" and not each.evidence.strip()]:
            raise Refusal(f"Say what you observed that settles: {'; '.join(bare)}")
        return Outcome("Recorded.", inquiry=Inquiry(hypotheses=self.hypotheses, unknowns=self.unknowns))
