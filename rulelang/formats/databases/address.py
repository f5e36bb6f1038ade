"""The names of databases and of their tables: `shop.db#orders` and `postgresql://host/shop#orders`."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from rulelang.formats.errors import FileError

_SQLITE = re.compile(r"(?is)(.*?\.(?:db|sqlite3?))(?:#(.*))?")
_URL = re.compile(r"(?s)([A-Za-z][A-Za-z0-9+.:-]+)://(.*)")
_is_other_database = re.compile("sql|postgres|jdbc|maria|oracle|duckdb|mongo").search
_SECRETS = ("password", "sslpassword", "oauth_client_secret")
_FORMS = "a database is `FILE.db#TABLE` or `postgresql://USER@HOST/DATABASE#TABLE`"


class ServerUrl(str):
    """The URL of a server without its passwords. It has those in `secrets`, and loses them in a pickle."""

    secrets: Mapping[str, str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ServerUrl, (str(self),)


class Address(Struct, frozen=True):
    """A SQLite file or a PostgreSQL database, and what follows its `#`: a table, or an output's schema."""

    database: str
    part: str | None = None

    @property
    def is_server(self) -> bool:
        return isinstance(self.database, ServerUrl)

    def __str__(self) -> str:
        return f"{self.database}#{self.part}" if self.part else str(self.database)


def is_url(name: str) -> bool:
    return bool(_URL.fullmatch(name))


def address_of(name: str) -> Address | None:
    """None for the name of an ordinary file. Raises FileError for the URL of another kind of database."""
    if isinstance(url := without_passwords(name), ServerUrl):
        database, _, part = url.rpartition("#") if "#" in url else (url, "", "")
        return Address(_server_url(database, url.secrets), unquote(part) or None)
    found = _SQLITE.fullmatch(name)
    if not found or os.path.isdir(found[1]) or (found[2] is not None and os.path.lexists(name)):
        return None
    return Address(found[1], found[2] or None)


def file_of(name: str) -> str:
    """The file that holds a table of SQLite. Any other name is left as it is."""
    address = None if is_url(name) else address_of(name)
    return address.database if address else name


def without_passwords(name: str) -> str:
    """A URL as a ServerUrl, which is safe to show. Any other name is left as it is. Raises FileError."""
    if isinstance(name, ServerUrl) or not (found := _URL.fullmatch(name)):
        return name
    scheme, (user, at, place) = found[1].lower(), found[2].rpartition("@")
    if scheme not in ("postgresql", "postgres"):
        if _is_other_database(scheme) or scrubbed(name) != name:
            raise FileError(f"a URL that starts with `{scheme}://` cannot be used", _FORMS)
        return name
    if re.search("[/?#]", user):
        if ":" in user:  # where the password ends is in doubt, so nothing of it is repeated
            raise FileError(
                "the URL of a database has an `@` after a `/`, `?` or `#`",
                "in a password or a name, write these as %40, %2F, %3F and %23; or set PGPASSWORD",
            )
        user, at, place = "", "", found[2]
    user, colon, password = user.partition(":")
    secrets = {"password": unquote(password)} if colon else {}
    place, hash, part = place.rpartition("#") if "#" in place else (place, "", "")
    place, _, options = place.partition("?")
    kept = []
    for option in filter(None, options.split("&")):
        key, _, value = option.partition("=")
        if (key := unquote(key).lower()) in _SECRETS:
            secrets[key] = unquote(value)
        else:
            kept.append(option)
    query = "?" * bool(kept) + "&".join(kept)
    return _server_url(f"{scheme}://{user.replace('@', '%40')}{at}{place}{query}{hash}{part}", secrets)


def scrubbed(text: str) -> str:
    """Any text, without the passwords of the URLs in it."""
    text = re.sub(r"(://[^\s:/]*):\S*@", r"\1@", text)
    return re.sub(rf"(?i)([?&](?:{'|'.join(_SECRETS)})=)[^\s&#]*", r"\1", text) if "://" in text else text


def _server_url(text: str, secrets: Mapping[str, str]) -> ServerUrl:
    url = ServerUrl(text)
    url.secrets = secrets
    return url
