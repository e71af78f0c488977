"""Send the token from the dashboard's URL as `Authorization: Bearer TOKEN`.

A GET changes nothing, and works with Temporal down. A POST starts the server and a worker if need be, and returns once
its change can be read. A mission is named by its id, a unique prefix or `last`. Shapes may gain keys, and lose none.
What Argus wants you to know of a change, such as that a budget is now passed, is a JSON list in the header
`Argus-Notices`.
"""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from argus.core.values import Value
from argus.dashboard.api import approvals, campaigns, chats, home, knowledge, missions, work


class Problem(Value):
    error: str
    field: str | None
    """The key of the body that it is about, if it is about one."""


router = APIRouter(
    prefix="/api",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the description: `TokenAuth` does the checking
    responses={"4XX": {"model": Problem}, "503": {"model": Problem}},
)
for subject in (home, missions, work, approvals, chats, knowledge, campaigns):
    router.include_router(subject.router)
