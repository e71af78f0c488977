"""Reading past chats."""

from fastapi import APIRouter

from argus.client.views import ChatView, chats
from argus.client.views.paging import Page
from argus.dashboard.sources import Argus, PageNumber, Words

router = APIRouter()


@router.get("/chats")
def list_chats(argus: Argus, q: Words = "", page: PageNumber = 1) -> Page[ChatView]:
    return chats.listing(argus.records, q, page)


@router.get("/chats/{chat}")
def show_chat(argus: Argus, chat: str, page: PageNumber = 1) -> chats.ConversationView:
    return chats.conversation(argus.records, chat, page)
