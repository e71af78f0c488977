"""A mission on a sample project. Only the model is scripted: Temporal, git, the sandbox and pytest are real."""

import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

from argus.client import Client
from argus.demo.loopback import serving
from argus.demo.script import respond
from argus.system.git import Git

_INTENT = "The cache evicts keys that were just read. Fix the failing test."


@contextmanager
def staged(
    client: Client, say: Callable[[str], None], *, model: str | None, base_url: str | None, sandbox: str | None
) -> Iterator[str]:
    """Start the mission, and yield its id."""
    repo = _sample_repository()
    say(f"The sample project is in {repo}.")
    with ExitStack() as stack:
        scripted = model is None
        if scripted:
            say("The model is scripted, and all else is real. Pass --model PROVIDER:NAME to use a real one.")
            model, base_url = "openai-chat:scripted", stack.enter_context(serving(respond))
        verify = [f"{shlex.quote(sys.executable)} -m pytest -q"]
        mission = client.start(
            _INTENT, repo=repo, verify=verify, model=model, base_url=base_url, sandbox=sandbox, max_attempts=3
        ).id
        try:
            yield mission
        finally:
            if scripted and not client.mission(mission).ended_at:
                say("The scripted model ends with this command, so the demo's mission is cancelled.")
                client.cancel(mission)
            say("\nTemporal and a worker are still running: `argus status` shows its UI, and `argus down` stops them.")


def _sample_repository() -> Path:
    repo = Path(tempfile.mkdtemp(prefix="argus-demo-"))
    for file in files(__name__).joinpath("sample").iterdir():
        (repo / file.name.removesuffix(".txt")).write_bytes(file.read_bytes())
    Git.unconfigured(repo).init_with_files("Add a cache")
    return repo
