"""Writes Apache Paimon tables without a JVM.

Start with `write`, `open_table` and `Table.transaction`. The catalog and the builders beneath them
have pypaimon's names and arguments.
"""

import atexit as _atexit

from . import _allocator, _errors, _log, _native, _plugins, _sketches  # noqa: F401
from ._blob import Blob, BlobData, BlobRef
from ._catalog import Catalog, CatalogFactory, Database
from ._change_stream import Changes, ChangeStream
from ._changes import Move, SchemaChange
from ._clauses import WhenMatched, WhenNotMatched, lit, source_col, target_col
from ._commit import (
    BatchTableCommit,
    CommitCallback,
    CommitCallbackContext,
    CommitEntry,
    Snapshot,
    StreamTableCommit,
)
from ._consumers import Consumer, ConsumerManager
from ._descriptor import BlobConsumer, BlobDescriptor, VideoFrameDescriptor
from ._destination import open_table
from ._errors import (
    BranchAlreadyExistException,
    BranchNotExistException,
    CatalogException,
    ColumnAlreadyExistException,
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
    TagAlreadyExistException,
    TagNotExistException,
    UnsupportedError,
)
from ._history import FastForwardSummary, GetTagResponse, Instant, RollbackSummary, Tag
from ._identifier import Identifier
from ._load import Progress, write, write_files
from ._maintenance import CleanupSummary, CompactionSummary, MaintenanceSummary, VerifyReport
from ._messages import CommitMessage, CommitSummary, DataFileMeta, SimpleStats
from ._numpy import to_numpy, to_numpy_rows
from ._paging import PagedList
from ._partitions import Partition, ReplacedPartition
from ._predicate import Predicate, PredicateBuilder
from ._read import Plan, ReadBuilder, Split, TableRead, TableScan
from ._row import GenericRow, RowKind
from ._schema import PyarrowFieldParser, Schema
from ._stream_read import AsyncStreamingTableScan, StreamReadBuilder
from ._table import Table
from ._table_history import BranchManager, SnapshotManager, TagManager
from ._table_rows import EditSummary
from ._transaction import Transaction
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
from ._update import BatchTableUpdate, ShardTableUpdator, StreamTableUpdate
from ._variant import GenericVariant
from ._write import (
    BatchTableWrite,
    BatchWriteBuilder,
    StreamTableWrite,
    StreamWriteBuilder,
)

__version__: str = _native.version

#: pypaimon's name for `Table`.
FileStoreTable = Table

__all__ = [
    "ArrayType",
    "AsyncStreamingTableScan",
    "AtomicType",
    "BatchTableCommit",
    "BatchTableUpdate",
    "BatchTableWrite",
    "BatchWriteBuilder",
    "Blob",
    "BlobConsumer",
    "BlobData",
    "BlobDescriptor",
    "BlobRef",
    "BranchAlreadyExistException",
    "BranchManager",
    "BranchNotExistException",
    "Catalog",
    "CatalogException",
    "CatalogFactory",
    "ChangeStream",
    "Changes",
    "CleanupSummary",
    "ColumnAlreadyExistException",
    "ColumnNotExistException",
    "CommitCallback",
    "CommitCallbackContext",
    "CommitConflictError",
    "CommitEntry",
    "CommitMessage",
    "CommitSummary",
    "CommitUnknownError",
    "CompactionSummary",
    "Consumer",
    "ConsumerManager",
    "CorruptTableError",
    "DataField",
    "DataFileMeta",
    "DataType",
    "Database",
    "DatabaseAlreadyExistException",
    "DatabaseNotEmptyException",
    "DatabaseNotExistException",
    "EditSummary",
    "FastForwardSummary",
    "FileStoreTable",
    "GenericRow",
    "GenericVariant",
    "GetTagResponse",
    "HeadraceError",
    "Identifier",
    "Instant",
    "InvalidArgumentError",
    "InvalidDataError",
    "InvalidStateError",
    "MaintenanceSummary",
    "MapType",
    "Move",
    "MultisetType",
    "PagedList",
    "Partition",
    "Plan",
    "Predicate",
    "PredicateBuilder",
    "Progress",
    "PyarrowFieldParser",
    "ReadBuilder",
    "ReplacedPartition",
    "RollbackSummary",
    "RowKind",
    "RowType",
    "Schema",
    "SchemaChange",
    "ShardTableUpdator",
    "SimpleStats",
    "Snapshot",
    "SnapshotManager",
    "SnapshotNotExistException",
    "Split",
    "StorageError",
    "StreamReadBuilder",
    "StreamTableCommit",
    "StreamTableUpdate",
    "StreamTableWrite",
    "StreamWriteBuilder",
    "Table",
    "TableAlreadyExistException",
    "TableNotExistException",
    "TableRead",
    "TableScan",
    "Tag",
    "TagAlreadyExistException",
    "TagManager",
    "TagNotExistException",
    "Transaction",
    "UnsupportedError",
    "VectorType",
    "VerifyReport",
    "VideoFrameDescriptor",
    "WhenMatched",
    "WhenNotMatched",
    "lit",
    "open_table",
    "source_col",
    "target_col",
    "to_numpy",
    "to_numpy_rows",
    "write",
    "write_files",
]

# Tracebacks and pickles name an exception by its module, and the private ones may change.
for _error in vars(_errors).values():
    if isinstance(_error, type):
        _error.__module__ = __name__

for _format, _plugin in _plugins.PLUGINS.items():
    _native.register_plugin(_format, _plugin)
_native.register_sketch_plugin(_sketches.Sketches())
_native.register_workbook_plugin(_plugins.Excel())
_native.set_log_handler(_log.log)
_atexit.register(_native.close_plugins)
