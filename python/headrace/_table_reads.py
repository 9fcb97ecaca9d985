"""The methods of a table that read it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import (
    column_names,
)
from ._errors import (
    InvalidArgumentError,
)
from ._handle import TableHandle
from ._read import ReadBuilder, batch_reader_of

if TYPE_CHECKING:
    import pyarrow as pa


class TableReads(TableHandle):
    """The part of `Table` that reads rows and changes."""

    def new_read_builder(self) -> ReadBuilder:
        """For planning and reading in separate steps."""
        return ReadBuilder(self, self._native.new_read_builder())

    def to_arrow_batch_reader(
        self,
        columns: Iterable[str] | None = None,
        snapshot_id: int | None = None,
        *,
        tag_name: str | None = None,
    ) -> pa.RecordBatchReader:
        """Streams those columns, or all, of that snapshot or tag, or the latest."""
        return batch_reader_of(self._read(columns, snapshot_id, tag_name))

    def to_arrow(
        self,
        columns: Iterable[str] | None = None,
        snapshot_id: int | None = None,
        *,
        tag_name: str | None = None,
    ) -> pa.Table:
        """The rows that `to_arrow_batch_reader` would give, all at once."""
        return self.to_arrow_batch_reader(columns, snapshot_id, tag_name=tag_name).read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._read(None, None, None).__arrow_c_stream__()

    def _read(
        self, columns: Iterable[str] | None, snapshot_id: int | None, tag_name: str | None
    ) -> _native.ArrowStream:
        if snapshot_id is not None and tag_name is not None:
            raise InvalidArgumentError("give snapshot_id or tag_name, not both")
        builder = self._native.new_read_builder()
        if columns is not None:
            builder = builder.with_projection(column_names(columns))
        if snapshot_id is not None:
            builder = builder.with_snapshot(snapshot_id)
        if tag_name is not None:
            builder = builder.with_tag(tag_name)
        return builder.read(builder.plan())
