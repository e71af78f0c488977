"""All that a chat is made from: the folder, the configuration, the extensions, and the chosen agent with its model."""

import hashlib
import os
import platform
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from argus.activities.mission.briefs import render
from argus.activities.turn.guidance import Guidance, checkout_reader, folders_down_to
from argus.activities.turn.mcp import Catalogue
from argus.activities.turn.tools import TOOLS, plugins, tool_spec
from argus.activities.workspace.confinement import Confinement
from argus.chat.worker import MemoryCredentials
from argus.client import repository
from argus.client.deployment.local import LocalDeployment
from argus.client.launch.extensions import ExtensionLoader
from argus.client.launch.secrets import Secrets
from argus.config.agents import Agent, Choice
from argus.config.chat import ChatSettings
from argus.config.documents import validated
from argus.config.extensions import trust
from argus.config.extensions.skill_files import Found
from argus.config.model_access import looks_like_a_key
from argus.config.routing import Router, real_key, unpriced_notice
from argus.config.settings import RetryEntry, Settings
from argus.core.authority import allow_rules
from argus.core.errors import InputError
from argus.core.mission.spec import Policy, RetrySettings
from argus.core.session.transcript import Opening
from argus.core.text import sendable
from argus.core.workspace import SandboxSpec
from argus.store.chats import Chat, Chats
from argus.store.notes import Notes
from argus.system.files import write_whole
from argus.system.home import Home

_RETRIES = 4
_COMPACTIONS = 1_000


@dataclass(frozen=True)
class ChatOptions:
    config: str | None = None
    agent: str | None = None
    choice: Choice = Choice()  # noqa: RUF009 - immutable
    mode: str | None = None
    max_turns: int | None = None
    resume: str | None = None
    """A chat's id, or nothing for the latest in this folder."""
    confined: bool | None = None


def _keys(written: object) -> Iterator[str]:
    if isinstance(written, dict):
        yield from filter(None, [real_key(key) if isinstance(key := written.get("api_key"), str) else None])
        if isinstance(headers := written.get("headers"), dict):
            yield from (value for name, value in headers.items() if looks_like_a_key(name, value) and "${" not in value)
    for each in written.values() if isinstance(written, dict) else written if isinstance(written, tuple) else ():
        yield from _keys(each)


