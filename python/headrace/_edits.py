"""Brings the arguments of deletes, updates and merges to the form that the native module takes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import column_names, is_instance
from ._blob import plain_blobs
from ._clauses import (
    LiteralValue,
    SetSpec,
    SourceColumnRef,
    TargetColumnRef,
    WhenMatched,
    WhenNotMatched,
)
from ._columns import has_blobs
from ._errors import InvalidArgumentError, InvalidDataError
from ._handle import TableHandle
from ._input import to_table
from ._input_reader import batch_of_no_rows
from ._predicate import Predicate
from ._values import UnknownValueError
from ._variant_input import with_variants_encoded

if TYPE_CHECKING:
    import pyarrow as pa

#: SQL as `headrace read --where` takes it, or a predicate from a builder.
Where = str | Predicate
#: The columns of a key. A mapping goes from the table's names to the source's.
On = str | Iterable[str] | Mapping[str, str]
RowsFunction = Callable[["pa.Table"], Any]
_Values = dict[str, tuple[str, Any]]
_Clause = tuple[_Values | None, str, _native.Star]

ROW_ID = "_ROW_ID"


def condition_of(table: TableHandle, where: Where | None) -> _native.Predicate | None:
    if isinstance(where, str):
        return _native.parse_condition(table._native, where)
    if where is None or isinstance(where, Predicate):
        return None if where is None else where._native
    raise TypeError(f"expected SQL text or a Predicate, not {type(where).__name__}")


def _values_of(table: TableHandle, given: Mapping[str, Any]) -> _Values:
    blob_names = {field.name for field in table.arrow_schema if has_blobs(field.type)}
    types = {field.name: field.type for field in table.fields}
    values: _Values = {}
    for name, value in given.items():
        if isinstance(value, SourceColumnRef | TargetColumnRef):
            values[name] = (
                "source" if isinstance(value, SourceColumnRef) else "target",
                value.column,
            )
        else:
            literal = value.value if isinstance(value, LiteralValue) else value
            if name in types:
                literal = with_variants_encoded(name, literal, types[name])
            values[name] = ("literal", plain_blobs(literal) if name in blob_names else literal)
    return values


def _with_known_values(make: Callable[[], _native.Edit]) -> _native.Edit:
    try:
        return make()
    except UnknownValueError as error:
        raise InvalidDataError(f"a new value: {error}") from None


def _check_keeps_order(values: Any) -> None:
    """Values go to rows by position, where pandas would go by their index."""
    if not any(is_instance(values, "pandas", kind) for kind in ("Series", "DataFrame")):
        return
    index = values.index
    if index.dtype.kind not in "iu" or index.is_monotonic_increasing:
        return
    if sorted(index) == list(range(len(index))):
        raise InvalidDataError(
            "by its index, the function's result may have the rows in another order; if it is in "
            "theirs, as a lookup is, call reset_index(drop=True); if it was sorted, sort_index()"
        )


def computed_columns(
    table: TableHandle, columns: list[str], function: RowsFunction, read: list[str], rows: int
) -> _native.ComputedColumns:
    """`function` returns a frame of `columns`."""
    import pyarrow as pa

    def compute(batch: _native.ArrowBatch) -> pa.RecordBatch:
        values = function(pa.table(pa.record_batch(batch)))
        for part in values.values() if isinstance(values, Mapping) else [values]:
            _check_keeps_order(part)
        result = to_table(values, table._target)
        arrays = [
            column.combine_chunks() if column.num_chunks != 1 else column.chunk(0)
            for column in result.columns
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=result.schema)

    return _native.ComputedColumns.of(columns, read, compute, rows)


def columns_to_read(table: TableHandle, read: Iterable[str] | None) -> list[str]:
    """By default a function gets all but the blobs, which may be far larger than the rest."""
    if read is not None:
        return list(dict.fromkeys(column_names(read)))
    return [field.name for field in table.arrow_schema if not has_blobs(field.type)]


def _evaluate(expression: Any, rows: pa.Table) -> pa.ChunkedArray:
    import pyarrow.dataset as ds

    return ds.dataset(rows).to_table(columns={"value": expression}, use_threads=False)["value"]


def _columns_in(table: TableHandle, name: str, expression: Any) -> list[str]:
    """An expression does not tell its columns, so these are the ones without which it fails."""
    import pyarrow as pa

    # A position would mean another column among those that are read.
    if "FieldPath(" in str(expression):
        raise InvalidArgumentError(
            f"the expression for column {name!r} has a field's position; use its name"
        )
    empty = table.arrow_schema.empty_table()

    def fault_on(rows: pa.Table) -> Exception | None:
        try:
            _evaluate(expression, rows)
        except pa.ArrowException as error:
            return error  # type: ignore[no-any-return]
        return None

    if fault := fault_on(empty):
        reason = str(fault).splitlines()[0]
        raise InvalidArgumentError(f"the expression for column {name!r}: {reason}") from fault
    return [column for column in empty.column_names if fault_on(empty.drop_columns(column))]


def update_edit(
    table: TableHandle,
    values: Mapping[str, Any],
    where: Where | None,
    read: Iterable[str] | None,
    batch_rows: int,
) -> _native.Edit:
    """A value is a literal, a `target_col`, an Arrow expression, or a function of rows."""
    if not isinstance(values, Mapping):
        raise TypeError(f"expected new values by column, not {type(values).__name__}")
    functions = {name: value for name, value in values.items() if callable(value)}
    needed = columns_to_read(table, read) if functions else []
    for name, value in values.items():
        if is_instance(value, "pyarrow.compute", "Expression"):
            functions[name] = partial(_evaluate, value)
            needed += [column for column in _columns_in(table, name, value) if column not in needed]

    def compute(rows: pa.Table) -> dict[str, Any]:
        return {name: function(rows) for name, function in functions.items()}

    computed = (
        computed_columns(table, list(functions), compute, needed, batch_rows) if functions else None
    )
    others = _values_of(table, {k: v for k, v in values.items() if k not in functions})
    return _with_known_values(
        lambda: _native.Edit.update(condition_of(table, where), others, computed)
    )


def key_pairs(on: On) -> list[tuple[str, str]]:
    """The table's name and the source's, for each column of the key."""
    return (
        list(on.items()) if isinstance(on, Mapping) else [(name, name) for name in column_names(on)]
    )


def merge_edit(
    table: TableHandle,
    source: pa.Table,
    on: list[tuple[str, str]],
    when_matched: Sequence[WhenMatched],
    when_not_matched: Sequence[WhenNotMatched],
    *,
    star: _native.Star,
    repeated_keys: _native.RepeatedKeys,
    nulls_match: bool = False,
) -> _native.Edit:
    """`star` says what "*" stands for."""

    def clause_of(spec: SetSpec, condition: str | None) -> _Clause:
        if isinstance(spec, str) and spec == "*":
            return {}, condition or "", star
        if not isinstance(spec, Mapping):
            raise TypeError(f"expected new values by column, or '*', not {spec!r}")
        if not spec:
            raise InvalidArgumentError("a clause of the merge has no new values")
        return _values_of(table, spec), condition or "", _native.Star.NONE

    matched = [
        (None, clause.condition or "", _native.Star.NONE)
        if clause.values is None
        else clause_of(clause.values, clause.condition)
        for clause in when_matched
    ]
    unmatched = [clause_of(clause.insert, clause.condition) for clause in when_not_matched]
    # A table of no rows has no batches, which would leave its columns unknown.
    batches = source.to_batches() or [batch_of_no_rows(source.schema)]
    return _with_known_values(
        lambda: _native.Edit.merge(
            (source.schema, iter(batches)), on, matched, unmatched, repeated_keys, nulls_match
        )
    )
