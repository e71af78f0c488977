"""The terminal's main loop: read a prompt, and show the answer."""

import difflib
import re
from dataclasses import replace
from pathlib import Path

from rich.text import Text

from argus.chat import attachments
from argus.chat.conversation import Conversation
from argus.chat.setup import ChatOptions, ChatSetup
from argus.chat.terminal.commands import Commands, Leave
from argus.chat.terminal.drawing import markdown, plain, tokens
from argus.chat.terminal.keyboard import Dismissed, Keyboard
from argus.chat.terminal.screen import Screen
from argus.core.errors import ArgusError, InputError
from argus.core.session.conversation import AssistantMessage, UserMessage
from argus.core.text import clip, headline

_MESSAGES_RECALLED = 4


async def run(setup: ChatSetup, options: ChatOptions) -> None:
    keyboard, source = Keyboard(), "resume" if setup.chat.sessions else "startup"
    while await _Terminal(setup, keyboard, source).run():
        options = replace(
            options, resume=None, agent=setup.agent.name, choice=setup.choice, mode=setup.mode, confined=setup.confined
        )
        setup, source = ChatSetup(setup.home, options), "clear"


class _Terminal:
    def __init__(self, setup: ChatSetup, keyboard: Keyboard, source: str) -> None:
        self._setup, self._keyboard, self._screen = setup, keyboard, Screen(keyboard)
        self._conversation = Conversation(setup, self._screen, source)
        self._commands = commands = Commands(self._conversation, self._screen, keyboard)
        self._screen.status, self._screen.on_always = self._status, setup.allow_always
        self._screen.can_confine = lambda: not (setup.confined or setup.confinement.problem)
        completer = commands.descriptions, commands.choices, setup.folder
        history = setup.notes.file.with_name("history")
        keyboard.prepare(history, setup.held.redactor(""), completer, commands.next_mode, self._screen.notice)
        if source == "clear":
            self._screen.console.clear()

    async def run(self) -> bool:
        """Whether to go on in a new chat."""
        screen, conversation = self._screen, self._conversation
        where = re.sub(f"^{re.escape(str(Path.home()))}", "~", str(self._setup.folder))
        screen.show(Text.assemble(("Argus", "bold cyan"), plain(f" in {where}"), ("  /help lists the commands", "dim")))
        async with conversation.opened():
            self._recall()
            if conversation.chat.in_flight:
                screen.notice(f"Going on with: {headline(conversation.chat.last_prompt, 200)}")
                with screen.working("Taking up the last prompt", conversation.interrupt):
                    answer = await conversation.rejoin()
                self._commands.conclude(answer)
            leave = await self._serve()
        if conversation.chat.sessions:
            screen.show(plain(f"`argus --resume {conversation.chat.id}` goes on from here.", "dim"))
        return leave.start_afresh

    async def _serve(self) -> Leave:
        warned = False
        while True:
            try:
                line = (await self._keyboard.prompt(self._status)).strip()
            except (Dismissed, EOFError) as key:
                if warned or isinstance(key, EOFError):
                    return Leave()
                self._screen.console.print(plain("Ctrl-C again, or Ctrl-D, leaves.", "dim"))
                warned = True
                continue
            warned = False
            try:
                await self._obey(line)
            except Leave as leave:
                return leave
            except Dismissed:
                self._screen.console.print()
            except (ArgusError, OSError) as error:
                self._screen.show(plain(str(error), "red"))
                self._keyboard.take_back_queued()

    async def _obey(self, line: str) -> None:
        screen, conversation = self._screen, self._conversation
        if not line:
            return
        screen.console.print()
        command = re.fullmatch(r"(/[a-zA-Z]+)(?:\s+(.*))?", line, re.DOTALL)
        if command and (command[1] in self._commands.table or not self._setup.skill_called_by(line)):
            name, table = command[1].lower().replace("/exit", "/quit"), self._commands.table
            if name not in table:
                near = difflib.get_close_matches(name, table, 1)
                raise InputError(f"There is no {name}. {f'Did you mean {near[0]}?' if near else 'See /help.'}")
            await table[name](command[2] or "")
        elif line.startswith("!"):
            await self._shell(line[1:])
        else:
            images = attachments.mentioned(line, self._setup.folder)
            if images:
                screen.show(plain(f"Attached: {', '.join(each.name for each in images)}", "dim"))
            with screen.working("Thinking", conversation.interrupt):
                answer = await conversation.say(line, images)
            self._commands.conclude(answer)

    async def _shell(self, command: str) -> None:
        screen, unfinished = self._screen, ""

        def show(text: str) -> None:
            nonlocal unfinished
            lines, any_whole, unfinished = (unfinished + text).rpartition("\n")
            if any_whole:
                screen.console.print(plain(lines))

        with screen.working("Running", self._conversation.interrupt):
            exit_code = await self._conversation.shell(command, show)
        show("\n" * bool(unfinished))
        screen.show(plain("stopped" if exit_code is None else f"exit {exit_code}", "red" if exit_code else "dim"))

    def _recall(self) -> None:
        thread = self._conversation.chat.thread
        messages = self._conversation.runtime.transcripts.load(thread.head).messages if thread else ()
        said = [
            each
            for each in messages
            if (isinstance(each, UserMessage) and each.typed) or (isinstance(each, AssistantMessage) and not each.calls)
        ]
        for each in said[-_MESSAGES_RECALLED:]:
            text = clip(each.text, 1_500)
            self._screen.show(plain(f"> {text}", "dim") if isinstance(each, UserMessage) else markdown(text))

    def _status(self) -> str:
        conversation, model = self._conversation, self._setup.route[0]
        usage = conversation.chat.usage + conversation.unsettled
        cost = (
            f"${usage.cost_usd:.2f}" if model.price and not usage.unpriced_calls else f"{tokens(usage.tokens)} tokens"
        )
        context = f"context {100 * conversation.context_tokens // model.window_tokens}%"
        mode = self._setup.mode + ", sandboxed" * self._setup.confined
        return " · ".join([self._setup.agent.name, headline(model.name, 28), mode, context, cost])
