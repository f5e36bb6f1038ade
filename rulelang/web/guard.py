"""The checks that keep other machines and web pages from using a server."""

import secrets

LOOPBACK = "127.0.0.1"


class Guard:
    """Who may use the server at this address. With no token, anyone who reaches it may."""

    def __init__(self, host: str, port: int, token: str | None) -> None:
        # On another address, the names by which it is reached are not known, and the token must do.
        names = (LOOPBACK, "localhost") if host == LOOPBACK else ()
        self.hosts = [f"{name}:{port}" for name in names] + list(names if port == 80 else ())
        self.has_token = token is not None
        self._token = None if token is None else token.encode(errors="replace")

    def is_own(self, host: str | None, origin: str | None) -> bool:
        """Whether a request is for this server, and from no other site. A site can point its name here."""
        return not self.hosts or ((host or "").lower() in self.hosts and origin in (None, f"http://{host}"))

    def accepts(self, token: str) -> bool:
        return self._token is None or secrets.compare_digest(token.encode(errors="replace"), self._token)
