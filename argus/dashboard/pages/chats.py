"""Past chats, to read."""

from fastapi import APIRouter, Response

from argus.client.views import chats
from argus.dashboard.pages.frame import Frame
from argus.dashboard.sources import Argus, PageNumber, Words

router = APIRouter(prefix="/chats")


@router.get("")
def listing(frame: Frame, argus: Argus, q: Words = "", page: PageNumber = 1) -> Response:
    unreadable: list[str] = []
    found = chats.listing(argus.records, q, page, unreadable.append)
    return frame("chats", chats=found, q=q, unreadable=unreadable, folders=[each.folder for each in found.items])


@router.get("/{chat}")
def conversation(frame: Frame, argus: Argus, chat: str, page: PageNumber = 1) -> Response:
    return frame("chat", **dict(chats.conversation(argus.records, chat, page)))
