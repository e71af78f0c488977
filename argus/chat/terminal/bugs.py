"""Filing a GitHub issue. It holds the user's words and versions, and nothing of the conversation."""

import os
import platform
from importlib.metadata import version
from typing import NamedTuple

import httpx2

from argus.chat.setup import ChatSetup
from argus.config.routing import real_key
from argus.core.errors import ArgusError, InputError
from argus.core.text import headline, sendable


class Issue(NamedTuple):
    api_url: str
    repository: str
    title: str
    body: str


def draft(setup: ChatSetup, text: str) -> Issue:
    if not (bugs := setup.settings.bugs):
        raise InputError(f"No repository is set for bugs. Put `bugs: OWNER/NAME` in {setup.home.config}.")
    if not real_key(os.environ.get("GITHUB_TOKEN")):
        raise InputError("Filing an issue needs GITHUB_TOKEN, which is not set.")
    if not (text := setup.held.redactor("")(sendable(text.strip()))):
        raise InputError("Say what went wrong: /bug TEXT")
    facts = {
        "Argus": version("argus-runtime"),
        "Python": platform.python_version(),
        "System": f"{platform.system()} {platform.machine()}",
        "Agent": f"{setup.agent.name}, on {setup.route[0].label}",
    }
    body = "\n".join([text, "", *(f"- {name}: {value}" for name, value in facts.items())])
    return Issue(bugs.api_url.rstrip("/"), bugs.repository, headline(text.partition("\n")[0], 100), body)


async def file(issue: Issue) -> str:
    """Returns the issue's URL. It is not retried, since a failure may have filed it all the same."""
    headers = {"authorization": f"Bearer {os.environ['GITHUB_TOKEN'].strip()}", "accept": "application/vnd.github+json"}
    try:
        async with httpx2.AsyncClient(timeout=30, headers=headers) as client:
            url = f"{issue.api_url}/repos/{issue.repository}/issues"
            response = await client.post(url, json={"title": issue.title, "body": issue.body})
        if response.status_code != httpx2.codes.CREATED:
            raise ArgusError(f"GitHub answered {response.status_code}: {headline(response.text, 200)}")
        return str(response.json()["html_url"])
    except (httpx2.HTTPError, ValueError, KeyError) as error:
        raise ArgusError(f"GitHub gave no clear answer ({type(error).__name__}). Look before you try again.") from None
