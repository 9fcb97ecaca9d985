"""What writers hand to committers, and what a commit reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from . import _native
from ._handle import TableHandle
from ._partitions import ReplacedPartition, replacements_of
from ._row import GenericRow


@dataclass(frozen=True)
class SimpleStats:
    """Statistics with an entry for each column of the table. `None` means unknown."""

    min_values: GenericRow
    max_values: GenericRow
    null_counts: list[int | None]


@dataclass(frozen=True)
class DataFileMeta:
    """A finished data file. `file_size` is in bytes."""

    file_name: str
    file_size: int
    row_count: int
    min_sequence_number: int
    max_sequence_number: int
    schema_id: int
    level: int
    value_stats: SimpleStats
    #: The columns that it holds, or `None` if that is all of them.
    write_cols: list[str] | None
    #: Set in the files of an update. Others get theirs in the commit, whose callbacks see them.
    first_row_id: int | None
    #: The names of files beside it that belong to it, such as its row sidecar.
    extra_files: list[str]
    #: Its URI, if `data-file.external-paths` has put it outside the table.
    external_path: str | None


class CommitMessage:
    """The new files of one bucket of one partition. They stay until committed or aborted.

    It can be pickled, and then takes its table along.
    """

    def __init__(self, native: _native.CommitMessage, table: TableHandle) -> None:
        self._native = native
        self._table = table

    @staticmethod
    def from_java_bytes(
        table: TableHandle, version: int, data: bytes, *, base_snapshot_id: int | None = None
    ) -> CommitMessage:
        """Takes what Java's `CommitMessageSerializer` wrote, if it only adds files.

        `base_snapshot_id` is the latest from before its writer was opened. The commit looks for
        conflicts in the snapshots after it, and by default in all.
        """
        native = _native.CommitMessage.from_java_bytes(
            table._native, version, bytes(data), base_snapshot_id
        )
        return CommitMessage(native, table)

    def to_java_bytes(self, version: int) -> bytes:
        """What Java's `CommitMessageSerializer` reads. The bytes do not say their version.

        It is 10 for Paimon 1.3, 11 for 1.4, 12 for 2.0, and 13 or 14 for 2.1.
        """
        return self._native.to_java_bytes(version)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_message, (self._table, self._native.serialize())

    @property
    def partition(self) -> tuple[Any, ...]:
        """A value for each partition key."""
        return self._native.partition

    @property
    def bucket(self) -> int:
        """The bucket of the files. It is 0 in a table without buckets."""
        return self._native.bucket

    @property
    def total_buckets(self) -> int:
        """The table's `bucket` option when the files were written."""
        return self._native.total_buckets

    @cached_property
    def new_files(self) -> list[DataFileMeta]:
        """The files in the order of their rows, each normal file before its sidecars."""
        return [self._describe(file) for file in self._native.new_files]

    @cached_property
    def deleted_files(self) -> list[DataFileMeta]:
        """The files that a delete, update or merge takes out of the table."""
        return [self._describe(file) for file in self._native.removed_files]

    def is_empty(self) -> bool:
        """Whether committing it would change nothing."""
        return self._native.is_empty

    def __repr__(self) -> str:
        return (
            f"CommitMessage(partition={self.partition}, bucket={self.bucket}, "
            f"new_files={[file.file_name for file in self._native.new_files]})"
        )

    def _describe(self, file: _native.DataFile) -> DataFileMeta:
        columns = file.stats
        fields = self._table.fields
        stats = SimpleStats(
            GenericRow([column.min for column in columns], fields),
            GenericRow([column.max for column in columns], fields),
            [column.null_count for column in columns],
        )
        return DataFileMeta(
            file.file_name,
            file.file_size,
            file.row_count,
            file.min_sequence_number,
            file.max_sequence_number,
            file.schema_id,
            file.level,
            stats,
            file.write_columns or None,
            file.first_row_id,
            file.extra_files,
            file.external_path,
        )


def _unpickle_message(table: TableHandle, data: bytes) -> CommitMessage:
    return CommitMessage(_native.CommitMessage.deserialize(table._native, data), table)


def native_messages(messages: Iterable[CommitMessage]) -> list[_native.CommitMessage]:
    return [message._native for message in messages]


@dataclass(frozen=True)
class CommitSummary:
    """What a commit added. `snapshot_id` is `None` if there was nothing to publish."""

    snapshot_id: int | None
    row_count: int
    file_count: int
    size_bytes: int
    #: Rows of `write_files` that went to its `rejects` instead.
    rejected_count: int = 0
    #: Rows among `row_count` that the table's options hide from readers until it is compacted.
    hidden_count: int = 0
    #: The partitions whose rows an overwrite has replaced, by name.
    replaced_partitions: tuple[ReplacedPartition, ...] = field(default=(), hash=False)


def summary_of(native: _native.CommitSummary) -> CommitSummary:
    return CommitSummary(
        native.snapshot_id,
        native.row_count,
        native.file_count,
        native.size_bytes,
        native.rejected_count,
        native.hidden_count,
        replacements_of(native.replaced_partitions),
    )
