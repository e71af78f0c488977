"""What surrounds every page: where it is, whether Argus is up, and how much waits."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, TypeAlias

from fastapi import Depends, Request, Response

from argus.client.views.overview import folder_name
from argus.dashboard.rendering import render
from argus.dashboard.sources import Argus


class _Frame:
    def __init__(self, request: Request, argus: Argus) -> None:
        self._url, self._argus = request.url, argus
        self.projects = argus.overview.projects()

    def __call__(self, template: str, *, folders: Iterable[str] = (), **content: object) -> Response:
        """`folders` are those that the page names, if a mission need not have run in them."""
        status, pending = self._argus.overview.status(), self._argus.signatures.candidates()
        return render(
            template,
            url=self._url,
            status=status,
            pending=pending,
            to_decide=status.alive.get("waiting", 0) + len(pending),
            projects=self.projects,
            name_of=partial(folder_name, others={*folders, *(each.repo for each in self.projects)}),
            **content,
        )


Frame: TypeAlias = Annotated[_Frame, Depends()]