class ChatSetup:
    def __init__(self, home: Home, options: ChatOptions) -> None:
        self.home, self.chats, self.notices = home, Chats(home.chats), list[str]()
        home.create()
        self.chat = self._chat(options.resume)
        self.folder = Path(self.chat.folder)
        self.root, self.project = self._project(usual := Settings.load(home, os.environ))
        file = Path(options.config).expanduser() if options.config else None
        file = file or trust.Trust(home, self.root).usable(trust.CONFIG, self.notices)
        self.settings = Settings.load(home, os.environ, file=file)
        self.max_turns = options.max_turns or self.settings.max_turns
        self.mode = self.settings.permission_level
        if options.mode:
            self.set_mode(options.mode, "--permission-mode")
        self.held = MemoryCredentials(os.environ)
        # The agent can read the configuration, which also holds the keys of models that are not in use.
        written = (*_keys(self.settings.model_dump()), *_keys(usual.model_dump()))
        self.held.secrets |= {f"config/key.configured.{number}": key for number, key in enumerate(written)}
        self.notes = Notes(home.projects / self.project / "notes.md")
        self._load_extensions()
        sandbox = home.chats / self.chat.id / "sandbox"
        self.confinement = Confinement(self.sandbox_spec, home.path, sandbox, self.extensions.scripts)
        self.confine(self.settings.sandbox_commands if options.confined is None else options.confined)
        agent = options.agent or self.chat.agent or self.settings.default_agent
        self.choose(agent, self._resumed(options.choice) if agent == self.chat.agent else options.choice)
        self.notices += filter(None, [unpriced_notice([self.route])])

    def _resumed(self, flags: Choice) -> Choice:
        remembered = Choice(self.chat.model, "", self.chat.base_url)
        if flags.model:
            return Agent.named(self.chat.agent, self.settings).switched(remembered, flags, self.settings, os.environ)
        return Choice(*(given or kept for given, kept in zip(flags, remembered, strict=True)))

    def choose(self, name: str, choice: Choice) -> None:
        """If anything is wrong with the choice, nothing changes."""
        agent, router = Agent.named(name, self.settings), Router(self.settings, os.environ, self.chat.id)
        if unknown := [tool for tool in agent.tools if tool not in TOOLS]:
            raise InputError(f"The agent {agent.name} names the tool {unknown[0]!r}. There are: {', '.join(TOOLS)}.")
        entry = agent.model(choice, self.settings, os.environ)
        route = [router.model(each) for each in (entry, *(entry.fallback or self.settings.fallback))]
        capacity = self.settings.memory_monitor.maximum_capacity
        self.route = tuple(each.but(window_tokens=capacity or each.window_tokens) for each in route)
        self.agent, self.choice = agent, choice
        self.held.secrets |= router.keys
        self.chat = self.chat.but(agent=agent.name, model=choice.model, base_url=choice.base_url)

    def set_mode(self, written: str, source: str) -> None:
        self.mode = validated(ChatSettings, {"permission_level": written}, source, named=False).permission_level

    def confine(self, wanted: bool) -> None:
        """Whether every command runs in the sandbox."""
        if wanted and self.confinement.problem:
            raise InputError(self.confinement.problem)
        self.confined = wanted

    @property
    def sandbox_spec(self) -> SandboxSpec:
        return SandboxSpec(
            mission=self.chat.id,
            repo=str(self.root),
            sandbox="host",
            path=sendable(os.environ.get("PATH", os.defpath)),
            user_home=str(Path.home()),
            toolchain_env={name: os.environ[name] for name in ("XDG_CONFIG_HOME",) if name in os.environ},
            max_file_bytes=self.settings.max_file_mb * 1_000_000,
        )

    @property
    def policy(self) -> Policy:
        """Somebody is waiting, so a provider gets fewer retries than in a mission."""
        usual, threshold = self.settings.policy, self.settings.memory_monitor.threshold
        return usual.but(
            permission_mode=self.mode,
            allow=(*usual.allow, *self._learned_rules()),
            retry_settings=RetrySettings(retries=_RETRIES)
            if self.settings.retry == RetryEntry()
            else usual.retry_settings,
            context=usual.context.but(compactions=_COMPACTIONS, compact_at=threshold or usual.context.compact_at),
        )

    def allow_always(self, rules: tuple[str, ...]) -> None:
        """A file for each rule, so that chats side by side lose none, and the user can delete one."""
        for rule in rules:
            write_whole(self.rules_folder / hashlib.sha256(rule.encode()).hexdigest()[:12], rule.encode())

    @property
    def rules_folder(self) -> Path:
        return self.home.projects / self.project / "allowed"

    def opening(self, catalogue: Catalogue) -> Opening:
        offered = {
            "load_skill": bool(self.extensions.skills),
            "web_search": bool(self.extensions.web.search_credential),
        }
        added = () if self.agent.own.tools else plugins().tools
        names = [name for name in dict.fromkeys([*self.agent.tools, *added, "load_skill"]) if offered.get(name, True)]
        system = render(
            "chat",
            folder=self.folder,
            platform=platform.system(),
            today=date.today(),
            agent=self.agent.prompt.strip(),
            skills=self.extensions.skills,
            guidance=self.guidance,
            notes=self.notes.read(),
        )
        return Opening(
            sandbox_spec=self.sandbox_spec,
            system=self.held.redactor(self.chat.id)(system),
            tools=(*map(tool_spec, names), *catalogue.specs),
            extensions=self.extensions,
            remote=catalogue.remote,
            in_place=str(self.folder),
        )

    def skill_called_by(self, prompt: str) -> Found | None:
        """A prompt that begins with `/NAME` calls a skill, even one that the model may not load."""
        return next((each for each in self.skills if prompt.split(maxsplit=1)[:1] == [f"/{each.skill.name}"]), None)

    def _load_extensions(self) -> None:
        secrets = Secrets(self.chat.id, os.environ, LocalDeployment())
        loader = ExtensionLoader(self.home, self.root, self.settings, secrets)
        self.extensions, self.skills = (
            loader.extensions(sandboxed=False).but(memory=str(self.notes.file)),
            loader.skills,
        )
        inner = self.folder.relative_to(self.root) if self.folder.is_relative_to(self.root) else ""
        guidance = Guidance(checkout_reader(self.root), folders_down_to(str(inner)))
        self.guidance = guidance.files
        self.held.secrets |= secrets.values
        self.notices += [*guidance.notices, *loader.notices, *plugins().notices]

    def _learned_rules(self) -> list[str]:
        rules = []
        for file in sorted(self.rules_folder.glob("[!.]*")):
            with suppress(ValueError):
                rules.append(allow_rules.checked(file.read_text(encoding="utf-8")))
        return rules

    def _chat(self, resume: str | None) -> Chat:
        try:
            here = str(Path.cwd())
        except FileNotFoundError:
            raise InputError("The working folder has been deleted. Change to one that exists.") from None
        if sendable(here) != here:
            raise InputError(f"The path {sendable(here)} is not UTF-8. Rename the folder.")
        if resume is None:
            return Chat(id=f"chat-{secrets.token_hex(4)}", folder=here, updated_at=datetime.now(UTC))
        chats = [self.chats.find(resume)] if resume else self.chats.all(self.notices.append)
        chat = next((each for each in chats if resume or each.folder == here), None)
        if chat is None:
            raise InputError("There is no chat in this folder to continue. See `argus chats`.")
        if not os.path.isdir(chat.folder):
            raise InputError(f"{chat.id} worked in {chat.folder}, which is gone.")
        return chat

    def _project(self, settings: Settings) -> tuple[Path, str]:
        with suppress(InputError):
            return repository.find(self.folder, settings.projects)[:2]
        return self.folder, hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:12]
