"""The service as an ASGI application.

A decision is answered here directly, as Starlette's routing and request objects would take longer than the
rules do. Starlette has the other pages.
"""

import json
from collections.abc import Mapping
from functools import partial
from itertools import count
from secrets import token_hex
from time import perf_counter
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from rulelang import limits
from rulelang.service import metrics, openapi, problems
from rulelang.service.catalog import Catalog
from rulelang.service.decision_log import DecisionLog
from rulelang.service.decisions import Question, decide
from rulelang.service.pool import Pool
from rulelang.service.problems import Problem
from rulelang.service.time_slice import TimeSlice
from rulelang.service.versions import Version
from rulelang.web.guard import Guard
from rulelang.wording import cut, listed

_PREFIX = "/v1/"
_JSON = "application/json"
_ID_HEADER = openapi.ID_HEADER.lower().encode()
# A larger body would not be done within its time slice.
_MOST_INLINE_BYTES = 32 << 10

Headers = Mapping[bytes, bytes]


class Service:
    """The application of one process. Make it in the main thread, and close it."""

    def __init__(self, catalog: Catalog, guard: Guard, log: DecisionLog | None) -> None:
        self._metrics = metrics.Metrics()
        self._catalog = catalog
        self._guard = guard
        self._log = log
        self._time_slice = TimeSlice()
        self._pool = Pool()
        self._ids = map(f"{token_hex(8)}-{{}}".format, count(1))
        routes = [
            Route("/v1", self._list),
            Route("/openapi.json", self._describe),
            Route("/metrics", self._count),
            Route("/healthz", PlainTextResponse("ok\n"), methods=["GET"]),
        ]
        self._pages = Starlette(routes=routes, exception_handlers={HTTPException: self._no_page})
        self._pages.router.redirect_slashes = False

    def close(self) -> None:
        self._time_slice.close()
        self._pool.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        try:
            self._admit(scope["path"], headers)
            decides = scope["path"].startswith(_PREFIX)
            await (
                self._decide(scope, headers, receive, send) if decides else self._pages(scope, receive, send)
            )
        except Problem as problem:
            await self._refusal(problem)(scope, receive, send)

    def _refusal(self, problem: Problem) -> Response:
        self._metrics.add_refusal(problem.status)
        return Response(problem.body, problem.status, problem.headers, problems.MEDIA_TYPE)

    def _admit(self, path: str, headers: Headers) -> None:
        host, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        if not self._guard.is_own(host, None if origin is None else origin.decode("latin-1")):
            own = self._guard.hosts[0]
            raise Problem(403, f"the service answers only requests with `Host: {own}`, and no web page")
        if self._guard.has_token and path != "/healthz":
            scheme, _, token = headers.get(b"authorization", b"").decode(errors="replace").partition(" ")
            if not (self._guard.accepts(token.strip()) and scheme.lower() == "bearer"):
                message = "send the service's token, as `Authorization: Bearer TOKEN`"
                raise Problem(401, message, {"WWW-Authenticate": "Bearer"})

    async def _decide(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        start, version = perf_counter(), self._version(scope["path"][len(_PREFIX) :])
        if scope["method"] != "POST":
            raise Problem(405, "a decision takes POST, with the record as its body", {"Allow": "POST"})
        _refuse_other_content(headers)
        explains = bool(scope["query_string"]) and _explains(scope["query_string"], version)
        if (body := await _body(receive)) is None:
            return
        question = Question(next(self._ids), body, explains, self._log is not None)
        is_small = len(body) <= _MOST_INLINE_BYTES
        answer = self._time_slice.attempt(partial(decide, version, question)) if is_small else None
        answer = answer or await self._pool.decide(version, question)
        if self._log and answer.log:
            self._log.write(answer.log)
        self._metrics.add(version, answer, perf_counter() - start)
        own = [
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % len(answer.body)),
            (_ID_HEADER, question.id.encode()),
        ]
        await send({"type": "http.response.start", "status": 200, "headers": own})
        await send({"type": "http.response.body", "body": answer.body})

    def _version(self, name: str) -> Version:
        if (entry := self._catalog.entries.get(name)) is None:
            served = listed([each.name for each in self._catalog.versions], "and")
            raise Problem(404, f"no rules are called `{cut(name, 60)}`; the service has {served}")
        if entry.version is None:
            raise Problem(404, f"{entry.path} is not served: {entry.problem or 'it is still being read'}")
        return entry.version

    def _list(self, request: Request) -> Response:
        entries = [
            {
                "name": name,
                "version": entry.version and entry.version.id,
                "ports": entry.version.program.ports if entry.version else [],
                "problem": entry.problem,
            }
            for name, entry in self._catalog.entries.items()
        ]
        return Response(json.dumps(entries, separators=(",", ":")), media_type=_JSON)

    def _describe(self, request: Request) -> Response:
        return Response(
            json.dumps(openapi.description(self._catalog.versions, self._guard.has_token)), media_type=_JSON
        )

    async def _count(self, request: Request) -> Response:
        return Response(await self._metrics.text(), media_type=metrics.MEDIA_TYPE)

    async def _no_page(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        message = "this page takes GET" if error.status_code == 405 else "there is no such page; see GET /v1"
        return self._refusal(Problem(error.status_code, message, dict(error.headers or {})))


def _too_large() -> Problem:
    return Problem(
        413, f"the body is past the limit of {limits.REQUEST_BYTES >> 20} MiB; send several requests"
    )


def _refuse_other_content(headers: Headers) -> None:
    """A web page can send a form or plain text anywhere, but JSON only where it is allowed to."""
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        raise Problem(415, f"send JSON, with `Content-Type: {_JSON}`")
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise Problem(415, "send the body uncompressed")
    if int(headers.get(b"content-length", 0)) > limits.REQUEST_BYTES:
        raise _too_large()


def _explains(query: bytes, version: Version) -> bool:
    given = parse_qs(query.decode("latin-1"), keep_blank_values=True)
    if given not in ({"explain": ["true"]}, {"explain": ["false"]}):
        raise Problem(
            400, "the only query is `explain=true`; params and `now` are set when the service starts"
        )
    explains = given["explain"] == ["true"]
    if explains and version.program.masks:
        raise Problem(403, "these rules mask their data, and an explanation would show it")
    return explains


async def _body(receive: Receive) -> bytes | None:
    """None if the caller has gone."""
    parts, size = [], 0
    while (message := await receive())["type"] == "http.request":
        parts.append(message["body"])
        if (size := size + len(parts[-1])) > limits.REQUEST_BYTES:
            raise _too_large()
        if not message["more_body"]:
            return b"".join(parts)
    return None
