"""The destination of a run that writes tables, all in one transaction."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import partial
from typing import Literal

from rulelang.formats.base import ERROR_FIELDS, Batch, Reader, RecordBatch
from rulelang.formats.databases.address import Address
from rulelang.formats.databases.base import Column
from rulelang.formats.databases.readers import require_driver
from rulelang.formats.errors import FileError
from rulelang.io.base import Destination, Input, OpenSource, Output, RunSummary, Source
from rulelang.io.databases.base import Database, Table
from rulelang.io.databases.names import refuse_unfit
from rulelang.io.databases.source import DatabaseInput
from rulelang.io.databases.writer import TableWriter, Target
from rulelang.io.manifest import Entry, TableEntry
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.wording import listed, loose

IfExists = Literal["refuse", "append", "replace"]


def _database(address: Address, program: Program) -> Database:
    require_driver(address)
    if address.is_server:
        from rulelang.io.databases.postgres import PostgresDatabase

        return PostgresDatabase(address, program)
    from rulelang.io.databases.sqlite import SqliteDatabase

    return SqliteDatabase(address, program)


class DatabaseDestination(Destination):
    """A table for each port and total, and `errors`. It writes no input, nor one of `rule_tables`."""

    is_all_or_nothing = True

    def __init__(
        self,
        address: Address,
        program: Program,
        rule_tables: Collection[Hashable],
        if_exists: IfExists,
        on_wait: Callable[[str], None],
    ) -> None:
        self._database = database = _database(address, program)
        self.family, self.appends = database.family, if_exists == "append"
        self.places = {port: database.shown(port) for port in (*program.outputs, ERRORS_PORT)}
        self._program, self._rule_tables, self._if_exists = program, rule_tables, if_exists
        self._on_wait = on_wait
        self._targets: dict[str, Target] = {}

    def open(self, inputs: Sequence[Input]) -> None:
        database = self._database
        database.begin(inputs, partial(self._on_wait, str(database.address)))
        refuse_unfit(database, str(database.address), list(self.places), "port")
        for port in self.places:
            self._targets[port] = Target(database, port, database.find(port))
        read = {table for each in inputs if isinstance(each, DatabaseInput) for table in each.table.tables}
        found = {port: target.found for port, target in self._targets.items() if target.found}
        for port, table in found.items():
            self._refuse_harm(port, table, {*read, *self._rule_tables})
        if found and self._if_exists == "refuse":
            raise FileError(
                f"{database.address} already has the table{'s' * (len(found) > 1)} {listed(found, 'and')}",
                "pass --append to add to the rows, or --replace to replace them",
            )
        if found and self._if_exists == "replace":
            self._clear(list(found.values()))

    def _refuse_harm(self, port: str, table: Table, read: set[Hashable]) -> None:
        if any((self._database.identity, part) in read for part in table.parts):
            hint = "write to another database or schema" + ", or rename the port" * (port != ERRORS_PORT)
            raise FileError(f"cannot write {self.places[port]}, which this run reads", hint)
        if port == ERRORS_PORT and ERROR_FIELDS[0] not in [column.name for column in table.columns]:
            raise FileError(
                f"cannot write {self.places[port]}: it is not a table of error records",
                "write to another database or schema",
            )

    def _clear(self, tables: Sequence[Table]) -> None:
        own = [table.name for table in tables]
        for table in tables:
            if others := [name for name in self._database.cascades(table) if name not in own]:
                raise FileError(
                    f"cannot replace the rows of {self._database.shown(table.name)}: "
                    f"through a foreign key, that would change {listed(others, 'and')} too",
                    "pass --append, or write to another table",
                )
        self._database.clear(tables)

    def output(self, port: str) -> Output:
        kind = TableWriter.of(self._targets[port])
        return Output([port], kind, kind)

    def stored(self, port: str) -> Sequence[Source]:
        target = self._targets[port]
        if not target.found:
            return ()
        assert self._program.plan is not None
        keys = {loose(path[0]) for path, _ in self._program.plan.unique[port].fields}
        target.keys = [each for each in target.found.columns if loose(each.name) in keys]
        return [OpenSource(target.shown, _KeyReader(target, target.keys or target.found.columns[:1]))]

    def prepare(self, summary: RunSummary) -> Sequence[Entry]:
        self._database.prepare()
        return [TableEntry(each.shown, self._database.inserted[each.name]) for each in self._targets.values()]

    def commit(self, summary: RunSummary) -> None:
        self._database.commit()
        self._database.close()

    def abort(self) -> None:
        self._database.close()


class _KeyReader(Reader):
    """A reader of the keys that a table holds, inside the transaction that adds to it."""

    def __init__(self, target: Target, columns: Sequence[Column]) -> None:
        self.columns = tuple(column.name for column in columns)
        self.types = {column.name: target.database.key_type(column.type) for column in columns}
        self._target, self._columns = target, columns

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for rows in self._target.database.select(self._target.name, self._columns):
            yield RecordBatch([dict(zip(names, row, strict=True)) for row in rows])
