"""Chats, as they stand between two prompts. The process that holds a chat's lock is its one writer."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from argus.core.errors import InputError
from argus.core.mission.attempts import Thread
from argus.core.models import Usage
from argus.core.text import headline
from argus.core.values import Ref, Value
from argus.core.workspace import Workspace
from argus.system.files import write_whole


class Chat(Value):
    format: Literal[1] = 1
    id: str
    folder: str
    updated_at: datetime
    title: str = ""
    last_prompt: str = ""
    agent: str = ""
    model: str = ""
    """As the user chose it, if they did."""
    base_url: str = ""
    thread: Thread | None = None
    asides: tuple[Ref, ...] = ()
    """The last turn of each sub-agent."""
    workspace: Workspace = Workspace(name="checkout")
    sessions: int = 0
    in_flight: bool = False
    """Its latest session was started, and its result has not been taken."""
    usage: Usage = Usage()
    turns: int = 0

    @property
    def session(self) -> str:
        return f"{self.id}-{self.sessions}"


class Chats:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, chat: Chat) -> None:
        write_whole(self.folder / chat.id / "chat.json", chat.model_dump_json().encode())

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*/chat.json"))

    def all(self, tell: Callable[[str], None] = lambda notice: None) -> list[Chat]:
        """The latest first. One that cannot be read is named, and left out."""
        chats = []
        for file in self.files():
            try:
                chats.append(_read(file))
            except InputError as error:
                tell(f"A chat is left out. {error}")
        return sorted(chats, key=lambda chat: chat.updated_at, reverse=True)

    def find(self, name: str) -> Chat:
        """By its id, or a prefix that only it has."""
        prefix = "chat-" + name.strip().lower().removeprefix("chat-")
        found = [file for file in self.files() if file.parent.name.startswith(prefix)]
        if len(found) != 1:
            problem = "could be several chats" if found else "is no chat"
            raise InputError(f"{headline(name)!r} {problem}. See `argus chats`.")
        return _read(found[0])


def _read(file: Path) -> Chat:
    try:
        return Chat.model_validate_json(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except ValidationError:
        raise InputError(f"{file} is damaged, or from a later release. Delete its folder to be rid of it.") from None
