"""One rules file with its data, and the caches that make the next request about them quick."""

import hashlib
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from rulelang.analysis.sample import Sample, paths_in, read_samples, reading_of, type_of_samples
from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.checker.params import complete_params, read_params
from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.ide.forms.document import CardTree, Document
from rulelang.ide.forms.names import Names
from rulelang.io.files.inputs import files_below, input_files
from rulelang.io.files.paths import stamp
from rulelang.io.files.stamped_files import StampedFiles
from rulelang.io.sources import NamedSource
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.source import Source
from rulelang.syntax.words import written_name
from rulelang.ui.evaluation import Evaluation
from rulelang.ui.folder import Folder, OutsideFiles
from rulelang.ui.rules_file import RulesFile
from rulelang.ui.starter import amounts_in, starter
from rulelang.values.settings import Settings
from rulelang.values.types import RECORD, Type

_KEPT_DOCUMENTS = 4


class Project:
    """`data` is a file, a folder or a table, or empty. Its methods raise Refused or RulesError."""

    def __init__(self, folder: Folder, rules: str, data: str) -> None:
        if not rules.endswith(".rules") and not (os.path.isfile(rules) and folder.was_given(rules)):
            raise Refused(f"{rules} is no rules file", "its name must end in .rules")
        self.folder = folder
        self.rules = folder.checked(rules)
        self.data = data and folder.checked(data)
        self.outside = OutsideFiles(folder)
        self._documents: dict[str, tuple[Document, StampedFiles]] = {}
        self._samples: tuple[object, list[Sample]] | None = None
        self.data_type = RECORD  # of the samples that were read last
        self._amounts: set[str] = set()
        self._evaluation: tuple[object, Evaluation] | None = None
        self._wanted: object = None  # the evaluation that was asked for last
        self._checking = threading.Lock()
        self._evaluating = threading.Lock()

    def on_disk(self) -> RulesFile:
        return RulesFile(self.folder.checked(self.rules))

    def starter(self) -> str:
        """The text for a file that is not there yet."""
        if files := self.data and self.inputs():
            # If the data cannot be read yet, the page says why, and offers the line that it needs.
            with suppress(FileError):
                return starter(self.data, files)
        return ""

    def inputs(self, name: str | None = None) -> Sequence[NamedSource]:
        """Those of the data, or of another file."""
        if not (name := name or self.data):
            raise Refused("no data is open", "choose a file to see what the rules do")
        if database := self.folder.database(name):
            return [database]
        files = input_files(name, ReadOptions(), None, lambda path: not self.folder.holds(path), [])
        for file in files:
            self.folder.checked(file.path)
        return files

    def source(self, text: str) -> Source:
        return Source.of_file(self.rules, text)

    def document(self, text: str) -> Document:
        with self._checking:
            found = self._documents.pop(text, None)
            if found is None or any(stamp(path) != old for path, old in list(found[1].stamps.items())):
                files = StampedFiles(self.outside)
                found = Document(self.source(text), files), files
            self._documents = dict([*self._documents.items(), (text, found)][-_KEPT_DOCUMENTS:])
            return found[0]

    def cards(self, text: str) -> CardTree:
        found = self._documents.get(text)
        return found[0] if found else CardTree(self.source(text))

    def compiled(self, text: str) -> CompiledRules:
        return CompiledRules(self.source(text), Files(self.outside), Settings(), {})

    def stamps(self) -> str:
        """Text that changes when the data does, or a table or an include."""
        paths = {path for _, files in list(self._documents.values()) for path in list(files.stamps)}
        return " ".join([self.data_stamp(), *map(stamp, sorted(paths))])

    def data_stamp(self) -> str:
        """That of a folder is of the files that are read in it, which can change while it does not."""
        if not os.path.isdir(self.data):
            return stamp(self.data)
        found = hashlib.sha256()
        with suppress(FileError):
            for inside in files_below(self.data, (), lambda path: not self.folder.holds(path)):
                found.update(ascii((inside, stamp(os.path.join(self.data, *inside)))).encode())
        return found.hexdigest()

    def names(self, document: Document) -> Names:
        return document.names(self.columns(), self._amounts)

    def columns(self) -> dict[str, Type]:
        """The fields of the sample that was read last, by their paths as rules write them."""
        found = paths_in(self.data_type)
        return {".".join(map(written_name, path)): type for path, type in found if all(path)}

    def last_evaluation(self) -> Evaluation | None:
        return self._evaluation[1] if self._evaluation else None

    def samples(self, program: Program | None) -> list[Sample]:
        """They are read again only if the data has changed, or these rules would read it otherwise."""
        program = program or check(Source("", "")).sound()
        key = self.data_stamp(), reading_of(program)
        if self._samples and self._samples[0] == key:
            # The header that the rules need may stand below a title.
            with suppress(RulesError):
                for each in self._samples[1]:
                    BoundInput(program, each.name, each, constants=each.constants)
                return self._samples[1]
        samples = read_samples(self.inputs(), program)
        self._samples, self.data_type = (key, samples), type_of_samples(samples)
        self._amounts = amounts_in(samples, program.settings)
        return samples

    def evaluation(self, text: str, params: Mapping[str, str]) -> Evaluation:
        """A request for another text cuts this one off, with Superseded."""
        document = self.document(text)
        key = self._wanted = (document, self.data_stamp(), dict(params))
        with self._evaluating:
            if not self._evaluation or self._evaluation[0] != key:
                self._evaluation = key, self.evaluate(document, params, lambda: self._wanted != key)
            return self._evaluation[1]

    def tried(self, document: Document, params: Mapping[str, str]) -> Evaluation:
        """For rules that check, and may read the data otherwise. The samples at hand stay as they are."""
        program = document.program
        assert program is not None
        is_alike = self._samples and self._samples[0] == (self.data_stamp(), reading_of(program))
        samples = self.samples(program) if is_alike else read_samples(self.inputs(), program)
        return Evaluation(document, samples, datetime.now(UTC), values_of(program, params), bool)

    def evaluate(
        self,
        document: Document,
        params: Mapping[str, str],
        is_stale: Callable[[], bool] = lambda: False,
        most: int | None = None,
    ) -> Evaluation:
        if (program := document.program) is None:
            if self.data and not self._samples:
                self.samples(None)
            raise Refused("the rules have errors, so nothing was counted")
        return Evaluation(
            document, self.samples(program), datetime.now(UTC), values_of(program, params), is_stale, most
        )


def values_of(program: Program, params: Mapping[str, str]) -> dict[str, Any]:
    """Every param's value. Raises RulesError."""
    given = {name: text for name, text in params.items() if name in program.params and text}
    return complete_params(program, read_params(program, given))
