"""Fuzzes the CSV reader: `python -m tests.fuzz.csv_chunks -max_total_time=120` (needs atheris).

For any bytes it gives records or a message, and the same ones wherever the chunks are cut.
"""

import sys

from tests.formats.reading import read

# The fuzzer cannot see into regexes, so most bytes stand for one that they look for.
MOSTLY_SYNTAX = (b'""",,;\t|\r\n\n  aa1' * 15)[:240] + b"sep=\0\xef\xbb\xbf\xc3\xa9\xc2\xa0\xff\x1a\x0c-"


def check(data):
    delimiter, sizes = ",;\t|"[len(data) % 4], [byte % 9 + 1 for byte in data[:8]]
    text = data[8:].translate(MOSTLY_SYNTAX)
    read("csv", text)
    # The header comes in a block of its own, as finding it looks at all that a pipe has sent so far.
    for header in (f"a{delimiter}b\n", f"a{delimiter} b\n", "a\n"):
        whole, cut = (
            read("csv", header.encode() + text, [len(header), *blocks], delimiter=delimiter, header_row=1)
            for blocks in ([], sizes * 20)
        )
        # Of two faults in one file, either may be met first.
        assert whole == cut or (isinstance(whole, str) and isinstance(cut, str))


if __name__ == "__main__":
    import atheris

    atheris.instrument_all()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
