"""Encodes the Python objects that stand where a column's type has a VARIANT."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._arguments import is_instance
from ._errors import InvalidDataError
from ._objects import UnfitValueError, fields_of, is_record
from ._types import ArrayType, AtomicType, DataType, MapType, RowType
from ._values import simplify
from ._variant import Parts, array_of_parts, parts_of

_VARIANT = AtomicType("VARIANT")


def has_variants(data_type: DataType) -> bool:
    match data_type:
        case ArrayType():
            return has_variants(data_type.element)
        case MapType():
            return has_variants(data_type.value)
        case RowType():
            return any(has_variants(field.type) for field in data_type.fields)
    return isinstance(data_type, AtomicType) and data_type.type == _VARIANT.type


def encode_variants(values: Iterable[Any], data_type: DataType | None) -> Any:
    """An Arrow array for a VARIANT column, and a list for one that has variants inside.

    Any other column is returned as it is. One without a type is a VARIANT if it starts with a
    `GenericVariant`.
    """
    if data_type is None and _starts_with_variant(values):
        data_type = _VARIANT
    if data_type is None or not has_variants(data_type):
        return values
    if is_instance(values, "pandas", "Series") or is_instance(values, "pandas", "Index"):
        values = _with_none_for_missing(values)
    encoder = _CellEncoder()
    is_variant = isinstance(data_type, AtomicType)
    rows: list[Any] = []
    for value in values:
        try:
            rows.append(encoder.parts(value) if is_variant else encoder.fill(value, data_type))
        except (TypeError, ValueError) as error:
            raise UnfitValueError(len(rows), value, str(error)) from error
    return array_of_parts(rows) if is_variant else rows


def _with_none_for_missing(series: Any) -> Iterable[Any]:
    return (None if is_na else value for value, is_na in zip(series, series.isna(), strict=True))


def _starts_with_variant(values: Iterable[Any]) -> bool:
    if not isinstance(values, list | tuple) and str(getattr(values, "dtype", "")) != "object":
        return False
    first = next((v for v in values if v is not None and (type(v) is not float or v == v)), None)
    return parts_of(first) is not None


def with_variants_encoded(name: str, value: Any, data_type: DataType) -> Any:
    """One cell of that column, for a row or an assignment."""
    try:
        return _CellEncoder().fill(value, data_type)
    except (TypeError, ValueError) as error:
        raise InvalidDataError(f"column {name!r}: {error}") from error


class _CellEncoder:
    """Once it has raised, it is of no further use."""

    def __init__(self) -> None:
        self._native = _native.VariantEncoder()

    def parts(self, value: Any) -> Parts | None:
        """The variant for a cell, or `None` for NULL. Text is JSON, as in a column of text."""
        if value is None:
            return None
        if isinstance(value, str):
            return self._native.encode_json(value)
        if isinstance(value, dict):
            return _parts_as_read(value) or self._native.encode(value)
        if isinstance(value, list | int | float):
            return self._native.encode(value)
        if parts := parts_of(value):
            return parts
        if is_instance(value, "pyarrow", "Scalar"):
            return self.parts(value.as_py())
        return None if simplify(value) is None else self._native.encode(value)

    def fill(self, value: Any, data_type: DataType) -> Any:
        """`value` with its variants encoded. A misfit is left for the library to refuse."""
        if not has_variants(data_type):
            return value
        if isinstance(data_type, AtomicType):
            parts = self.parts(value)
            return parts and {"value": parts[0], "metadata": parts[1]}
        if type(value) not in (list, tuple, dict):
            plain = dict(fields_of(value)) if is_record(value) else simplify(value)
            value = value if plain is NotImplemented else plain
        match data_type, value:
            case ArrayType(element=element), list() | tuple():
                return [self.fill(item, element) for item in value]
            case MapType(value=item_type), dict():
                return {key: self.fill(item, item_type) for key, item in value.items()}
            case MapType(value=item_type), list() | tuple():
                return [(key, self.fill(item, item_type)) for key, item in value]
            case RowType(fields=fields), dict():
                types = {field.name: field.type for field in fields}
                return {k: self.fill(v, types[k]) if k in types else v for k, v in value.items()}
            case RowType(fields=fields), list() | tuple() if len(value) == len(fields):
                return tuple(self.fill(v, f.type) for v, f in zip(value, fields, strict=True))
        return value


def _parts_as_read(value: Mapping[Any, Any]) -> Parts | None:
    """Arrow and pandas give a variant that was read as a dict of its two fields."""
    if len(value) != 2:
        return None
    encoded, metadata = value.get("value"), value.get("metadata")
    is_variant = isinstance(encoded, bytes) and isinstance(metadata, bytes)
    return (value["value"], value["metadata"]) if is_variant else None
