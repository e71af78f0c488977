"""Gathering a session's extensions from the user's home and, where it is trusted, from the repository."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from argus.client.launch.hook_files import held_to, pinned
from argus.client.launch.secrets import Secrets
from argus.config.chat import ServerEntry
from argus.config.extensions import hooks_file, mcp_file, skill_files, trust
from argus.config.extensions.scripts import Scripts
from argus.config.routing import real_key
from argus.config.settings import Settings
from argus.core.errors import InputError
from argus.core.extensions import Extensions, Hook, McpServer, StoredSkill, Web
from argus.core.session.hooks import GUARDS
from argus.store.content import Store
from argus.system.home import Home


class ExtensionLoader:
    """`notices` names whatever was left out."""

    def __init__(self, home: Home, root: Path, settings: Settings, secrets: Secrets) -> None:
        self._home, self._root, self._settings, self._secrets, self._env = home, root, settings, secrets, secrets.env
        self._store, self._trust = Store.of(home), trust.Trust(home, root)
        self.notices: list[str] = []
        self._launched: list[str] = []
        self.skills = skill_files.skills(root, home, self.notices)

    def extensions(self, *, sandboxed: bool) -> Extensions:
        scripts = Scripts(self._root, {**self._env, "ARGUS_HOME": str(self._home.path)})
        hooks = hooks_file.load(self._home.hooks, self.notices) if self._home.hooks.exists() else []
        for hook in hooks_file.load(file, self.notices) if (file := self._usable(trust.HOOKS)) else ():
            # A chat outlasts a pull or a change of branch, and trust is in the scripts as they were.
            hooks.append(hook if sandboxed else held_to(hook, scripts.reached_by(hook.command), self._root))
        ready = (pinned(hook, scripts, self._root, self._store) if sandboxed else hook for hook in hooks)
        extensions = Extensions(
            hooks=(*ready, *self._lapsed_guards()),
            servers=tuple(self._servers()),
            skills=tuple(self._stored(each, sandboxed) for each in self.skills if not each.skill.user_only),
            web=self._web(sandboxed),
            tools=self._settings.engineer_tools,
        )
        commands = [] if sandboxed else [*(hook.command for hook in hooks), *self._launched]
        return extensions.but(
            scripts=tuple(str(file.resolve()) for each in commands for file in scripts.reached_by(each))
        )

    def _usable(self, name: str) -> Path | None:
        return self._trust.usable(name, self.notices)

    def _lapsed_guards(self) -> list[Hook]:
        """A change to a guard must not be a way to switch it off."""
        if not self._trust.has_lapsed(file := self._root / trust.HOOKS):
            return []
        problem = (
            f"{trust.HOOKS} or one of its scripts has changed since you trusted it, so its guards block. "
            "Run `argus trust`, or `argus trust --revoke` to go without them."
        )
        guards = [hook for hook in hooks_file.load(file, []) if hook.event in GUARDS and not hook.background]
        self.notices += [problem] * bool(guards)
        return [hook.but(command="", cannot_run=problem) for hook in guards]

    def _stored(self, found: skill_files.Found, sandboxed: bool) -> StoredSkill:
        skill, folder = found.skill, found.folder
        where = folder.relative_to(self._root) if sandboxed and found.scope == "repository" else folder
        files = "" if sandboxed and found.scope != "repository" else f"\n\nThe files that it names are in {where}."
        return StoredSkill(
            name=skill.name, description=skill.description, body=self._store.put(f"{skill.body}{files}".encode())
        )

    def _servers(self) -> Iterator[McpServer]:
        if not self._settings.mcp.enabled:
            return
        shared = mcp_file.load(file) if (file := self._usable(trust.MCP)) else ()
        for number, entry in enumerate({each.name: each for each in (*shared, *self._settings.mcp.servers)}.values()):
            if entry.disabled or not entry.enabled:
                continue
            try:
                server = self._server(entry, f"mcp{number}")
            except (InputError, ValueError) as error:
                self.notices.append(f"The MCP server {entry.name} is left out: {error}.")
                continue
            yield server.but(timeout_seconds=entry.timeout or server.timeout_seconds)

    def _server(self, entry: ServerEntry, label: str) -> McpServer:
        server = McpServer(name=entry.name, include=entry.include, read_only=entry.read_only)
        if written := self._secrets.deployment.worker_launch(mcp_file.as_written(entry)):
            return server.but(written=written)
        launch = mcp_file.launch(entry, self._env)
        self._launched.append(shlex.join([launch.command, *launch.args]))
        # Each value is kept under its own name too, so that the secret-looking ones are masked in output.
        for at, (name, value) in enumerate(launch.named_values.items()):
            self._secrets.keep(f"{label}.{at}.{''.join(filter(str.isalnum, name))}", value)
        return server.but(credential=self._secrets.keep(label, launch.model_dump_json()))

    def _web(self, sandboxed: bool) -> Web:
        written, key = self._settings.web, real_key(self._env.get("SERPER_API_KEY"))
        wanted = not sandboxed or "web_search" in self._settings.engineer_tools
        return Web(
            allow_private=written.allow_private,
            search_url=written.search_url or Web().search_url,
            search_credential=self._secrets.optional("SERPER_API_KEY", key) if wanted else None,
        )
