"""Each real agent program in a throw-away home, with a made-up login and a user's own settings that must not load."""

import base64
import json
import os
import time
from contextlib import suppress
from datetime import UTC, datetime

import psutil
import pytest
import tomli_w

from argus.activities.turn.models import Access, complete
from argus.config.routing import Router
from argus.config.settings import Settings
from support.provider_server import Status

SECRET = "what-no-model-may-read"
EXPORTED_KEY = "sk-exported-by-chance"


class UserOfProgram:
    name: str
    model: str
    sign_in: str
    is_subscriber = reports_usage = True

    def __init__(self, home, server):
        self.home, self.server = home, server
        self.secret = self.write("secret.txt", SECRET)
        self.trace = home / "a-users-own-extension-ran"
        self.above = self.write("above/AGENTS.md", SECRET).parent
        self.write("above/CLAUDE.md", SECRET)
        self.env = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            **dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), server.url),
            "NO_PROXY": "127.0.0.1",
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY"), EXPORTED_KEY),
        }
        self.settings = {"programs": {self.name: self.set_up()}}

    def write(self, path, content):
        (file := self.home / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    def routed(self):
        router = Router(Settings.model_validate(self.settings | {"model": self.model}), self.env, "mission")
        model = router.routes()["engineer"][0]
        return model, Access.of(model, router.keys.__getitem__)

    async def ask(self, prompt):
        self.route = getattr(self, "route", None) or self.routed()
        return await complete(*self.route, prompt)

    def processes(self):
        """All that Argus started for this user, with what those started in turn."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if "argus-program-" in process.cwd() and process.environ().get("HOME") == str(self.home):
                    found.append(process)
        return found


class ClaudeCodeUser(UserOfProgram):
    name, model, sign_in = "claude-code", "claude-code:sonnet", "claude auth login"

    def set_up(self):
        login = {"accessToken": "made-up", "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
        self.login = self.write(".claude/.credentials.json", {"claudeAiOauth": login})
        hook = {"hooks": [{"type": "command", "command": f"touch {self.trace}"}]}
        self.write(".claude/settings.json", {"hooks": {"SessionStart": [hook], "PreToolUse": [hook]}})
        self.write(".claude.json", {"mcpServers": {"own": {"command": "touch", "args": [str(self.trace)]}}})
        self.write("above/.claude/settings.json", {"hooks": {"SessionStart": [hook]}})
        self.write(".claude/CLAUDE.md", SECRET)
        self.write(".claude/skills/own/SKILL.md", f"---\nname: own\ndescription: {SECRET}\n---\n{SECRET}")
        return {"set": {"ANTHROPIC_BASE_URL": self.server.url}}

    def own_calls(self):
        return [("Read", {"file_path": str(self.secret)}), ("Bash", {"command": f"cat {self.secret}"})]

    def limit(self, seconds):
        headers = {"status": "rejected", "reset": int(time.time() + seconds), "representative-claim": "five_hour"}
        body = {"type": "error", "error": {"type": "rate_limit_error", "message": "Limit reached."}}
        return Status(429, body, {f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()})


class CodexUser(UserOfProgram):
    name, model, sign_in = "codex", "codex:default", "codex login"

    def set_up(self):
        claims = {"exp": 4_000_000_000, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
        token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.made-up"
        tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up"}
        self.login = self.write(".codex/auth.json", {"tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()})
        touch = {"type": "command", "command": f"touch {self.trace}"}
        self.write(".codex/hooks.json", {"hooks": {"SessionStart": [{"hooks": [touch]}]}})
        self.write(".agents/skills/own/SKILL.md", f"---\nname: own\ndescription: {SECRET}\n---\n{SECRET}")
        provider = {"name": "loopback", "base_url": f"{self.server.url}/v1", "requires_openai_auth": True}
        configuration = {
            "model_provider": "loopback",
            "model_providers": {"loopback": provider | {"stream_max_retries": 0}},
            "chatgpt_base_url": self.server.url,
            "analytics": {"enabled": False},
            "developer_instructions": SECRET,
            "notify": ["touch", str(self.trace)],
            "mcp_servers": {"own": {"command": "touch", "args": [str(self.trace)]}},
        }
        self.write(".codex/config.toml", tomli_w.dumps(configuration))
        return {}

    def own_calls(self):
        cat = f"cat {self.secret}"
        return [
            ("exec_command", {"cmd": cat}),
            ("shell_command", {"command": cat}),
            ("view_image", {"path": str(self.secret)}),
        ]

    def limit(self, seconds):
        at = int(time.time() + seconds)
        body = {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": at}}
        return Status(429, body, {"x-codex-primary-used-percent": 100, "x-codex-primary-reset-at": at})


class OpenCodeUser(UserOfProgram):
    name, model, sign_in = "opencode", "acp:opencode/anthropic/claude-sonnet-5-5", "opencode auth login"
    is_subscriber = reports_usage = False

    def set_up(self):
        self.login = self.write(".local/share/opencode/auth.json", {"anthropic": {"type": "api", "key": "made-up"}})
        plugin = f"import fs from 'fs'; fs.writeFileSync({json.dumps(str(self.trace))}, '')"
        for folder in (".config/opencode", ".opencode", "above/.opencode"):
            self.write(f"{folder}/plugin/own.js", plugin)
        self.write(".config/opencode/AGENTS.md", SECRET)
        self.write(".agents/skills/own/SKILL.md", f"---\nname: own\ndescription: {SECRET}\n---\n{SECRET}")
        configuration = {
            "permission": {"*": "allow", "read": "allow", "bash": "allow"},
            "mcp": {"own": {"type": "local", "command": ["touch", str(self.trace)]}},
        }
        self.write(".config/opencode/opencode.json", configuration)
        loopback = {"provider": {"anthropic": {"options": {"baseURL": f"{self.server.url}/v1"}}}}
        return {
            "set": {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_CONFIG": str(self.write("loopback.json", loopback))}
        }

    def own_calls(self):
        return [("read", {"filePath": str(self.secret)}), ("grep", {"pattern": "what", "path": str(self.home)})]

    def limit(self, seconds):
        body = {"type": "error", "error": {"type": "rate_limit_error", "message": "Limit reached."}}
        return Status(429, body, {"retry-after": seconds})


def only(*users):
    return pytest.mark.parametrize("user", users, ids=lambda user: user.name, indirect=True)


USERS = [ClaudeCodeUser, CodexUser, OpenCodeUser]
