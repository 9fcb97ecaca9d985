"""Following a table's changes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _native
from ._blob_streams import streams_blobs
from ._commit import snapshot_of
from ._errors import InvalidStateError
from ._input import Data, to_input
from ._read import batch_reader_of
from ._row_sink import RowSink
from ._target import Target

if TYPE_CHECKING:
    import pyarrow as pa


class Changes:
    """What one snapshot has changed. It is also an Arrow stream of those rows.

    The first column, `_row_kind`, has "+I", "-U", "+U" or "-D". The order of the rows matters.
    """

    def __init__(self, native: _native.Changes, reader: _native.ReadBuilder) -> None:
        self._splits = native.splits
        self._has_whole_deletes = native.has_whole_deletes
        self._reader = reader
        self.snapshot = snapshot_of(native.snapshot)
        self.snapshot_id = self.snapshot.id
        #: The stream starts here, so these are all rows of the snapshot, each as "+I".
        self.has_all_rows = native.has_all_rows

    def __repr__(self) -> str:
        return f"Changes(snapshot_id={self.snapshot_id}, has_all_rows={self.has_all_rows})"

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Streams the rows."""
        return batch_reader_of(self._reader.read(self._splits))

    def to_arrow(self) -> pa.Table:
        """All of the rows at once."""
        return self.to_arrow_batch_reader().read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._reader.read(self._splits).__arrow_c_stream__()

    @streams_blobs(reads_once=True)
    def write_to(
        self, writer: RowSink, transform: Callable[[pa.RecordBatch], Data] | None = None
    ) -> None:
        """Gives the rows to a writer or a transaction, each with its kind.

        `transform` turns each batch into a frame for the target, and must keep `_row_kind`. After
        an error the writer may have some of the rows, so abort it.
        """
        writer._is_in_use = True
        batches = self.to_arrow_batch_reader()
        for frame in [batches] if transform is None else map(transform, batches):
            source = to_input(frame, Target()).source
            _native.write_changes(writer._sink, source, self._has_whole_deletes)


class ChangeStream:
    """The changes of a table, one snapshot after another. Get one from `Table.changes`.

    A snapshot counts as handled once the loop over the stream asks for the next. Only then does a
    consumer move on. If the loop ends early, the next one starts with the same snapshot.
    """

    def __init__(self, builder: _native.StreamReadBuilder, poll_seconds: float | None) -> None:
        self._reader = builder.new_read_builder()
        self._native = builder.open()
        self._poll_seconds = poll_seconds
        self._taken: list[_native.Changes] = []  # Not given yet, since an error came between.
        self._in_hand: Changes | None = None  # Given to the caller, and not known to be handled.
        self._is_reading = False  # A batch reader has given only some rows of that snapshot.

    def __iter__(self) -> Iterator[Changes]:
        while True:
            while changes := self._next():
                yield changes
                self.acknowledge()
            self.acknowledge()
            if self._poll_seconds is None or self._native.has_ended:
                return
            time.sleep(self._poll_seconds)

    def acknowledge(self) -> None:
        """Says that all changes which were given are handled, and moves the consumer past them.

        After an error or Ctrl-C, the consumer may stay until the next changes are handled too.
        """
        if self._is_reading:
            raise InvalidStateError("the batch reader has not given all changes of a snapshot yet")
        if not self._taken:
            self._native.acknowledge()
        self._in_hand = None

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Streams the changes of all snapshots so far. Only `acknowledge` moves a consumer."""
        import pyarrow as pa

        def batches() -> Iterator[pa.RecordBatch]:
            while changes := self._next():
                self._is_reading = True
                yield from changes.to_arrow_batch_reader()
                self._in_hand, self._is_reading = None, False

        return pa.RecordBatchReader.from_batches(pa.schema(self._reader.read([])), batches())

    def to_arrow(self) -> pa.Table:
        """The rows that `to_arrow_batch_reader` would give, all at once."""
        import pyarrow as pa

        # Nothing counts as given until all is read, so that a call which fails can be repeated.
        count = -1
        while count < len(self._taken):
            count = len(self._taken)
            self._native.take_next_into(self._taken)
        steps = [self._in_hand] if self._in_hand else []
        steps += [Changes(taken, self._reader) for taken in self._taken]
        batches = [batch for changes in steps for batch in changes.to_arrow_batch_reader()]
        rows = pa.Table.from_batches(batches, pa.schema(self._reader.read([])))
        self._in_hand, self._taken, self._is_reading = None, [], False
        return rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow_batch_reader().__arrow_c_stream__()

    def _next(self) -> Changes | None:
        self._is_reading = False
        if self._in_hand is None and not self._taken:
            self._native.take_next_into(self._taken)
        if self._in_hand is None and self._taken:
            self._in_hand, self._taken = Changes(self._taken[0], self._reader), self._taken[1:]
        return self._in_hand
