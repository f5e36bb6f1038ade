"""Coverage-guided fuzzing, run by hand. It needs `pip install atheris`, and takes libFuzzer's flags:

    python -m tests.fuzz rules -max_total_time=120

The targets are the keys of SEEDS in seeds.py. An input that fails is saved in the current folder.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rulelang"]):
    from tests.fuzz import seeds, targets

target = getattr(targets, sys.argv[1])
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds.SEEDS[target]):
        Path(corpus, str(number)).write_bytes(seed.encode())
    flags = ["-timeout=10", "-max_len=400", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], *flags, corpus], lambda data: target(data.decode(errors="ignore")))
    atheris.Fuzz()
