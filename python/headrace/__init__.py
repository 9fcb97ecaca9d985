"""Writes Apache Paimon tables without a JVM.

Start with `write`, `open_table` and `Table.transaction`. The catalog and the builders beneath them
have pypaimon's names and arguments.
"""

from . import _errors, _native
from ._catalog import Catalog, CatalogFactory, Database
from ._errors import (
    CatalogException,
    ColumnNotExistException,
    CommitConflictError,
    CommitUnknownError,
    CorruptTableError,
    DatabaseAlreadyExistException,
    DatabaseNotEmptyException,
    DatabaseNotExistException,
    HeadraceError,
    InvalidArgumentError,
    InvalidDataError,
    InvalidStateError,
    SnapshotNotExistException,
    StorageError,
    TableAlreadyExistException,
    TableNotExistException,
    UnsupportedError,
)
from ._identifier import Identifier
from ._messages import CommitMessage, CommitSummary, DataFileMeta, SimpleStats
from ._read import Plan, ReadBuilder, Split, TableRead, TableScan
from ._row import GenericRow, RowKind
from ._schema import PyarrowFieldParser, Schema
from ._table import Snapshot, SnapshotManager, Table, open_table, write
from ._types import (
    ArrayType,
    AtomicType,
    DataField,
    DataType,
    MapType,
    MultisetType,
    RowType,
    VectorType,
)
from ._write import BatchTableCommit, BatchTableWrite, BatchWriteBuilder, Transaction

__version__: str = _native.version

#: pypaimon's name for `Table`.
FileStoreTable = Table

__all__ = [
    "ArrayType",
    "AtomicType",
    "BatchTableCommit",
    "BatchTableWrite",
    "BatchWriteBuilder",
    "Catalog",
    "CatalogException",
    "CatalogFactory",
    "ColumnNotExistException",
    "CommitConflictError",
    "CommitMessage",
    "CommitSummary",
    "CommitUnknownError",
    "CorruptTableError",
    "DataField",
    "DataFileMeta",
    "DataType",
    "Database",
    "DatabaseAlreadyExistException",
    "DatabaseNotEmptyException",
    "DatabaseNotExistException",
    "FileStoreTable",
    "GenericRow",
    "HeadraceError",
    "Identifier",
    "InvalidArgumentError",
    "InvalidDataError",
    "InvalidStateError",
    "MapType",
    "MultisetType",
    "Plan",
    "PyarrowFieldParser",
    "ReadBuilder",
    "RowKind",
    "RowType",
    "Schema",
    "SimpleStats",
    "Snapshot",
    "SnapshotManager",
    "SnapshotNotExistException",
    "Split",
    "StorageError",
    "Table",
    "TableAlreadyExistException",
    "TableNotExistException",
    "TableRead",
    "TableScan",
    "Transaction",
    "UnsupportedError",
    "VectorType",
    "open_table",
    "write",
]

# Tracebacks and pickles name an exception by its module, and the private ones may change.
for _error in vars(_errors).values():
    if isinstance(_error, type):
        _error.__module__ = __name__
