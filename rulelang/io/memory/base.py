"""A source in memory, and the destination that gives its results back as data of the same kind."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar

from rulelang.formats.base import OutputSchema, Writer
from rulelang.io.base import Destination, OpenSource, Output
from rulelang.io.memory.results import Origins, ResultKind

NAME = "<data>"


class MemorySource(OpenSource, ABC):
    """The caller's own data. `writer` is the class that gathers the results for it."""

    writer: ClassVar[type[Writer]]
    kind: ResultKind  # of its results

    @abstractmethod
    def result(self, writer: Any, origins: Origins | None) -> Any:
        """What a finished writer has gathered, as the caller gets it. A total has no `origins`."""

    def errors(self, writer: Any) -> Any:
        """As `result`, for the error records."""
        return self.result(writer, None)


class MemoryDestination(Destination):
    """A writer of one class for each port. `writers` has those that have started."""

    def __init__(self, kind: type[Writer]) -> None:
        self.writers: dict[str, Any] = {}
        self._kind = kind

    def output(self, port: str) -> Output:
        self.writers[port] = None  # in the order of the ports, whenever each starts
        return Output([port], self._kind, partial(self._start, port))

    def _start(self, port: str, schema: OutputSchema) -> Writer:
        self.writers[port] = writer = self._kind(schema)
        return writer
