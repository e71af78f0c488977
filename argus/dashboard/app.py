"""The application: authentication, the pages and the API, and how each kind of error is answered."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from argus.client.inbox import Stale
from argus.config.limits import TOO_DEEP, is_too_deep
from argus.core.errors import ArgusError, InputError, NoModel
from argus.core.text import headline, sendable
from argus.dashboard import api, fields, notices, pages
from argus.dashboard.auth import HEADERS, TokenAuth
from argus.dashboard.rendering import STATIC, render
from argus.dashboard.sources import Sources
from argus.system.home import Home

_LARGEST_BODY_BYTES = 1_000_000
_LONGEST_COMPLAINT = 1_000


def create(home: Home, auth: TokenAuth) -> FastAPI:
    app = FastAPI(
        title="Argus",
        version=version("argus-runtime"),
        description=api.__doc__ or "",
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two load their scripts from outside
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.sources = Sources(home)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.mount(STATIC, StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (ArgusError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)

    @app.middleware("http")
    async def guarded(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        with notices.collected() as told:
            try:
                response = await auth.guard(request, lambda admitted: serve(_bounded(admitted)))
            except HTTPException as refusal:
                response = _problem(request, refusal)
        response.headers.update(HEADERS | notices.as_headers(told))
        if response.status_code == 200 and request.scope["path"].startswith(STATIC):
            response.headers["Cache-Control"] = "private, max-age=86400, immutable"
        return response

    return app


def _bounded(request: Request) -> Request:
    """A body is judged by its stated length, before any of it is read."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "A request with a body must state its Content-Length.")
    if int(request.headers.get("content-length", 0)) > _LARGEST_BODY_BYTES:
        raise HTTPException(413, f"The request is over {_LARGEST_BODY_BYTES // 1_000_000} MB, which is the limit.")
    return request


def _problem(request: Request, error: Exception) -> Response:
    status, message = _diagnosis(error, reading=request.method == "GET")
    if request.scope["path"].startswith("/api/"):
        worded = sendable(fields.reworded(message))
        return JSONResponse({"error": worded, "field": fields.named_in(worded)}, status)
    return render("problem", status, title=HTTPStatus(status).phrase, message=message)


def _diagnosis(error: Exception, *, reading: bool) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404):
            return 404, "There is nothing at this address."
        case HTTPException(__cause__=RecursionError()):
            return 400, f"The body {TOO_DEEP}."
        case RequestValidationError() if is_too_deep(error.body):
            return 400, f"The body {TOO_DEEP}."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            faults = (f"{fields.called(each['loc'][1:])}: {each['msg']}." for each in error.errors())
            return 400, headline(" ".join(faults), _LONGEST_COMPLAINT)
        case NoModel():
            offers = f", such as {' or '.join(error.offers)}, which is signed in" if error.offers else ""
            return 400, (
                f"No model is chosen. Name one under `model` in the configuration{offers}. `argus init` writes that "
                "file. Or export ANTHROPIC_API_KEY or OPENAI_API_KEY, and start `argus ui` again."
            )
        case Stale():
            return 409, str(error)
        case InputError():
            return 404 if reading else 400, str(error)
        case _:
            return 503, str(error)
