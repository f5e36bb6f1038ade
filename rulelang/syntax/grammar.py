"""Lark's LALR parser for `grammar/rulelang.lark`, kept in the user's cache folder once it is built."""

import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import lark
import platformdirs

from rulelang.syntax.builder import Builder


def grammar_text() -> str:
    here = Path(__file__)
    in_wheel, in_checkout = here.with_name("rulelang.lark"), here.parents[2] / "grammar" / "rulelang.lark"
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")


@cache
def lark_parser() -> lark.Lark:
    """Lark writes its cache in place and trusts what it reads. So each process that builds the parser
    writes a file of its own, and the others use that file only once a checksum beside it matches.
    """
    version = _checksum(f"{grammar_text()} {lark.__version__} {sys.version_info[:2]}".encode())
    try:
        folder = platformdirs.user_cache_path("rulelang", ensure_exists=True)
    except (OSError, RuntimeError):  # there is no home folder, or it is read-only
        return _parser(None)
    for checksum in folder.glob(f"parser-{version}-*.crc"):
        with suppress(OSError, ValueError):
            if checksum.read_text() == _checksum((path := checksum.with_suffix("")).read_bytes()):
                return _parser(path)
    built = _parser(path := folder / f"parser-{version}-{os.urandom(4).hex()}")
    with suppress(OSError):
        path.with_suffix(".crc").write_text(_checksum(path.read_bytes()))
    return built


def _parser(cache_file: Path | None) -> lark.Lark:
    return lark.Lark(
        grammar_text(),
        parser="lalr",
        lexer="basic",  # unused: our own lexer feeds the parser
        start=["file", "lone_expression"],
        keep_all_tokens=True,
        transformer=Builder(),
        cache=str(cache_file) if cache_file else False,
    )


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
