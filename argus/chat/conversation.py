"""One chat, from its first prompt to its last. The terminal and the headless mode both drive this."""

import asyncio
import os
import shutil
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal

from filelock import FileLock, Timeout
from temporalio.client import Client, WorkflowFailureError
from temporalio.service import RPCError, RPCStatusCode

from argus.activities.runtime.observer import Observer
from argus.activities.turn.mcp import Catalogue
from argus.activities.turn.models import estimate_input_tokens, warm_up
from argus.activities.workspace import LiveWorkspace
from argus.activities.workspace.checkout import Checkout, RecordedChange, Undone
from argus.chat import attachments
from argus.chat.background import background_of
from argus.chat.setup import ChatSetup
from argus.chat.worker import ChatRuntime, hosting
from argus.config.limits import LONGEST_CHAT_PROMPT
from argus.core import names
from argus.core.budget import Slice
from argus.core.errors import InputError, WorkspaceLost
from argus.core.mission.attempts import Thread
from argus.core.mission.events import Event, SessionNoted, TurnTaken
from argus.core.models import Usage
from argus.core.session.conversation import AssistantMessage, Image
from argus.core.session.ledger import Ledger, TreeChanged
from argus.core.session.proposals import Reply
from argus.core.session.state import Directive, Session, SessionResult
from argus.core.session.transcript import Node, Transcript
from argus.core.text import clip, headline, printable, sendable
from argus.core.values import Ref, Tree, Value
from argus.core.version import versioned
from argus.store.chats import Chat
from argus.temporal.upgrade import Upgrade

_LONGEST_RECALLED = 20_000
_PLANNING = {
    True: "Planning mode is on: you can only read. Look into it, and propose a plan.",
    False: "Planning mode is off.",
}


class ChatAnswer(Value):
    status: Literal["done", "failed", "interrupted"]
    text: str = ""
    reason: str = ""
    usage: Usage = Usage()
    turns: int = 0


class Listener(Observer):
    def notice(self, text: str) -> None:
        pass


