"""Looks for dead arms in a process of its own, so that a proof never slows the typing and can be cut off."""

import asyncio
import pickle
import sys

from msgspec.structs import replace

from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.diagnostics import Diagnostic
from rulelang.source import Source

_SECONDS = 20.0


async def dead_arms(source: Source, files: Files) -> list[Diagnostic]:
    """For rules that check. `files` has read all that they need."""
    # -P keeps the user's folder, where the editor starts us, off the path of imports.
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE
    )
    try:
        answer, _ = await child.communicate(pickle.dumps((source, files)))
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return pickle.loads(answer) if child.returncode == 0 else []


def _answer() -> None:
    from rulelang.analysis.prove import prove

    source, files = pickle.load(sys.stdin.buffer)
    program = check(source, files=files).result
    assert program is not None
    findings = prove(program, dead_only=True, seconds=_SECONDS)
    # The rules still run, so in an editor these are no errors.
    pickle.dump([replace(each.diagnostic, severity="warning") for each in findings], sys.stdout.buffer)


if __name__ == "__main__":
    _answer()
