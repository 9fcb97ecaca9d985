"""Makes an Arrow array of Python objects, without changing a value.

Arrow fits every object to the type of the first, or to a type that it is given, and truncates what
does not fit. So collections are taken apart here, and Arrow sees only scalars of one kind. The
library then casts those, exactly or not at all.
"""

from __future__ import annotations

import bisect
import itertools
import sys
import uuid
from collections.abc import Mapping, Set
from types import NoneType
from typing import TYPE_CHECKING, Any

from ._object_kinds import (
    NESTED,
    Kind,
    fields_of,
    is_record,
    kind_of,
    kind_of_class,
    kinds_taken_by,
    takes_tensors,
)
from ._scalars import ScalarConverter
from ._tensors import UnfitTensorError, are_plain_vectors, has_tensors, plain_arrays, tensor_rows
from ._unfit import UnfitValueError, changed_each, check_kinds, refuse_first

if TYPE_CHECKING:
    import pyarrow as pa

#: New dicts with more distinct keys than this are a MAP, as objects are in JSON files.
MAX_ROW_FIELDS = 1_000
#: The most columns that rows may have among them, and the most fields within one new column.
MAX_NAMES = 10_000
MAX_DEPTH = 32


def array_of_objects(
    objects: list[Any],
    shape: pa.DataType | None,
    *,
    is_guess: bool,
    nan_is_null: bool,
    is_whole: bool,
) -> pa.Array | pa.ChunkedArray:
    """`shape` settles what objects leave open, such as whether a dict is a map or a row.

    Scalars keep their own types. Where `shape` is silent, dicts that are all empty become a map if
    these objects are the whole column. Otherwise they tell nothing yet, and become a struct of no
    fields. A shape that `is_guess` may yet become wider, so no float is narrowed for it.
    """
    return _Converter(is_guess, nan_is_null, is_whole).convert(objects, shape, 1)


class _Converter:
    """Converts one column. Each method takes objects of which some may be `None`."""

    def __init__(self, is_guess: bool, nan_is_null: bool, is_whole: bool) -> None:
        self._scalars = ScalarConverter(is_guess, nan_is_null)
        self._is_whole = is_whole
        self._nan_is_null = nan_is_null
        self._new_field_count = 0

    def convert(self, objects: list[Any], shape: pa.DataType | None, depth: int) -> Any:
        import pyarrow as pa

        taken = kinds_taken_by(shape)
        given = objects
        objects, classes = _plain(given, taken, self._nan_is_null)
        if has_tensors(classes) and not are_plain_vectors(objects):
            try:
                objects, classes = _plain(plain_arrays(given), taken, self._nan_is_null)
                tensors = tensor_rows(objects) if not taken or takes_tensors(shape) else None
            except UnfitTensorError as error:
                raise UnfitValueError(error.position, given[error.position], str(error)) from error
            if tensors is not None:
                return tensors if depth == 1 else tensors.combine_chunks()
        kinds = set(map(kind_of_class, classes))
        if not kinds:
            return pa.nulls(len(objects))
        check_kinds(objects, kinds, taken)
        if not kinds & NESTED:
            return self._scalars.convert(objects, kinds.pop(), classes, shape)

        if depth >= MAX_DEPTH:
            refuse_first(objects, lambda _: True, f"a column nests at most {MAX_DEPTH} deep")
        if shape is None or not taken:
            if kinds == {Kind.LIST}:
                return self._lists(objects, classes, None, depth)
            return self._new_dicts(objects, depth)
        if pa.types.is_map(shape):
            return self._maps(objects, shape.key_type, shape.item_type, depth)
        if pa.types.is_struct(shape):
            # A struct of no fields stands for dicts that were empty so far.
            if shape.num_fields == 0 and Kind.LIST not in kinds:
                return self._new_dicts(objects, depth)
            return self._rows(objects, {field.name: field.type for field in shape}, depth)
        return self._lists(objects, classes, shape.value_type, depth)

    def _lists(
        self, objects: list[Any], classes: set[type], item: pa.DataType | None, depth: int
    ) -> Any:
        import pyarrow as pa

        numpy = sys.modules.get("numpy")
        if numpy and classes == {numpy.ndarray}:
            layouts = {(o.ndim, o.dtype) for o in objects if o is not None}
            ndim, dtype = layouts.pop()
            if not layouts and ndim == 1 and dtype.kind in "biuf":
                # No item becomes a Python object this way.
                return self._scalars.array(objects, None)
        if not classes <= {list, tuple}:
            objects = changed_each(objects, list, "it is no list")
        offsets = _offsets_of(objects)
        items = list(itertools.chain.from_iterable(filter(None, objects)))
        values = self._items(items, offsets, item, depth)
        return pa.ListArray.from_arrays(offsets, values, mask=_null_mask(objects))

    def _maps(
        self, objects: list[Any], key: pa.DataType | None, item: pa.DataType | None, depth: int
    ) -> Any:
        import pyarrow as pa

        maps = changed_each(
            objects, _entries_of, "it is neither a dict nor pairs of a key and a value"
        )
        offsets = _offsets_of(maps)
        entries = list(itertools.chain.from_iterable(filter(None, maps)))
        given_keys = [k for k, _ in entries]
        keys = self._items(given_keys, offsets, key, depth)
        if keys.null_count > 0:
            position = bisect.bisect(offsets, keys.is_null().index(True).as_py()) - 1
            raise UnfitValueError(position, objects[position], "a map's key cannot be null")
        if any(issubclass(cls, uuid.UUID | float) for cls in set(map(type, given_keys))):
            _check_keys_differ(objects, keys.to_pylist(), offsets)
        values = self._items([v for _, v in entries], offsets, item, depth)
        starts = [None if o is None else start for o, start in zip(maps, offsets, strict=False)]
        return pa.MapArray.from_arrays(
            pa.array([*starts, offsets[-1]], pa.int32()),
            keys if entries else pa.nulls(0, pa.string() if key is None else key),
            values,
        )

    def _new_dicts(self, objects: list[Any], depth: int) -> Any:
        records = [o if o is None else fields_of(o) for o in objects]
        keys = keys_of(records)
        are_names = len(keys) <= MAX_ROW_FIELDS and all(isinstance(key, str) for key in keys)
        if not are_names or (self._is_whole and not keys):
            return self._maps(records, None, None, depth)
        return self._rows(records, {}, depth)

    def _rows(self, objects: list[Any], known: dict[str, pa.DataType], depth: int) -> Any:
        import pyarrow as pa

        def named(row: Any) -> Mapping[Any, Any]:
            if isinstance(row, set | frozenset):
                raise TypeError("a set has no order")
            return fields_of(row) if is_record(row) else dict(zip(known, row, strict=True))

        records = objects
        if not set(map(type, objects)) <= {dict, NoneType}:
            records = changed_each(objects, named, f"it is no row of the fields {list(known)}")
        names = keys_of(records)
        if not all(isinstance(name, str) for name in names):
            reason = "the names of a ROW's fields are text"
            refuse_first(records, lambda r: not all(isinstance(k, str) for k in r), reason)
        new_names = [name for name in names if name not in known]
        if len(new_names) > MAX_ROW_FIELDS:
            return self._maps(records, None, None, depth)
        self._new_field_count += len(new_names)
        if self._new_field_count > MAX_NAMES:
            raise ValueError(
                f"its dicts have over {MAX_NAMES:,} fields in all; give it a type such as a MAP in "
                "column_types"
            )
        mask = _null_mask(records)
        if not names:
            return pa.array([None if r is None else {} for r in records], pa.struct([]))
        children = [
            self._child([r.get(name) if r else None for r in records], known.get(name), depth)
            for name in names
        ]
        return pa.StructArray.from_arrays(children, names, mask=mask)

    def _items(
        self, items: list[Any], offsets: list[int], shape: pa.DataType | None, depth: int
    ) -> pa.Array:
        try:
            return self._child(items, shape, depth)
        except UnfitValueError as error:
            error.position = bisect.bisect(offsets, error.position) - 1
            raise

    def _child(self, objects: list[Any], shape: pa.DataType | None, depth: int) -> pa.Array:
        import pyarrow as pa

        array = self.convert(objects, shape, depth + 1)
        if not isinstance(array, pa.ChunkedArray):
            return array
        # Arrow cuts text or bytes of over 2 GiB into chunks.
        large = pa.large_string() if array.type == pa.string() else pa.large_binary()
        return array.cast(large).combine_chunks()