class Conversation:
    def __init__(self, setup: ChatSetup, listener: Listener, source: str) -> None:
        self.setup, self._listener, self._source = setup, listener, source
        home, self._folder = setup.home, setup.home.chats / setup.chat.id
        self._checkout = Checkout(
            self._folder, home.projects / setup.project, setup.sandbox_spec, setup.folder, os.environ, setup.confinement
        )
        self.runtime = ChatRuntime(home, self._checkout, setup.held, listener, self._on_event)
        self.catalogue, self.context_tokens = Catalogue(), 0
        self.unsettled = Usage()
        """The usage so far of the prompt that is being answered."""
        self._client: Client
        self._stop = asyncio.Event()
        self._planning: bool | None = None if source == "resume" else False
        self._asides: list[Ref] = []
        self._stale_opening = True

    @property
    def chat(self) -> Chat:
        return self.setup.chat

    def last_prompt(self) -> str:
        """Raises if the prompt was too long to be kept whole."""
        if len(self.chat.last_prompt) > _LONGEST_RECALLED:
            raise InputError(
                f"Your last prompt has over {_LONGEST_RECALLED:,} characters, so only its ends were kept. "
                "Give it again: /mission GOAL"
            )
        return self.chat.last_prompt

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self._folder / "lock", timeout=0))
            except Timeout:
                raise InputError(f"{self.chat.id} is open in another terminal.") from None
            stack.push_async_callback(self._leave)
            await to_thread(self._checkout.settle, unwatched=True)
            warming = asyncio.gather(warm_up(self.setup.route[0].provider), to_thread(self._checkout.recorder.take))
            self._client = await stack.enter_async_context(hosting(self.runtime, versioned(self.chat.id)))
            if self.chat.in_flight:
                upgrade = Upgrade(self._client, self.setup.home, self.runtime.record)
                await upgrade.chat_session(self.chat.session, versioned(self.chat.id))
            listing = asyncio.ensure_future(
                self.runtime.servers.catalogue(self.setup.sandbox_spec, self.setup.root, self.setup.extensions.servers)
            )
            stack.callback(listing.cancel)
            if await self._unless_stopped(listing):
                self.catalogue = listing.result()
            for notice in (*self.setup.notices, *self.catalogue.notices):
                self._listener.notice(notice)
            self._measure()
            yield
            await asyncio.gather(warming, return_exceptions=True)

    def background(self) -> str:
        thread = self.chat.thread
        return background_of(self.runtime.transcripts.load(thread.head).saying(thread.pending)) if thread else ""

    async def say(self, prompt: str, image_files: Sequence[Path] = ()) -> ChatAnswer:
        if len(prompt) > LONGEST_CHAT_PROMPT:
            raise InputError(f"A prompt can be {LONGEST_CHAT_PROMPT:,} characters, and this one is {len(prompt):,}.")
        prompt, images = self._clean(prompt), await to_thread(attachments.kept, self.runtime.store, image_files)
        if (planning := self.setup.mode == "planning") != self._planning:
            self.tell(_PLANNING[planning])
            self._planning = planning
        if found := self.setup.skill_called_by(prompt):
            body = found.skill.body.replace("$ARGUMENTS", "".join(prompt.split(maxsplit=1)[1:]))
            self.tell(self._clean(f"The user calls the skill {found.skill.name}, in {found.folder}:\n{body}"))
        self._update(title=self.chat.title or headline(prompt), last_prompt=clip(prompt, _LONGEST_RECALLED))
        return await self._session("chat", prompt, images)

    async def compact(self) -> ChatAnswer:
        if not self.chat.turns:
            raise InputError("There is nothing to summarise yet.")
        return await self._session("compact", "")

    async def rejoin(self) -> ChatAnswer:
        """Wait for the result of the latest session, which goes on from where a crash left it."""
        handle = self._client.get_workflow_handle(self.chat.session, result_type=SessionResult)
        outcome = asyncio.ensure_future(self._result())
        try:
            if not await self._unless_stopped(outcome):
                with suppress(RPCError):  # it has ended in the meantime
                    await handle.signal("direct", Directive(stop=True))
            return await self._settle(await outcome)
        finally:
            self._stop.clear()

    def interrupt(self) -> None:
        self._stop.set()

    def tell(self, text: str) -> None:
        """Something that the agent should know at its next turn."""
        self._update(thread=self._thread().told(self._clean(text)))

    def invalidate_opening(self) -> None:
        """The agent, the model or the notes have changed."""
        self._stale_opening = True

    async def undo(self) -> Undone | None:
        """Take back the changes of the latest prompt that made any."""
        for folder in sorted(self._checkout.changes.glob("*"), key=lambda each: -int(each.name.rpartition("-")[2])):
            changes = [RecordedChange.model_validate_json(file.read_bytes()) for file in folder.glob("[!.]*")]
            undone = await to_thread(self._checkout.recorder.undo, changes)
            shutil.rmtree(folder)
            if undone.restored:
                self.tell(f"The user undid your changes to: {clip(', '.join(undone.restored), 2_000)}")
            if undone != Undone():
                return undone
        return None

    async def shell(self, command: str, show: Callable[[str], None]) -> int | None:
        """The user's own command. The agent hears of it, and `undo` leaves it alone."""
        live, job, output, exit_code = await self._workspace(), f"user-{token_hex(4)}", "", None
        await live.start_job(job, command)
        while exit_code is None and not self._stop.is_set():
            result = await live.wait_job(token_hex(8), job, timeout_seconds=0.15)
            exit_code, output = result.exit_code, clip(output + (text := printable(result.output)), 8_000)
            show(text)
        await live.stop_job(job, job)
        self._stop.clear()
        self.tell(f"The user ran a command themselves (exit {exit_code}):\n$ {command}\n{output}")
        return exit_code

    async def _unless_stopped(self, work: "asyncio.Future[Any]") -> bool:
        """Wait for it. False if the user interrupts first, and then it goes on."""
        stopped = asyncio.ensure_future(self._stop.wait())
        try:
            await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopped.cancel()
        return work.done()

    async def _session(
        self, job: Literal["chat", "compact"], prompt: str, images: tuple[Image, ...] = ()
    ) -> ChatAnswer:
        setup, tree = self.setup, await to_thread(self._checkout.recorder.take)
        if self._stop.is_set():
            self._stop.clear()
            return ChatAnswer(status="interrupted", reason="It was stopped before it began.")
        await self._workspace()
        thread = await self._caught_up(self._thread(), tree)
        self._update(thread=thread, sessions=self.chat.sessions + 1, in_flight=True)
        session = Session(
            id=self.chat.session,
            mission=self.chat.id,
            job=job,
            sandbox_spec=setup.sandbox_spec,
            policy=setup.policy,
            route=setup.route,
            thread=thread,
            workspace=self.chat.workspace,
            tree=tree,
            opened=True,
            attended=True,
            most_turns=setup.max_turns,
            hooked=setup.extensions.events,
            source=self._source,
            prompt=prompt,
            prompt_images=images,
            confined=setup.confined,
            room=Slice(amount=setup.settings.limits, last=True),
            allowance=setup.settings.limits,
        )
        self._source = "compact" if job == "compact" else ""
        await self._client.start_workflow(
            names.SESSION,
            session,
            id=session.id,
            task_queue=versioned(self.chat.id),
            static_summary=f"Chat: {headline(prompt)}",
        )
        return await self.rejoin()

    async def _result(self) -> SessionResult | str:
        while True:
            try:
                result: SessionResult = await self._client.get_workflow_handle(
                    self.chat.session, result_type=SessionResult
                ).result()
            except WorkflowFailureError as error:
                return f"The session was ended from outside: {error.cause}."
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND:
                    return "The last prompt never reached the agent. Say it again."
                await asyncio.sleep(0.5)  # the server is being started again
            else:
                return result

    async def _settle(self, result: SessionResult | str) -> ChatAnswer:
        self.runtime.running.abandon_all()
        self.unsettled, chat, asides = Usage(), self.chat, tuple(self._asides)
        self._asides.clear()
        with suppress(WorkspaceLost):
            await self._checkout.attach(chat.workspace if isinstance(result, str) else result.workspace).interrupt()
        await to_thread(self._checkout.settle)
        if isinstance(result, str):
            self._update(in_flight=False)
            return ChatAnswer(status="failed", reason=result)
        spent = {"usage": chat.usage + result.usage, "turns": chat.turns + result.turns, "asides": chat.asides + asides}
        self._update(thread=result.thread, workspace=result.workspace, in_flight=False, **spent)
        self._measure()
        answer = ChatAnswer(status="done", usage=result.usage, turns=result.turns)
        if isinstance(result.proposal, Reply):
            return answer.but(text=result.proposal.text)
        if self._stop.is_set():
            self.tell("The user interrupted you here.")
        return answer.but(status="interrupted" if self._stop.is_set() else "failed", reason=result.reason)

    def _thread(self) -> Thread:
        if self.chat.thread:
            return self.chat.thread
        opening, self._stale_opening = self.setup.opening(self.catalogue), False
        ledger = Ledger(tree=self._checkout.recorder.take())
        return Thread(head=self.runtime.transcripts.begin(Transcript(opening=opening, messages=(), ledger=ledger)))

    async def _caught_up(self, thread: Thread, tree: Tree) -> Thread:
        """The thread with the current system prompt and tools, and with a ledger that knows of others' changes."""
        transcripts = self.runtime.transcripts
        transcript, node = await to_thread(transcripts.load, thread.head), Node(parent=thread.head)
        if self._stale_opening and (opening := self.setup.opening(self.catalogue)) != transcript.opening:
            # A signed block may be valid only under the prompt that it was made for.
            unsigned = (
                each.but(native=None) if isinstance(each, AssistantMessage) else each for each in transcript.messages
            )
            node = node.but(checkpoint=transcript.but(opening=opening, messages=tuple(unsigned)))
        if transcript.ledger.tree != tree:
            paths = await self._checkout.snapshots.changed_paths(transcript.ledger.tree, tree)
            known = (sendable(path) for path in paths if path in transcript.ledger.files)
            node = node.but(facts=(TreeChanged(tree=tree, paths=tuple(known)),))
        self._stale_opening = False
        return thread.but(head=await to_thread(transcripts.extend, node)) if node.checkpoint or node.facts else thread

    async def _workspace(self) -> LiveWorkspace:
        try:
            return await self._checkout.open(self.chat.workspace, "")
        except WorkspaceLost:
            self._update(workspace=self.chat.workspace.next_epoch())
            return await self._checkout.open(self.chat.workspace, "")

    async def _leave(self) -> None:
        """A session that is in flight keeps its commands, so that it can attach to them again."""
        if not self.chat.in_flight:
            await self._checkout.close(self.chat.workspace)
            self._update(workspace=self.chat.workspace.next_epoch())
            shutil.rmtree(self._folder / "sandbox", ignore_errors=True)
        if not self.chat.sessions:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SessionNoted):
            self._listener.notice(event.text)
        elif isinstance(event, TurnTaken):
            self.unsettled += event.usage
            if event.aside:
                self._asides.append(event.head)
            elif event.fault:
                self._listener.notice(f"{event.model}: {event.fault.message}")
            else:
                self.context_tokens = event.usage.tokens

    def _measure(self) -> None:
        if thread := self.chat.thread:
            transcript = self.runtime.transcripts.load(thread.head).saying(thread.pending)
            self.context_tokens = estimate_input_tokens(transcript.prompt(ledger=False))

    def _clean(self, text: str) -> str:
        return self.setup.held.redactor(self.chat.id)(sendable(text))

    def _update(self, **changes: Any) -> None:
        self.setup.chat = self.chat.but(updated_at=datetime.now(UTC), **changes)
        if self.chat.sessions:
            self.setup.chats.save(self.chat)
