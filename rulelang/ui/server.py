"""The web server: one gate, the page, and the requests of `Api`."""

import json
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request as HttpRequest
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rulelang import limits
from rulelang.diagnostics import Refused, RulesError
from rulelang.ui.api import Api, Request
from rulelang.ui.evaluation import Superseded
from rulelang.ui.rules_file import ChangedOnDisk
from rulelang.web import listener
from rulelang.web.guard import LOOPBACK, Guard

STATIC = Path(__file__).with_name("static")
# The browser keeps unsaved edits by port, so a server that is started again should get the same one.
USUAL_PORT = 8457
MOST_BYTES = 8 << 20

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="style-nonce" content="{nonce}">
<title>rulelang</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/main.css?token={token}">
<script type="module" src="/main.js?token={token}"></script>
<div id="app"></div>
</html>
"""


class Gate:
    """Lets in only the page's own requests: those with the token, for this host, from no other origin."""

    def __init__(self, app: ASGIApp, port: int, token: str, nonce: str) -> None:
        self._app = app
        self._guard = Guard(LOOPBACK, port, token)
        self._headers = {
            "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
            f"style-src 'self' 'nonce-{nonce}'; img-src data:; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        refusal = PlainTextResponse("Open the address that `rulelang ui` printed, with its token.", 403)
        await (self._app if self._admits(HttpRequest(scope)) else refusal)(scope, receive, with_headers)

    def _admits(self, request: HttpRequest) -> bool:
        is_own = self._guard.is_own(request.headers.get("host"), request.headers.get("origin"))
        return is_own and self._guard.accepts(request.query_params.get("token", ""))


def application(api: Api, port: int, token: str) -> ASGIApp:
    nonce = secrets.token_urlsafe(16)
    page = _PAGE.format(token=token, nonce=nonce)
    requests = [name for name in vars(Api) if not name.startswith("_")]
    routes = [
        Route("/", lambda _: HTMLResponse(page)),
        Route("/main.js", lambda _: FileResponse(STATIC / "main.js", media_type="text/javascript")),
        Route("/main.css", lambda _: FileResponse(STATIC / "main.css", media_type="text/css")),
        *(Route(f"/api/{name}", _endpoint(getattr(api, name)), methods=["POST"]) for name in requests),
    ]
    return Gate(Starlette(routes=routes), port, token, nonce)


def _endpoint(handle: Callable[[Request], Any]) -> Callable[[HttpRequest], Awaitable[Response]]:
    async def endpoint(request: HttpRequest) -> Response:
        body = bytearray()
        async for part in request.stream():
            if len(body := body + part) > 2 * MOST_BYTES:  # it can hold the text before, too
                return _refusal(413, f"the visual editor takes rules of up to {MOST_BYTES >> 20} MiB")
        return await run_in_threadpool(_answer, handle, bytes(body))

    return endpoint


@limits.deep_recursion()
def _answer(handle: Callable[[Request], Any], body: bytes) -> Response:
    try:
        return _json(handle(msgspec.json.decode(body, type=Request)))
    except msgspec.DecodeError as error:
        return _refusal(400, f"the request cannot be read: {error}")
    except Superseded:
        return _refusal(410, "the text has changed since")
    except Refused as refusal:
        return _refusal(409 if isinstance(refusal, ChangedOnDisk) else 422, refusal.message, refusal.hint)
    except RulesError as error:
        return _refusal(422, error.diagnostics[0].message, error.diagnostics[0].hint)


def _refusal(status: int, message: str, hint: str | None = None) -> Response:
    return _json({"message": message, "hint": hint}, status)


def _json(answer: Any, status: int = 200) -> Response:
    # Python's own encoder can write half of a surrogate pair, which data may hold.
    text = json.dumps(answer, separators=(",", ":"), default=msgspec.structs.asdict)
    return Response(text, status, media_type="application/json")


def listen(port: int | None) -> socket.socket:
    """Raises Refused."""
    if port is None:
        with suppress(Refused):
            return listener.listen(LOOPBACK, USUAL_PORT)
    return listener.listen(LOOPBACK, port or 0)


def serve(api: Api, listening: socket.socket, token: str) -> None:
    """Answer until the process is interrupted."""
    app = application(api, listening.getsockname()[1], token)
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=1)
    try:
        uvicorn.Server(config).run([listening])
    finally:
        api.cancel(Request())
