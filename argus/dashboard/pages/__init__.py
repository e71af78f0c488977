"""The pages. Each gathers the views that the API also gives, and hands them to a template."""

from fastapi import APIRouter

from argus.dashboard.pages import approvals, campaigns, chats, home, knowledge, mission

router = APIRouter(include_in_schema=False)
for subject in (home, mission, approvals, chats, knowledge, campaigns):
    router.include_router(subject.router)
