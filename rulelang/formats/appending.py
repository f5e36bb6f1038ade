"""What appending means for the columns of a file, in any format."""

from collections.abc import Sequence

from rulelang.formats.base import OutputSchema
from rulelang.formats.errors import FileError
from rulelang.wording import listed, loose


def cannot_append(name: str, cause: str, hint: str = "move it away, or choose another output") -> FileError:
    return FileError(f"cannot append to {name}: {cause}", hint)


def _is_nested_with(heading: str, others: Sequence[str]) -> bool:
    """Flattened, a record that is always null is the column `a`, and otherwise `a.b`."""
    return any(heading.startswith(f"{each}.") or each.startswith(f"{heading}.") for each in others)


def matched_columns(
    name: str, earlier: Sequence[str], new: Sequence[str], schema: OutputSchema
) -> tuple[list[str], list[int | None]]:
    """The headings of the whole, and for each its position among the new ones. Raises FileError.

    The earlier order stays. An errors file takes any column, as its records come in any shape.
    """
    free = dict(enumerate(new))
    positions: list[int | None] = [None] * len(earlier)
    for spelled in (str, loose):
        by_heading: dict[str, list[int]] = {}
        for at, heading in free.items():
            by_heading.setdefault(spelled(heading), []).append(at)
        for at, heading in enumerate(earlier):
            if positions[at] is None and (found := by_heading.get(spelled(heading))):
                positions[at] = position = found.pop(0)
                del free[position]
    # Where the records make the columns, one that they all lack is null.
    lacking = (
        [] if schema.is_open else [each for each, at in zip(earlier, positions, strict=True) if at is None]
    )
    extra = [each for each in free.values() if not (schema.flatten and _is_nested_with(each, earlier))]
    if earlier and not schema.lenient and (extra or lacking):
        causes = [f"it has no column {listed(extra)}"] if extra else []
        causes += [f"this run has no column {listed(lacking)}"] if lacking else []
        hint = "give the rules a `keep` with the columns that it has, or start a new output"
        if "_rules" in (*extra, *lacking):
            hint = "pass --trace in every run that appends to it, or in none"
        raise cannot_append(name, ", and ".join(causes), hint)
    return [*earlier, *free.values()], [*positions, *free]
