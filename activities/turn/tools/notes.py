"""Tools that only keep an agent's own thoughts: for the moment, for the task, and for later chats."""

from asyncio import to_thread
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import AliasChoices, Field

from argus.activities.turn.tools.tool import Outcome, Refusal, Tool, Use
from argus.core.authority.permissions import Access
from argus.core.errors import InputError
from argus.core.session.proposals import Delegate, Proposal, Words
from argus.core.session.transcript import Opening
from argus.core.text import headline
from argus.core.values import AnyCase, Value
from argus.store.notes import Notes

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


class Item(Value):
    step: Words = Field(validation_alias=AliasChoices("step", "content"))
    status: Annotated[Literal["pending", "in_progress", "completed"], AnyCase] = "pending"


def _listed(items: tuple[Item, ...]) -> Outcome:
    checklist = "\n".join(f"{_MARKS[item.status]} {headline(item.step, 300)}" for item in items)
    return Outcome(checklist or "The list is empty.", checklist=checklist)


class Todo(Tool):
    """Replace your list of steps for the work in hand. The user sees it."""

    tool_name: ClassVar[str] = "todo"
    known_as: ClassVar[tuple[str, ...]] = ("TodoWrite",)
    todos: tuple[Item, ...] = Field(max_length=50)

    @property
    def subject(self) -> str:
        return ""

    async def run(self, use: Use) -> Outcome:
        return _listed(self.todos)


class UpdatePlan(Tool):
    """Replace your plan for the work in hand. The user sees it."""

    tool_name: ClassVar[str] = "update_plan"
    known_as: ClassVar[tuple[str, ...]] = ("TodoWrite",)
    explanation: str = Field("", description="Why it has changed.")
    plan: tuple[Item, ...] = Field(max_length=50)

    async def run(self, use: Use) -> Outcome:
        if sum(item.status == "in_progress" for item in self.plan) > 1:
            raise Refusal("At most one step can be in progress.")
        return _listed(self.plan)


class Think(Tool):
    """Think something through before you act. It changes nothing, and finds out nothing."""

    tool_name: ClassVar[str] = "think"
    thought: str

    async def run(self, use: Use) -> Outcome:
        return Outcome("Noted.")


class Memory(Tool):
    """Keep a short note for all later chats in this project, or drop one. For lasting facts and the user's wishes."""

    tool_name: ClassVar[str] = "memory"
    access: ClassVar[Access] = "edit"
    note: Words
    forget: bool = Field(False, description="Drop the one note that holds this text.")

    async def run(self, use: Use) -> Outcome:
        if not (file := use.transcript.opening.extensions.memory):
            raise Refusal("Only a chat keeps notes. Propose a lesson when you submit.")
        notes = Notes(Path(file))
        try:
            await to_thread(notes.forget if self.forget else notes.add, use.redact(self.note))
        except InputError as error:
            raise Refusal(str(error)) from None
        return Outcome("Dropped." if self.forget else "Kept.")


class Subtask(Tool):
    """Give a self-contained job to a sub-agent with your tools and a fresh context, and get its answer back."""

    tool_name: ClassVar[str] = "task"
    known_as: ClassVar[tuple[str, ...]] = ("Task", "Agent")
    prompt: Words = Field(description="All that it needs to know, and what to report. It sees nothing else.")

    def request(self, opening: Opening) -> Proposal:
        return Delegate(prompt=self.prompt)

    async def run(self, use: Use) -> Outcome:
        raise AssertionError("the session's own loop runs a sub-agent")
