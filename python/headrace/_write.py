"""Writers and their builders."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from . import _native
from ._arguments import ordered_names
from ._commit import BatchTableCommit, PartitionSpec, StreamTableCommit
from ._descriptor import BlobConsumer, BlobDescriptor
from ._errors import InvalidStateError
from ._handle import TableHandle
from ._input import Data
from ._messages import CommitMessage
from ._row_sink import RowSink
from ._update import BatchTableUpdate, StreamTableUpdate

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_NativeBuilder = _native.WriteBuilder | _native.StreamWriteBuilder


class _TableWrite(RowSink):
    """Turns rows into data files, which it deletes if it is closed before `prepare_commit`.

    Columns match by name, and values are cast where that loses nothing. A frame that raises
    `InvalidDataError` leaves the writer as it was. If a stream fails halfway, or storage fails,
    the writer can only be aborted. Input may be changed or reused as soon as a call returns.
    """

    def __init__(self, table: TableHandle, builder: _NativeBuilder) -> None:
        self._builder = builder
        self._native = builder.new_write()
        # The messages of calls that have succeeded, but that Ctrl-C kept from returning them.
        self._prepared: list[list[_native.CommitMessage]] = []
        super().__init__(table, self._native)

    def with_write_type(self, write_cols: Iterable[str]) -> Self:
        """Takes only these columns, and rows by position in this order. Call it before writing.

        The rest are null, or have their default. With data evolution the nulls are not stored.
        """
        names = ordered_names(write_cols)
        self._reopen(self._builder.with_write_type(names))
        self._names, self._fields = names, None
        return self

    def with_blob_consumer(self, blob_consumer: BlobConsumer) -> Self:
        """Tells it where each blob was written, in the order of the rows. Call it before writing.

        The bytes can be read at once, whatever it returns. Blob files are then yours: they are
        committed as usual, but no abort deletes them.
        """

        # A cycle through the native writer could never be collected.
        writer = weakref.proxy(self)

        def tell(column: str, data: bytes | None) -> None:
            writer._consumer(column, None if data is None else BlobDescriptor.deserialize(data))

        self._reopen(self._builder.with_blob_consumer(tell))
        self._consumer = blob_consumer
        return self

    def _reopen(self, builder: _NativeBuilder) -> None:
        if self._is_in_use:
            raise InvalidStateError(
                "call with_write_type and with_blob_consumer before any other method"
            )
        self._sink = self._native = builder.new_write()
        self._builder = builder

    def write_arrow(self, table: Data) -> None:
        """Writes an Arrow table, or any other frame or stream that `headrace.write` takes."""
        self._write(table)

    def write_arrow_batch(self, data: pa.RecordBatch) -> None:
        """Writes a record batch."""
        self._write(data)

    def write_pandas(self, dataframe: pd.DataFrame) -> None:
        """Writes a frame. NaN becomes null, and the index is a column only if it has a name."""
        self._write(dataframe)

    def _take_prepared(self) -> list[CommitMessage]:
        messages = [CommitMessage(one, self._table) for some in self._prepared for one in some]
        self._prepared = []
        return messages

    def _prepare(self) -> None:
        self._is_in_use = True
        self._native.prepare_into(self._prepared)

    def abort(self) -> None:
        """Deletes the files that were not handed over, and closes the writer."""
        self._is_in_use = True
        self._native.abort()
        if messages := self._take_prepared():
            self._builder.new_commit().abort([message._native for message in messages])

    def close(self) -> None:
        """The same as `abort`: straight after `prepare_commit`, there is nothing to delete."""
        self.abort()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class BatchTableWrite(_TableWrite):
    """A writer for one commit."""

    def prepare_commit(self) -> list[CommitMessage]:
        """Finishes every file and hands them all over. This succeeds once."""
        if not self._prepared:
            self._prepare()
        return self._take_prepared()


class StreamTableWrite(_TableWrite):
    """A writer for any number of commits."""

    def prepare_commit(self, commit_identifier: int) -> list[CommitMessage]:
        """Hands over the files of the rows since the last call. Commit them in that order.

        The identifier is taken as pypaimon takes it. Only the one given to `commit` counts.
        """
        self._prepare()
        return self._take_prepared()


class StreamWriteBuilder:
    """Makes writers and committers of one commit user."""

    def __init__(self, table: TableHandle, native: _native.StreamWriteBuilder) -> None:
        self._table = table
        self._native = native
        self._has_built = False

    @property
    def commit_user(self) -> str:
        """By default a new one. Setting it is the same as `with_commit_user`."""
        return self._native.commit_user

    @commit_user.setter
    def commit_user(self, commit_user: str) -> None:
        if self._has_built:
            raise InvalidStateError("set the commit user before new_write() and new_commit()")
        self._native = self._native.with_commit_user(commit_user)

    def with_commit_user(self, commit_user: str) -> Self:
        """A job that is to recognise its replays after a restart gives the same name each time."""
        self.commit_user = commit_user
        return self

    def new_write(self) -> StreamTableWrite:
        """Raises `UnsupportedError` if the table has an option that Headrace cannot honour."""
        self._has_built = True
        return StreamTableWrite(self._table, self._native)

    def new_update(self) -> StreamTableUpdate:
        """For deleting, updating and merging rows, for any number of commits."""
        self._has_built = True
        return StreamTableUpdate(self._table, self._native.new_update())

    def new_commit(self) -> StreamTableCommit:
        """A committer for the messages of this builder's writers."""
        self._has_built = True
        return StreamTableCommit(self._table, self._native.new_commit())


class BatchWriteBuilder:
    """Makes writers and committers that belong together."""

    def __init__(self, table: TableHandle, native: _native.WriteBuilder) -> None:
        self._table = table
        self._native = native
        self._has_built = False

    def overwrite(self, static_partition: PartitionSpec | None = None) -> Self:
        """Replaces the partitions that get rows, or all of an unpartitioned table.

        With `dynamic-partition-overwrite=false` it replaces all of `static_partition`, or the whole
        table. Either way a row outside `static_partition` is refused.
        """
        if self._has_built:
            raise InvalidStateError("call overwrite() before new_write() and new_commit()")
        self._native.overwrite(dict(static_partition or {}))
        return self

    def new_write(self) -> BatchTableWrite:
        """Raises `UnsupportedError` if the table has an option that Headrace cannot honour."""
        self._has_built = True
        return BatchTableWrite(self._table, self._native)

    def new_update(self) -> BatchTableUpdate:
        """For deleting, updating and merging rows in steps: first the files, then their commit."""
        self._has_built = True
        return BatchTableUpdate(self._table, self._native.new_update())

    def new_commit(self) -> BatchTableCommit:
        """A committer for the messages of this builder's writers."""
        self._has_built = True
        return BatchTableCommit(self._table, self._native.new_commit())
