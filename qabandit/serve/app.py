"""The JSON API and the pages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from qabandit import __version__
from qabandit.core.errors import UserError
from qabandit.serve.access import Access
from qabandit.serve.messages import Asked, Rating
from qabandit.serve.metrics import Metrics
from qabandit.serve.service import Service
from qabandit.serve.status import UNNAMED, Status
from qabandit.serve.status_page import status_page
from qabandit.serve.templates import render

LARGEST_REQUEST_BYTES = 2**20
PAGE = Path(__file__).with_name("page")
PUBLIC = {"/", "/health", "/api/openapi.json", *(f"/{file.name}" for file in PAGE.iterdir())}
"""What holds nothing of any user's, and needs no token. The page has to load before it can ask for one."""
STATUS_PAGE = "/status"
STATUS_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def build_app(service: Service, access: Access) -> FastAPI:
    app = FastAPI(title="qabandit", version=__version__, docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    # Questions queue for a thread of their own, so that no rating waits behind them.
    model_thread, answerer, metrics = ThreadPoolExecutor(1), service.answerer, Metrics()

    @app.post("/api/answer")
    async def answer(asked: Asked) -> dict[str, Any]:
        """Answer a question, and log the answer under the `id` by which to rate it."""
        with metrics.seconds.time():
            reply = await asyncio.wrap_future(model_thread.submit(answerer.answer, asked))
        metrics.answers.labels(reply["model"]).inc()
        return reply

    @app.post("/api/rate")
    def rate(given: Rating) -> dict[str, Any]:
        """Rate an answer from 0 (wrong) to 1 (right), correct it, or withdraw both with null. The latest counts."""
        row = answerer.log.revise(given.id, given.applied_to)
        if row is None:
            raise HTTPException(404, "The log has no answer with this id.")
        if row["rating"] is not None:
            metrics.ratings.labels(row.get("model", UNNAMED)).observe(row["rating"])
        return {key: row[key] for key in ("id", "rating", "correction") if key in row}

    @app.get("/api/status")
    def status() -> Status:
        """Ratings by model and over time, the running trial, the history, and the questions most often rated wrong.

        With a token, `most_wrong` is null: all who may ask have that token, and must not read each other's questions.
        """
        found = service.status()
        if access.token:
            found.most_wrong = None
        return found

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It needs no token, and says only that the server is up with a model loaded."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """Prometheus's text format."""
        text = metrics.text(answerer.lineup().serving.name, service.improver)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get(STATUS_PAGE, include_in_schema=False)
    def status_as_a_page() -> HTMLResponse:
        page = status_page(status(), "Status").encode(errors="replace")
        return HTMLResponse(page, headers={"Content-Security-Policy": STATUS_POLICY})

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(render("ask.html", documents=answerer.library is not None))

    app.mount("/", StaticFiles(directory=PAGE))
    for kind in (RequestValidationError, UserError, OSError):
        app.add_exception_handler(kind, _explain)
    _guard(app, access, metrics)
    return app


def _guard(app: FastAPI, access: Access, metrics: Metrics) -> None:
    """The last to be added is the first to see a request."""
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_REQUEST_BYTES)

    @app.middleware("http")
    async def admit(request: Request, onward: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            path = request.scope["path"]
            if path == STATUS_PAGE:
                access.admit_to_a_page(request.headers)
            elif request.method not in ("GET", "HEAD") or path not in PUBLIC:
                access.admit(request.headers)
            response = await onward(request)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        metrics.replies.labels(response.status_code).inc()
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=access.host_names)


async def _explain(_: Request, error: Exception) -> JSONResponse:
    """One sentence. FastAPI's own reply repeats the input, and fails on one that JSON cannot hold."""
    if isinstance(error, OSError):
        logging.getLogger(__name__).error("Cannot write to the log: %s", error)
        return JSONResponse({"detail": "The server cannot write to its log, so this was not saved."}, 503)
    detail = str(error)
    if isinstance(error, RequestValidationError):
        detail = " ".join(f"{mistake['loc'][-1]!a}: {mistake['msg']}." for mistake in error.errors())
    return JSONResponse({"detail": detail}, 422)
