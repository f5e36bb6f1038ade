"""The service's HTTP connections. uvicorn limits only the idle time between two requests."""

import asyncio
from typing import TYPE_CHECKING, Any, cast

from rulelang import limits

if TYPE_CHECKING:
    from uvicorn.protocols.http.h11_impl import H11Protocol as HttpProtocol
else:
    from uvicorn.protocols.http.auto import AutoHTTPProtocol as HttpProtocol

_HEAD_BYTES = 64 << 10


class _BufferedTransport:
    """A transport that joins the writes of one turn of the loop.

    uvicorn writes a reply's headers and its body apart, which adds a quarter to a small request's time.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._soon = loop.call_soon
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._parts:
            self._soon(self._flush)
        self._parts.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        parts, self._parts = self._parts, []
        if parts and not self.is_closing():
            self._transport.write(b"".join(parts))


class LimitedProtocol(HttpProtocol):
    """A connection that is cut if its client keeps it waiting, or sends headers without end."""

    _waited = 0  # seconds, for this request or for the next
    _unclaimed = 0  # bytes that have come since the last request, and are not yet one

    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, _BufferedTransport(transport, self.loop)))
        self._timer: asyncio.TimerHandle = self.loop.call_later(1, self._tick)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        cycle = self.cycle
        super().data_received(data)
        if self.cycle is not cycle:
            self._waited = self._unclaimed = 0
        elif cycle is None or cycle.response_complete:
            self._unclaimed += len(data)
            # Many clients send all of a refused body before they read the refusal.
            unread = 8 * limits.REQUEST_BYTES if cycle and cycle.more_body else 0
            if self._unclaimed > _HEAD_BYTES + unread:
                self.transport.abort()

    def _tick(self) -> None:
        cycle = self.cycle
        is_ours = cycle and not (cycle.more_body or cycle.response_complete or self.flow.write_paused)
        self._waited = 0 if is_ours else self._waited + 1
        if self._waited >= limits.CONNECTION_SECONDS:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(1, self._tick)
