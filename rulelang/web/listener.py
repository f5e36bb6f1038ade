"""The socket that a server listens on."""

import socket

from rulelang.diagnostics import Refused
from rulelang.formats.errors import reason


def listen(host: str, port: int) -> socket.socket:
    """Raises Refused."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1_024)
    except OSError as error:
        cause = reason(error).partition(" (while")[0]
        raise Refused(
            f"cannot listen on port {port} of {host}: {cause}", "name another with --port"
        ) from None
    # Connections inherit this. Without it, the second part of a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
