"""A row of CSV as text, with quotes only where they must be."""

from collections.abc import Sequence

from rulelang.values.text import SPACES


def csv_line(cells: Sequence[str], delimiter: str) -> str:
    """Without its line end."""
    line = delimiter.join(cells)
    if line.count(delimiter) >= len(cells) or '"' in line or "\n" in line or "\r" in line:
        del line  # it may be huge
        line = delimiter.join(
            [
                '"' + cell.replace('"', '""') + '"'
                if delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell
                else cell
                for cell in cells
            ]
        )
    # It must not read back as a blank line.
    return f'"{line}"' if len(cells) < 2 and not line.strip(SPACES) else line
