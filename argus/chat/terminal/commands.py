"""The commands that begin with a slash. Each one's docstring is its line in `/help`."""

import os
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterable
from typing import get_args

from argus.chat.conversation import ChatAnswer, Conversation
from argus.chat.terminal import bugs
from argus.chat.terminal.drawing import listing, markdown, plain
from argus.chat.terminal.keyboard import Keyboard
from argus.chat.terminal.screen import Screen
from argus.client import Client
from argus.config import agents
from argus.config.agents import Agent, Choice
from argus.config.routing import unpriced_notice
from argus.core.authority.permissions import PermissionMode
from argus.core.errors import InputError
from argus.core.text import count, headline

_KEYS = [
    ("!COMMAND", "Run it yourself. The agent sees the output."),
    ("Alt-Enter, \\ Enter", "A new line."),
    ("Tab, @", "Complete a command or a path."),
    ("@IMAGE", "Attach an image. Dropping its file here does too."),
    ("Enter", "While the agent works, queue a message."),
    ("Shift-Tab", "The next permission mode, short of yolo."),
    ("Esc, Ctrl-C", "Interrupt the agent."),
]
_MODES = {
    "locked": "asks before any change, and any command that may make one",
    "edit-only": "edits freely, and asks before commands that may change things",
    "planning": "only reads",
    "yolo": "asks for nothing",
}


class Leave(Exception):
    def __init__(self, *, start_afresh: bool = False) -> None:
        self.start_afresh = start_afresh


