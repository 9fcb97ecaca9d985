"""Settles the types of a table's new columns from the first frames of a stream.

One frame may have nothing but nulls in a column, integers where the next has floats, or lack a key
that the next has. So the first frames wait in memory until their common types are known.
"""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ._arguments import is_instance
from ._columns import WAY_TO_STATE_A_TYPE, Part, table_of
from ._errors import InvalidArgumentError, InvalidDataError
from ._object_kinds import fields_of, is_list, is_number, is_record
from ._objects import MAX_NAMES, MAX_ROW_FIELDS
from ._rows import unshared
from ._target import Target
from ._variant import is_variant_struct

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_ROWS_AHEAD = 1_000_000
_MAX_BYTES_AHEAD = 64 << 20
# About what a batch, and each of its columns, takes beside its values.
_OVERHEAD_BYTES = 1 << 10
_SAMPLE_SIZE = 32


class Chunk(NamedTuple):
    """One batch of a stream."""

    batch: pa.RecordBatch
    #: Counted over the whole stream.
    first_row: int
    #: The columns that it was made of, by name. `None` if it came with Arrow types.
    given: Mapping[str, Any] | None
    #: It must be written before more of the stream is read.
    is_urgent: bool = False


class NewColumns:
    """The columns of one stream that neither the table nor `column_types` gives a type."""

    def __init__(
        self,
        target: Target,
        filled_names: Iterable[str],
        *,
        is_in_memory: bool,
        renames_repeats: bool,
    ) -> None:
        """The load itself gives values to the columns of `filled_names`.

        If the stream is cut from a frame that `is_in_memory`, all of it is looked at.
        """
        self._filled_names = set(filled_names)
        self._is_in_memory = is_in_memory
        self._renames_repeats = renames_repeats
        self._target = target
        self._fields: dict[str, pa.Field] = {}
        #: The types so far, of the columns that had values. They steer later conversions.
        self.guesses: dict[str, pa.DataType] = {}
        self.is_settled = False
        self._names_with_nans: set[str] = set()
        # What to add to a message about a column, if the latest batch differs from its type.
        self._advice: dict[str, str] = {}

    def settle(self, chunks: Iterator[Chunk]) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """The schema of the stream, and all of its batches. Their own types may be narrower."""
        import pyarrow as pa

        held, has_ended = self._read_ahead(chunks)
        self.is_settled = True
        for name in {name for chunk in held for name in chunk.given or ()} & set(self.guesses):
            self.guesses[name] = _with_empty_rows_as_maps(self.guesses[name])
        for name in self._names_with_nans & set(self.guesses):
            self.guesses[name] = wider_type(self.guesses[name], pa.float64())
        fields = [f.with_type(self.guesses.get(name, f.type)) for name, f in self._fields.items()]
        if held and len(set(held[0].batch.schema.names)) < held[0].batch.num_columns:
            fields = list(held[0].batch.schema)  # The library refuses the repeats.

        # column_types may name a column that only later rows have.
        stored = self._target.schema.names if self._target.schema else []
        present = {*stored, *self._fields, *self._filled_names}
        awaited = [] if has_ended else [name for name in self._target.types if name not in present]
        fields += [pa.field(name, pa.null()) for name in awaited]
        return pa.schema(fields), self._batches(held, chunks, set(awaited))

    def names_for(self, given: list[str]) -> list[str]:
        """The names that the library gives these columns. Types are looked up by them."""
        taken = set(given)
        if not self._renames_repeats or len(taken) == len(given):
            return given
        names: dict[str, None] = {}
        for name in given:
            numbered = (f"{name}_{number}" for number in itertools.count(2))
            free = next(n for n in numbered if n not in taken) if name in names else name
            taken.add(free)
            names[free] = None
        return list(names)

    def may_become_blobs(self, name: str) -> bool:
        """Not if an earlier frame of the caller's has shown the column to be of another type."""
        has_no_type = not self.is_settled and (self._is_in_memory or name not in self.guesses)
        return has_no_type or name in self._target.types

    def advice_for(self, error: Exception) -> str | None:
        """The way out, if the library refused a column that has changed since it got its type."""
        return next((text for name, text in self._advice.items() if repr(name) in str(error)), None)

    def _read_ahead(self, chunks: Iterator[Chunk]) -> tuple[list[Chunk], bool]:
        held: list[Chunk] = []
        size_bytes = 0
        for chunk in chunks:
            self._learn(chunk.batch, is_first=not held)
            kept = self._with_own_dicts(chunk)
            if self._is_in_memory:
                held.append(kept)
                continue
            size_bytes += _size_of_chunk(kept)
            is_enough = (
                chunk.first_row + chunk.batch.num_rows >= _MAX_ROWS_AHEAD
                or size_bytes >= _MAX_BYTES_AHEAD
                or chunk.is_urgent
                or (not held and _states_its_types(chunk))
            )
            if is_enough or not _is_sound(chunk.batch):
                return [*held, kept], False
            # The producer may reuse its buffers for the next frame.
            held.append(kept._replace(batch=_copy_of(chunk.batch)))
        return held, True

    def _learn(self, batch: pa.RecordBatch, is_first: bool) -> None:
        for name in self._fields.keys() - set(batch.schema.names):
            self._fields[name] = self._fields[name].with_nullable(True)
        for field, column in zip(batch.schema, batch.columns, strict=True):
            known = self._fields.setdefault(field.name, field)
            self._fields[field.name] = known.with_type(
                wider_type(known.type, field.type)
            ).with_nullable(known.nullable or field.nullable or (known is field and not is_first))
            if field.name in self._target.types:
                continue
            if _has_values(column):
                guess = self.guesses.get(field.name, field.type)
                self.guesses[field.name] = wider_type(guess, field.type)
            elif column.null_count < len(column):
                self._names_with_nans.add(field.name)
        if not is_first and len(self._fields) > MAX_NAMES >= batch.num_columns:
            raise InvalidDataError(f"the input has over {MAX_NAMES:,} columns in all")

    def _with_own_dicts(self, chunk: Chunk) -> Chunk:
        """Keeps only the columns of dicts, since later ones may show that they are maps."""
        dicts = {}
        for field in chunk.batch.schema:
            values = (chunk.given or {}).get(field.name)
            if values is None or field.name not in self.guesses or not _has_rows(field.type):
                continue
            if self._is_in_memory or not is_instance(values, "pandas", "Series"):
                dicts[field.name] = values
            elif values.dtype == object:
                dicts[field.name] = values.map(unshared)
        return chunk._replace(given=dicts)

    def _batches(
        self, held: list[Chunk], rest: Iterator[Chunk], awaited: set[str]
    ) -> Iterator[pa.RecordBatch]:
        held.reverse()
        while held:
            chunk = held.pop()
            yield self._fit(chunk, chunk.given or {})
        self._advice = {}
        for chunk in rest:
            awaited -= set(chunk.batch.schema.names)
            yield self._fit(chunk, {})
            self._advice = {}
        if awaited:
            raise InvalidArgumentError(f"column_types names {min(awaited)!r}, which no row has")

    def _fit(self, chunk: Chunk, dicts: Mapping[str, Any]) -> pa.RecordBatch:
        import pyarrow as pa

        batch, row = chunk.batch, chunk.first_row
        advice = {}
        for index, field in enumerate(chunk.batch.schema):
            name, column = field.name, chunk.batch.column(index)
            if name in self._target.types:
                continue
            if name not in self._fields:
                advice[name] = f"It is first seen from row {row} on; name it in column_types."
                continue
            settled = self.guesses.get(name, self._fields[name].type)
            if field.type == settled:
                continue
            advice[name] = (
                f"The type of this new column was taken from its first rows, but from row {row} on "
                f"it holds {field.type}; {WAY_TO_STATE_A_TYPE}."
            )
            if name in dicts and "map<" in str(settled):
                remade = table_of([(name, dicts[name])], self._target, [], Part(row, self.guesses))
                batch = batch.set_column(index, name, remade[0].combine_chunks())
            elif not _has_values(column) and (
                column.null_count == len(column) or not is_number(settled)
            ):
                batch = batch.set_column(index, name, pa.nulls(len(column)))
        self._advice = advice
        return batch