def keys_of(records: list[Any]) -> list[Any]:
    """The distinct keys of dicts, in the order in which they are first seen."""
    return list(dict.fromkeys(itertools.chain.from_iterable(filter(None, records))))


def _plain(objects: list[Any], taken: set[Kind], nan_is_null: bool) -> tuple[list[Any], set[type]]:
    """Makes `None` of all nulls, and text or bytes of UUIDs. Also returns the others' classes."""
    classes = set(map(type, objects)) - {NoneType}
    kinds = set(map(kind_of_class, classes))
    # Where there can be no number, NaN is how pandas left a gap. Nor is a gap to make floats of
    # the integers or decimals around it.
    takes_others = bool((kinds | taken) - {Kind.NUMBER, Kind.NULL})
    drops_nans = Kind.NUMBER in kinds and (takes_others or (nan_is_null and len(classes) > 1))
    if not drops_nans and not kinds & {Kind.NULL, Kind.UUID, Kind.NUMPY_DATETIME}:
        return objects, classes

    def plain(value: Any) -> Any:
        kind = kind_of(value)
        if kind is Kind.UUID:
            return value.bytes if Kind.BYTES in taken else str(value)
        may_be_gap = kind is Kind.NUMPY_DATETIME or (drops_nans and kind is Kind.NUMBER)
        return None if kind is Kind.NULL or (may_be_gap and value != value) else value

    objects = list(map(plain, objects))
    return objects, set(map(type, objects)) - {NoneType}


def _entries_of(value: Any) -> list[tuple[Any, Any]]:
    if is_record(value):
        return list(fields_of(value).items())
    return list(map(_entry_of, value))


def _entry_of(pair: Any) -> tuple[Any, Any]:
    if isinstance(pair, Mapping) and pair.keys() == {"key", "value"}:  # As polars has them.
        return pair["key"], pair["value"]
    if isinstance(pair, str | bytes | Mapping | Set):
        raise TypeError("expected a pair")
    key, item = pair
    return key, item


def _check_keys_differ(maps: list[Any], keys: list[Any], offsets: list[int]) -> None:
    """A UUID becomes its text, and two floats may become one FLOAT."""
    for position, (start, stop) in enumerate(itertools.pairwise(offsets)):
        if len(set(map(repr, keys[start:stop]))) < stop - start:
            raise UnfitValueError(position, maps[position], "two of its keys are stored as one")


def _offsets_of(lists: list[Any]) -> list[int]:
    return list(itertools.accumulate([len(o) if o else 0 for o in lists], initial=0))


def _null_mask(objects: list[Any]) -> pa.Array:
    import pyarrow as pa

    return pa.array([o is None for o in objects], pa.bool_())
