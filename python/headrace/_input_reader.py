"""Converts the frames or rows of one input to Arrow, and counts its rows as it goes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ._arguments import is_instance
from ._blob_streams import held_stream_count
from ._columns import Part, check_polars_type, check_sizes, table_of
from ._errors import InvalidDataError
from ._hugging_face import frames_of_dataset, is_dataset, with_format
from ._new_columns import Chunk, NewColumns
from ._rows import (
    Fetch,
    Rows,
    check_is_no_frame,
    fetch_from_cursor,
    fetch_from_iterable,
    is_cursor,
    is_row,
    rows_of,
)
from ._slices import Slices
from ._target import Target
from ._unfit import short_repr

if TYPE_CHECKING:
    import pyarrow as pa

# Rows are fetched in batches that grow until they reach one of these limits.
_FIRST_FETCH_ROWS = 16
_MAX_FETCH_ROWS = 16_384
_MAX_FETCH_BYTES = 4 << 20
# The caller's own blobs may hold any amount of memory, which their cells do not show.
_MAX_HELD_STREAMS = 256


class InputReader:
    """Converts one input. Columns with `Blob` objects are added to `blob_columns`."""

    def __init__(
        self,
        target: Target,
        blob_columns: list[str],
        new_columns: NewColumns | None,
        is_update: bool,
    ) -> None:
        self._is_update = is_update
        self._first_keys: set[Any] | None = None
        self._target = target
        self._blob_columns = blob_columns
        self._new_columns = new_columns
        self._row_count = 0
        self._had_blob_objects = False

    def whole_frame(self, data: Any) -> Any:
        """`None` if the data is a stream."""
        if isinstance(data, list | tuple) and data and is_row(data[0]):
            check_is_no_frame(data[0], self._target)
            return self.frame_of_rows(rows_of(data), None)
        if is_instance(data, "pandas", "DataFrame"):
            return self._frame_of(self._named(self._pandas_columns(data)), None)
        if isinstance(data, Mapping):
            return self._frame_of(self._named(data.items()), None)
        return _typed_frame(data)

    def frame_of_rows(self, rows: Rows, part: Part | None) -> pa.Table:
        import pyarrow as pa

        if self._is_update:
            self._check_same_keys(rows)
        if rows.columns:
            return self._frame_of(self._named(rows.columns), part)
        # Empty dicts are still rows.
        return pa.table({"": pa.nulls(rows.row_count)}).select([])

    def open(self, data: Any) -> Fetch | Iterator[Any]:
        """What fetches the rows of a cursor or an iterable, or else an iterator of its frames."""
        if isinstance(data, Slices):
            return data.fetch
        if is_cursor(data):
            return fetch_from_cursor(data)
        if is_dataset(data):
            if data.features is None:
                return fetch_from_iterable(with_format(data, None))
            return frames_of_dataset(data)
        if isinstance(data, str | bytes) or not isinstance(data, Iterable):
            raise TypeError(f"expected a frame, rows or an Arrow stream, not {type(data).__name__}")
        items = iter(data)
        first = list(itertools.islice(items, 1))
        if first and is_row(first[0]):
            check_is_no_frame(first[0], self._target)
            return fetch_from_iterable(itertools.chain(first, items))
        return itertools.chain(iter(first), items)

    def chunks(self, opened: Fetch | Iterator[Any]) -> Iterator[Chunk]:
        if not isinstance(opened, Iterator):
            return self._chunks_of_rows(opened)
        return (chunk for item in opened for chunk in self._chunks_of_frame(item))

    def _chunks_of_rows(self, fetch: Fetch) -> Iterator[Chunk]:
        count = _FIRST_FETCH_ROWS
        rows = fetch(count)
        while True:  # Even a cursor with no rows has columns.
            frame = self.frame_of_rows(rows, self._part())
            stream_count = held_stream_count()
            yield from self._chunks_of(
                frame, self._named(rows.columns), stream_count >= _MAX_HELD_STREAMS
            )
            fitting_count = 1 + _MAX_FETCH_BYTES * rows.row_count // (1 + frame.nbytes)
            max_count = _MAX_HELD_STREAMS if stream_count else _MAX_FETCH_ROWS
            count = min(4 * count, max_count, fitting_count)
            if rows.row_count == 0 or (rows := fetch(count)).row_count == 0:
                return

    def _chunks_of_frame(self, item: Any) -> Iterator[Chunk]:
        if is_instance(item, "pandas", "DataFrame"):
            columns = self._named(self._pandas_columns(item))
            table = self._frame_of(columns, self._part())
            # The producer may reuse or close the sources of a frame's blobs for the next frame.
            return self._chunks_of(table, columns, is_urgent=self._had_blob_objects)
        frame = _typed_frame(item)
        if frame is None and not hasattr(item, "__arrow_c_stream__"):
            raise TypeError(
                "expected all items to be frames, or all to be dicts, named tuples or dataclasses, "
                f"but got {short_repr(item)}"
            )
        return self._chunks_of(item if frame is None else frame, None)

    def _chunks_of(
        self, stream: Any, columns: list[tuple[Any, Any]] | None, is_urgent: bool = False
    ) -> Iterator[Chunk]:
        import pyarrow as pa

        if not isinstance(stream, pa.RecordBatchReader):
            stream = pa.RecordBatchReader.from_stream(stream)
        batches = map(with_sizes_checked, stream)
        first = next(batches, None)
        if first is None:  # A frame of no rows has no batches, but still has columns.
            first = batch_of_no_rows(stream.schema)
        frame_start = self._row_count
        for batch in itertools.chain([first], batches):
            first_row = self._row_count
            self._row_count += batch.num_rows
            rows = slice(first_row - frame_start, self._row_count - frame_start)
            given = None
            if columns is not None and self._is_looking_ahead():
                given = {name: getattr(c, "iloc", c)[rows] for name, c in columns}
            yield Chunk(self._with_names(batch), first_row, given, is_urgent)

    def _check_same_keys(self, rows: Rows) -> None:
        """A gap would become a null, and erase a value which that row alone leaves as it is."""
        for number, row in enumerate(rows.dicts, self._row_count):
            if self._first_keys is None:
                self._first_keys = set(row)
            if row.keys() != self._first_keys:
                name = min(map(str, self._first_keys.symmetric_difference(row)))
                raise InvalidDataError(
                    f"only one of rows 0 and {number} has column {name!r}; give None to store a "
                    "null, or make one call for each set of keys to keep the stored values"
                )

    def _named(self, columns: Iterable[tuple[Any, Any]]) -> list[tuple[str, Any]]:
        named = [(str(name), values) for name, values in columns]
        if self._new_columns is None:
            return named
        names = self._new_columns.names_for([name for name, _ in named])
        return [(name, values) for name, (_, values) in zip(names, named, strict=True)]

    def _with_names(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self._new_columns is None:
            return batch
        given = batch.schema.names
        names = self._new_columns.names_for(given)
        return batch if names == given else batch.rename_columns(names)

    def _is_looking_ahead(self) -> bool:
        return self._new_columns is not None and not self._new_columns.is_settled

    def _part(self) -> Part:
        return Part(self._row_count, self._new_columns.guesses if self._new_columns else {})

    def _frame_of(self, columns: Iterable[tuple[Any, Any]], part: Part | None) -> pa.Table:
        found: list[str] = []
        frame = table_of(columns, self._target, found, part)
        self._had_blob_objects |= bool(found)
        for name in found:
            if name in self._blob_columns:
                continue
            if part and self._new_columns and not self._new_columns.may_become_blobs(name):
                raise InvalidDataError(
                    f"column {name!r} has Blob objects only later on; name it in blob_columns"
                )
            self._blob_columns.append(name)
        return frame

    def _pandas_columns(self, frame: Any) -> Iterator[tuple[Any, Any]]:
        return pandas_columns(frame, None if self._new_columns else self._target.schema)


def _typed_frame(data: Any) -> Any:
    """An Arrow or polars frame, checked, or `None` for anything else."""
    import pyarrow as pa

    if isinstance(data, pa.Table | pa.RecordBatch):
        return with_sizes_checked(data)
    if is_instance(data, "polars", "DataFrame"):
        for name, column_type in data.schema.items():
            check_polars_type(name, column_type)
        return data
    if hasattr(data, "__arrow_c_array__") and not hasattr(data, "__arrow_c_stream__"):
        try:
            return pa.record_batch(data)
        except pa.ArrowInvalid as error:
            raise InvalidDataError(f"the Arrow array is not a batch of rows: {error}") from error
    return None


def pandas_columns(frame: Any, table_schema: pa.Schema | None) -> Iterator[tuple[Any, Any]]:
    """An index with a name is a column. Of those with none, only row numbers are left out."""
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is not None and name in frame.columns:
            continue
        if name is not None and (table_schema is None or str(name) in table_schema.names):
            yield name, values
        elif len(values) > 0 and (name is not None or values.dtype.kind not in "iu"):
            index = "unnamed index" if name is None else f"index {name!r}"
            raise InvalidDataError(
                f"the frame's {index} is no column of the table; make it one with reset_index(), "
                "or leave it out with reset_index(drop=True)"
            )
    yield from frame.items()


def batch_of_no_rows(schema: pa.Schema) -> pa.RecordBatch:
    import pyarrow as pa

    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def with_sizes_checked(frame: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """Arrow's C interface leaves out the sizes of buffers, so only pyarrow can see one overrun."""
    import pyarrow as pa

    try:
        frame.validate()
    except pa.ArrowException:
        for name, column in zip(frame.schema.names, frame.columns, strict=True):
            check_sizes(name, column)
        raise
    return frame
