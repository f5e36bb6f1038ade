"""The names of tables and columns: which a database can hold, and which column a field stands for."""

from collections.abc import Collection, Sequence
from itertools import count

from rulelang.diagnostics import printable
from rulelang.formats.databases.base import Column
from rulelang.formats.errors import FileError
from rulelang.io.databases.base import Database


def refuse_unfit(database: Database, shown: str, names: Sequence[str], what: str) -> None:
    """Raises FileError for a name that would be cut, or that would collide with another."""
    first: dict[str, str] = {}
    for name in names:
        other = first.setdefault(database.folded(name), name)
        if _storable(name) != name or not name:
            cause = f"`{printable(_storable(name))}` cannot be a name there"
        elif _cut(name, database.longest_name) != name:
            cause = f"the name `{name}` is past the limit of {database.longest_name} bytes, and would be cut"
        elif other != name:
            cause = f"`{other}` and `{name}` would be one name, as letter case does not count there"
        else:
            continue
        raise FileError(f"cannot write {shown}: {cause}", f"rename the {what}")


def column_names(database: Database, shown: str, headings: Sequence[str], lenient: bool) -> list[str]:
    """The headings. No rule can rename a field of `errors`, so with `lenient` an unfit one gets a number."""
    if not lenient:
        refuse_unfit(database, shown, headings, "field")
        return list(headings)
    names: dict[str, str] = {}
    for heading in reversed(headings):  # the fields that every error record has keep their names
        whole, most = _storable(heading), database.longest_name
        numbered = (f"{_cut(whole, most and most - 8)} ({number})" for number in count(2))
        name = whole if whole and _cut(whole, most) == whole else next(numbered)
        while database.folded(name) in names:
            name = next(numbered)
        names[database.folded(name)] = name
    return list(reversed(names.values()))


def matching(name: str, columns: Sequence[Column], others: Collection[str] = ()) -> Column | None:
    """The column of that name; or else the only one that differs in letter case, unless it is another's."""
    alike = [column for column in columns if column.name.lower() == name.lower()]
    if exact := next((column for column in alike if column.name == name), None):
        return exact
    has_rival = any(other != name and other.lower() == name.lower() for other in others)
    return alike[0] if len(alike) == 1 and not has_rival else None


def _storable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def _cut(name: str, most_bytes: int | None) -> str:
    return name.encode()[:most_bytes].decode(errors="ignore")
