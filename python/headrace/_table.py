"""Tables."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import (
    Location,
    OptionValues,
    option_texts,
)
from ._blob import TableUriReader, UriReader
from ._changes import SchemaChange, native_changes
from ._commit import Snapshot, snapshot_of
from ._errors import (
    InvalidArgumentError,
    TagAlreadyExistException,
    TagNotExistException,
)
from ._identifier import Identifier
from ._maintenance import (
    CleanupSummary,
    Duration,
    Paths,
    VerifyReport,
    cleanup_summary,
    duration_text,
    path_texts,
    verify_report,
)
from ._schema import Schema
from ._table_reads import TableReads
from ._table_rows import TableRows
from ._write import BatchWriteBuilder, StreamWriteBuilder

if TYPE_CHECKING:
    pass


class SnapshotManager:
    """The snapshots of a table."""

    def __init__(self, table: _native.Table) -> None:
        self._table = table

    def get_latest_snapshot(self) -> Snapshot | None:
        """The latest snapshot, or `None` before the first commit."""
        native = self._table.latest_snapshot()
        return None if native is None else snapshot_of(native)


class Table(TableReads, TableRows):
    """A table, with the schema it had when it was opened. It is also an Arrow stream of its rows.

    Get one from `open_table` or a catalog. It can be pickled, with its options and its storage
    options, secrets included.
    """

    @staticmethod
    def from_path(table_path: Location) -> Table:
        """The same as `open_table`."""
        return open_table(table_path)

    @property
    def identifier(self) -> Identifier:
        """The table's name, from the last two directories of its path."""
        parent, table = os.path.split(self.table_path)
        return Identifier(os.path.basename(parent).removesuffix(".db"), table)

    @cached_property
    def file_io(self) -> UriReader:
        """For the methods of `Blob`, which then keep to this handle's `headrace.blob-sources`."""
        return TableUriReader(self)

    def schema(self) -> Schema:
        """The same as `table_schema`."""
        return self.table_schema

    def alter(self, changes: Iterable[SchemaChange]) -> Table:
        """Makes all of the changes to the table's latest schema, in order, or none of them.

        Returns a handle with the new schema and the overrides of this one, which goes on under the
        old schema.
        """
        altered = Table(self._native.alter(native_changes(changes)), self._storage_options)
        altered._warn_of_options()
        return altered

    def create_tag(
        self,
        tag_name: str,
        snapshot_id: int | None = None,
        ignore_if_exists: bool = False,
        time_retained: Duration | None = None,
    ) -> None:
        """Names that snapshot, or the latest, and keeps its files when it expires.

        After `time_retained`, such as `"7 d"`, Paimon's own jobs delete the tag.
        """
        lifetime = None if time_retained is None else duration_text(time_retained)
        try:
            self._native.create_tag(tag_name, snapshot_id, lifetime)
        except TagAlreadyExistException:
            if not ignore_if_exists:
                raise

    def list_tags(self) -> list[str]:
        """The names of the tags, sorted."""
        return self._native.list_tags()

    def delete_tag(self, tag_name: str) -> bool:
        """Returns whether there was such a tag. It deletes no data file."""
        try:
            self._native.delete_tag(tag_name)
        except TagNotExistException:
            return False
        return True

    def snapshot_manager(self) -> SnapshotManager:
        """The table's snapshots."""
        return SnapshotManager(self._native)

    def expire_snapshots(
        self,
        *,
        retain_min: int | None = None,
        retain_max: int | None = None,
        older_than: Duration | None = None,
        external_paths: Paths = (),
        dry_run: bool = False,
    ) -> CleanupSummary:
        """Deletes old snapshots, and the files that only they need.

        It spares what tags, branches and consumers need. Defaults come from the table's options.

        Args:
            retain_min: Keeps at least this many of the newest snapshots, however old they are.
            retain_max: Keeps at most this many snapshots, however new they are.
            older_than: Within those two counts, a snapshot expires once the next one is this old.
            external_paths: The external paths in which files may be deleted. Name only those that
                no other table uses, nor a copy of this one.
            dry_run: Deletes nothing.
        """
        age = None if older_than is None else duration_text(older_than)
        paths = path_texts(external_paths)
        return cleanup_summary(
            *self._native.expire_snapshots(retain_min, retain_max, age, dry_run, paths)
        )

    def remove_orphan_files(
        self,
        *,
        older_than: Duration = "1 d",
        writers_stopped: bool = False,
        external_paths: Paths = (),
        dry_run: bool = False,
    ) -> CleanupSummary:
        """Deletes old files that no snapshot, tag or branch needs.

        Args:
            older_than: Its age is all that tells an orphan from a file that a writer has yet to
                commit. So less than an hour counts as an hour, unless `writers_stopped`.
            writers_stopped: Nobody is writing, or holds files that are to be committed.
            external_paths: As in `expire_snapshots`.
            dry_run: Deletes nothing.
        """
        age, paths = duration_text(older_than), path_texts(external_paths)
        return cleanup_summary(
            *self._native.remove_orphan_files(age, dry_run, paths, writers_stopped)
        )

    def verify(self) -> VerifyReport:
        """Reads every file that a snapshot, tag or branch needs, and reports what is wrong."""
        return verify_report(*self._native.verify())

    def new_stream_write_builder(self) -> StreamWriteBuilder:
        """For one writer that commits again and again."""
        self._warn_of_options()
        return StreamWriteBuilder(self, self._native.new_stream_write_builder())

    def new_batch_write_builder(self) -> BatchWriteBuilder:
        """For writing and committing in separate steps."""
        return BatchWriteBuilder(self, self._new_write_builder())

    def new_postpone_fixed_bucket_write_builder(self) -> BatchWriteBuilder:
        """For a table with `bucket=-2`: its writers fill real buckets, so the rows show at once."""
        if self.options.get("bucket", "").strip() != "-2":
            raise InvalidArgumentError("the table has no postponed buckets: 'bucket' is not -2")
        builder = self._new_write_builder().with_postponement(_native.Postponement.NEVER)
        return BatchWriteBuilder(self, builder)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_table, (self._native.serialize(), self._storage_options)

    def __repr__(self) -> str:
        columns = ", ".join(f"{field.name} {field.type}" for field in self.fields)
        return f"<Table {self.table_path} ({columns})>"


def open_table(table: Location, *, storage_options: OptionValues | None = None) -> Table:
    """Opens the table in that directory, such as `"warehouse/shop.db/orders"` or an `s3://` URI.

    `storage_options`, such as `s3.endpoint`, say how to reach it and are never stored.
    """
    storage = option_texts(storage_options)
    return Table(_native.Table.open(os.fspath(table), storage), storage)


def _unpickle_table(data: bytes, storage_options: dict[str, str]) -> Table:
    return Table(_native.Table.deserialize(data, storage_options), storage_options)