class Commands:
    def __init__(self, conversation: Conversation, screen: Screen, keyboard: Keyboard) -> None:
        self._conversation, self._setup, self._screen, self._keyboard = (
            conversation,
            conversation.setup,
            screen,
            keyboard,
        )
        names = [name for name in vars(Commands) if name.startswith("do_")]
        self.table: dict[str, Callable[[str], Awaitable[None]]] = {
            f"/{name[3:]}": getattr(self, name) for name in names
        }

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: command.__doc__ or "" for name, command in self.table.items()}

    def choices(self, command: str) -> Iterable[str]:
        settings = self._setup.settings
        known: dict[str, Iterable[str]] = {"/agent": agents.names(settings), "/mode": _MODES, "/model": settings.models}
        return (known | {"/sandbox": ("on", "off")}).get(command, ())

    def next_mode(self) -> None:
        modes: list[PermissionMode] = [mode for mode in get_args(PermissionMode) if mode != "yolo"]
        self._setup.mode = modes[(modes.index(self._setup.mode) + 1) % len(modes) if self._setup.mode in modes else 0]

    def conclude(self, answer: ChatAnswer) -> None:
        if answer.status != "done":
            failed = answer.status == "failed"
            self._screen.show(plain(answer.reason if failed else "Interrupted.", "red" if failed else "yellow"))
            self._keyboard.take_back_queued()

    def _say(self, text: str) -> None:
        self._screen.show(plain(text))

    async def _confirmed(self, question: str) -> bool:
        yes = (await self._keyboard.ask(f"{question} [y/N] ")).lower() in ("y", "yes")
        self._screen.console.print()
        return yes

    async def do_help(self, _: str) -> None:
        """List the commands and keys."""
        self._screen.show(listing([*self.descriptions.items(), *_KEYS]))

    async def do_tools(self, _: str) -> None:
        """List the agent's tools."""
        tools = self._setup.opening(self._conversation.catalogue).tools
        self._screen.show(listing([(tool.name, headline(tool.description, 200)) for tool in tools], one_line=True))

    async def do_agent(self, name: str) -> None:
        """List the agents, or switch to NAME."""
        setup = self._setup
        if name:
            return self._switch(name, Choice())
        known = (Agent.named(each, setup.settings) for each in agents.names(setup.settings))
        return self._screen.show(
            listing([(f"{'*' if a.name == setup.agent.name else ' '} {a.name}", a.description) for a in known])
        )

    async def do_model(self, name: str) -> None:
        """Show the model, or switch to [PROVIDER:]NAME, at the same address unless a URL follows."""
        setup, model = self._setup, self._setup.route[0]
        if not name:
            return self._say(f"{model.label} at {model.base_url or 'its provider'}, {model.window_tokens:,} tokens.")
        name, _, address = name.partition(" ")
        wanted = Choice(name, base_url=address.strip())
        return self._switch(setup.agent.name, setup.agent.switched(setup.choice, wanted, setup.settings, os.environ))

    def _switch(self, agent: str, choice: Choice) -> None:
        self._setup.choose(agent, choice)
        self._conversation.invalidate_opening()
        self._say(f"The agent is {self._setup.agent.name}, on {self._setup.route[0].label}. The conversation goes on.")
        if notice := unpriced_notice([self._setup.route]):
            self._screen.notice(notice)

    async def do_mode(self, name: str) -> None:
        """Show the permission mode, or switch to MODE."""
        setup = self._setup
        if name:
            setup.set_mode(name, "The mode")
            return self._say(f"The mode is {setup.mode}: it {_MODES[setup.mode]}.")
        rows = [(f"{'*' if mode == setup.mode else ' '} {mode}", about) for mode, about in _MODES.items()]
        rules = [("  always", ", ".join(setup.policy.allow)), ("  kept in", str(setup.rules_folder))]
        return self._screen.show(listing(rows + rules * bool(setup.policy.allow)))

    async def do_sandbox(self, word: str) -> None:
        """Show whether commands run in the sandbox, or turn that `on` or `off`."""
        if word.lower() not in ("", "on", "off"):
            raise InputError("Say `/sandbox on` or `/sandbox off`.")
        if word:
            self._setup.confine(word.lower() == "on")
        self._say(
            "The sandbox is on: commands can write only to the project, and have no network."
            if self._setup.confined
            else "The sandbox is off: commands run as you."
        )

    async def do_stats(self, _: str) -> None:
        """Show what this chat has used."""
        chat, usage = self._conversation.chat, self._conversation.chat.usage
        rows = [
            ("Chat", chat.id),
            ("Model calls", f"{chat.turns:,}"),
            ("Input", f"{count(usage.input_tokens, 'token')}, {usage.cache_read_tokens:,} of them cached"),
            ("Output", count(usage.output_tokens, "token")),
            ("Cost", "price unknown" if usage.unpriced_calls else f"${usage.cost_usd:.4f}"),
            ("Context", f"{self._conversation.context_tokens:,} of {self._setup.route[0].window_tokens:,} tokens"),
        ]
        self._screen.show(listing(rows))

    async def do_memory(self, words: str) -> None:
        """Show the notes, or `add TEXT` or `forget TEXT`."""
        setup = self._setup
        verb, _, text = words.partition(" ")
        if words and not (verb.lower() in ("add", "forget") and text.strip()):
            raise InputError("Say `/memory add TEXT` or `/memory forget TEXT`.")
        if words:
            (setup.notes.add if verb.lower() == "add" else setup.notes.forget)(setup.held.redactor("")(text))
            self._conversation.invalidate_opening()
        self._screen.show(markdown(setup.notes.read() or "There are no notes for this project yet."))
        self._screen.show(
            listing([("Notes", str(setup.notes.file)), ("Guidance", ", ".join(setup.guidance) or "no AGENTS.md")])
        )

    async def do_skills(self, _: str) -> None:
        """List the skills. `/NAME` calls one."""
        rows = [(found.skill.name, f"({found.scope}) {found.skill.description}") for found in self._setup.skills]
        self._screen.show(listing(rows) if rows else plain("There are none. Put one in .agents/skills/NAME/SKILL.md."))

    async def do_compact(self, _: str) -> None:
        """Replace the conversation with a summary."""
        before = self._conversation.context_tokens
        with self._screen.working("Summarising", self._conversation.interrupt):
            answer = await self._conversation.compact()
        self.conclude(answer)
        if answer.status == "done":
            self._say(
                answer.text or f"The context went from {before:,} to {self._conversation.context_tokens:,} tokens."
            )

    async def do_clear(self, _: str) -> None:
        """Start a new chat. This one can be resumed."""
        raise Leave(start_afresh=True)

    async def do_undo(self, _: str) -> None:
        """Take back the agent's last changes, and not yours."""
        undone = await self._conversation.undo()
        if undone is None:
            return self._say("There is nothing to undo.")
        rows = [("undone", path) for path in undone.restored]
        return self._screen.show(
            listing(
                rows
                + [("left as it is", f"{path} may hold your changes, or cannot be written") for path in undone.kept]
            )
        )

    async def do_mission(self, goal: str) -> None:
        """Hand GOAL, or your last prompt, to a mission, with what this chat has established."""
        setup, model = self._setup, self._setup.route[0]
        if not (goal := goal or self._conversation.last_prompt()):
            raise InputError("Say what the mission is for: /mission GOAL")
        background = self._conversation.background()
        rows = [("Goal", headline(goal, 600)), ("Works on", f"a copy of {setup.root}")]
        self._screen.show(listing(rows + [("Is told", "what was said, read and run in this chat")] * bool(background)))
        if not await self._confirmed("Start it?"):
            return
        chat_model = {
            "model": model.label,
            "base_url": model.base_url,
            "api_key": setup.held.get(model.credential or ""),
        }
        chosen = {} if setup.settings.model or setup.settings.roles else chat_model
        client = Client(setup.home.path, on_notice=self._screen.notice)
        with self._screen.console.status("Starting the mission"):
            view = await to_thread(lambda: client.start(goal, repo=setup.root, background=background, **chosen))  # type: ignore[arg-type]
        if view.refused:
            raise InputError(view.reason)
        self._say(f"Mission {view.id} goes on by itself. `argus attach {view.id}` follows it.")

    async def do_bug(self, text: str) -> None:
        """File TEXT as a GitHub issue, once you have seen it."""
        issue = bugs.draft(self._setup, text)
        self._screen.show(listing([("To", issue.repository), ("Title", issue.title), ("Body", issue.body)]))
        if await self._confirmed("File it?"):
            self._say(f"Filed: {await bugs.file(issue)}")

    async def do_quit(self, _: str) -> None:
        """Leave. So does Ctrl-D."""
        raise Leave
