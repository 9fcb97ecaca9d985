"""How frames and rows reach a writer or a transaction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from . import _native
from ._blob import plain_blobs
from ._blob_streams import streams_blobs
from ._columns import has_blobs
from ._errors import InvalidDataError
from ._handle import TableHandle
from ._input import Data, to_input
from ._row import GenericRow, RowKind
from ._types import DataField, DataType
from ._values import UnknownValueError, simplify
from ._variant_input import has_variants, with_variants_encoded

Row = GenericRow | Mapping[str, Any] | Sequence[Any]

# To look up a member of an enum, or its value, is slow enough to show in the time of a row.
_INSERT = RowKind.INSERT


class RowSink:
    """What a writer and a transaction share."""

    def __init__(
        self,
        table: TableHandle,
        native: _native.Writer | _native.StreamWriter | _native.Transaction,
    ) -> None:
        self._table = table
        self._sink = native
        self._names = table.field_names  # Of a row's values, by position.
        self._fields: list[DataField] | None = table.fields  # The same, if they are all there.
        self._is_in_use = False
        # Set at the first single row, if no column needs a look at its cells.
        self._takes_plain_rows = False

    @cached_property
    def _blob_names(self) -> set[str]:
        return {field.name for field in self._table.arrow_schema if has_blobs(field.type)}

    @cached_property
    def _variant_types(self) -> dict[str, DataType]:
        return {field.name: field.type for field in self._table.fields if has_variants(field.type)}

    @streams_blobs(reads_once=True)
    def _write(self, data: Data, *, deletes: bool = False) -> None:
        self._is_in_use = True
        frame = to_input(data, self._table._target)
        if frame.is_whole:
            self._sink.write_whole(frame.source, deletes)
        else:
            self._sink.write_stream(frame.source, deletes)

    def delete(self, keys: Data) -> None:
        """Deletes the rows whose primary keys are in a frame or stream, in order with other calls.

        Other columns may be left out, but for those that say which row is newer.
        """
        self._write(keys, deletes=True)

    def _plain_cell(self, name: str, value: Any) -> Any:
        if name in self._variant_types:
            return with_variants_encoded(name, value, self._variant_types[name])
        return plain_blobs(value) if name in self._blob_names else value

    def _with_plain_cells(self, row: Any) -> Any:
        if type(row) not in (list, tuple, dict) and (plain := simplify(row)) is not NotImplemented:
            row = plain
        if isinstance(row, dict):
            return {k: self._plain_cell(k, v) for k, v in row.items()}
        if isinstance(row, list | tuple) and len(row) == len(self._names):
            pairs = zip(self._names, row, strict=True)
            return [self._plain_cell(k, v) for k, v in pairs]
        return row

    @streams_blobs()
    def _write_row_with_blobs(self, row: Any, kind: int) -> None:
        self._sink.write_row(self._with_plain_cells(row), kind)

    def _write_any_row(self, row: Any, kind: int) -> None:
        self._is_in_use = True
        if self._blob_names:
            self._write_row_with_blobs(row, kind)
        elif self._variant_types:
            self._sink.write_row(self._with_plain_cells(row), kind)
        else:
            self._takes_plain_rows = True
            self._sink.write_row(row, kind)

    def write_row(self, row: Row) -> None:
        """Writes one row: a `GenericRow`, a dict by column name, or a value for each column.

        A row that does not fit raises `InvalidDataError` at once, and the other rows are kept.
        """
        kind = 0
        if isinstance(row, GenericRow):
            if row.row_kind is not _INSERT:
                kind = row.row_kind.value
            row = row.values if row.fields == self._fields else row.to_dict()
        try:
            if self._takes_plain_rows:
                self._sink.write_row(row, kind)
            else:
                self._write_any_row(row, kind)
        except UnknownValueError as error:
            name = dict(enumerate(self._names)).get(error.column, error.column)
            place = "the row" if name is None else f"column {name!r}"
            raise InvalidDataError(f"{place}: {error}") from None