def wider_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """A type for the values of both, or else `first`. The library checks each value against it."""
    import pyarrow as pa
    from pyarrow import types

    def both(*tests: Any) -> bool:
        return all(any(test(one) for test in tests) for one in (first, second))

    if first == second or types.is_null(second):
        return first
    if types.is_null(first):
        return second
    if is_variant_struct(first) or is_variant_struct(second):
        return first
    if both(types.is_integer):
        schemas = [pa.schema({"n": one}) for one in (first, second)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    if both(types.is_integer, types.is_floating):
        return pa.float64()
    if both(types.is_integer, types.is_decimal128):
        return pa.decimal128(38, max(getattr(one, "scale", 0) for one in (first, second)))
    if both(types.is_timestamp):
        units = ["s", "ms", "us", "ns"]
        return pa.timestamp(max(first.unit, second.unit, key=units.index), first.tz)
    if both(is_list):
        return pa.list_(wider_type(first.value_type, second.value_type))
    if both(types.is_struct):
        fields = {field.name: field.type for field in first}
        for field in second:
            fields[field.name] = wider_type(fields.get(field.name, field.type), field.type)
        if len(fields) <= MAX_ROW_FIELDS:
            return pa.struct(fields)
    if both(types.is_struct, types.is_map):
        keys = [one.key_type for one in (first, second) if types.is_map(one)] or [pa.string()]
        items = [item for one in (first, second) for item in _item_types(one)]
        return pa.map_(functools.reduce(wider_type, keys), functools.reduce(wider_type, items))
    return first


def _item_types(dicts: pa.DataType) -> list[pa.DataType]:
    import pyarrow as pa

    return [dicts.item_type] if pa.types.is_map(dicts) else [field.type for field in dicts]


def _with_empty_rows_as_maps(column_type: pa.DataType) -> pa.DataType:
    import pyarrow as pa

    if "struct<>" not in str(column_type):
        return column_type
    if is_list(column_type):
        return pa.list_(_with_empty_rows_as_maps(column_type.value_type))
    if pa.types.is_map(column_type):
        return pa.map_(column_type.key_type, _with_empty_rows_as_maps(column_type.item_type))
    if column_type.num_fields == 0:
        return pa.map_(pa.string(), pa.null())
    return pa.struct({field.name: _with_empty_rows_as_maps(field.type) for field in column_type})


def _holds(column_type: pa.DataType, test: Any) -> bool:
    children = (column_type.field(i).type for i in range(column_type.num_fields))
    return test(column_type) or any(_holds(child, test) for child in children)


def _has_rows(column_type: pa.DataType) -> bool:
    import pyarrow as pa

    return _holds(column_type, pa.types.is_struct)


def _has_values(column: pa.Array) -> bool:
    """NaN does not count, since pandas fills an empty column of any type with it."""
    import pyarrow as pa

    if column.type == pa.float64():
        return bool(column.is_null(nan_is_null=True).false_count)
    return bool(column.null_count < len(column))


def _size_of_chunk(chunk: Chunk) -> int:
    """In bytes. Dicts take far more than their Arrow form, and are judged by a sample."""
    size: int = chunk.batch.get_total_buffer_size()
    size += _OVERHEAD_BYTES * (1 + chunk.batch.num_columns)
    for values in (chunk.given or {}).values():
        step = 1 + len(values) // _SAMPLE_SIZE
        size += step * sum(map(_size_of_object, getattr(values, "iloc", values)[::step]))
    return size


def _size_of_object(value: Any) -> int:
    if is_record(value):
        return sys.getsizeof(value) + sum(map(_size_of_object, fields_of(value).values()))
    if isinstance(value, list | tuple):
        return sys.getsizeof(value) + sum(map(_size_of_object, value))
    return sys.getsizeof(value)


def _states_its_types(chunk: Chunk) -> bool:
    import pyarrow as pa

    types = chunk.batch.schema.types
    return chunk.given is None and not any(_holds(one, pa.types.is_null) for one in types)


def _is_sound(batch: pa.RecordBatch) -> bool:
    """If it is not, it cannot be copied, and the library will say where its fault is."""
    import pyarrow as pa

    try:
        batch.validate(full=True)
    except pa.ArrowException:
        return False
    return True


def _copy_of(batch: pa.RecordBatch) -> pa.RecordBatch:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return pa.ipc.open_stream(sink.getvalue()).read_next_batch()
