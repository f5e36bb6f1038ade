"""Settings that only a process of our own may make, for the sake of speed."""

import atexit
import gc
import sys

# Records make few cycles, and at Python's default a run spends up to a fifth of its time looking for them.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _WithoutUnusedLibraries:
    """PyArrow imports these wherever they are installed, which takes half a second."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in ("numpy", "pandas"):
            raise ModuleNotFoundError(f"the command does not use {name}", name=name)


def tune_process() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # so that the last collection has nothing to look through
    sys.meta_path.insert(0, _WithoutUnusedLibraries)
