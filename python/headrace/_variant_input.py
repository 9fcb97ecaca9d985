"""Encodes the Python objects that stand where a column's type has a VARIANT."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import is_instance
from ._errors import InvalidDataError
from ._types import ArrayType, AtomicType, DataType, MapType, RowType
from ._unfit import UnfitValueError
from ._variant import Parts, array_of_parts, is_variant_struct, parts_of, simplify_object

if TYPE_CHECKING:
    import pyarrow as pa

_VARIANT = AtomicType("VARIANT")
_BYTES = (bytes, bytearray, memoryview)


def has_variants(data_type: DataType) -> bool:
    match data_type:
        case ArrayType():
            return has_variants(data_type.element)
        case MapType():
            return has_variants(data_type.value)
        case RowType():
            return any(has_variants(field.type) for field in data_type.fields)
    return isinstance(data_type, AtomicType) and data_type.type == _VARIANT.type


def encode_variants(
    values: Iterable[Any], data_type: DataType | None, guess: pa.DataType | None
) -> Any:
    """An Arrow array for a VARIANT column, and a list for one that has variants inside.

    Any other column is returned as it is. One without a type is a VARIANT if it starts with a
    `GenericVariant`. `guess` is the type of its earlier values, if these are not its first.
    """
    if data_type is None and _starts_with_variant(values, guess):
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


def _starts_with_variant(values: Iterable[Any], guess: pa.DataType | None) -> bool:
    import pyarrow as pa

    if guess is not None and not pa.types.is_null(guess):
        return is_variant_struct(guess)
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
        if isinstance(value, dict | list):
            return _parts_as_read(value) or self._native.encode(value)
        if isinstance(value, int | float):
            return self._native.encode(value)
        if parts := parts_of(value):
            return parts
        if is_instance(value, "pyarrow", "Scalar"):
            return self.parts(value.as_py())
        plain = simplify_object(value)
        return None if plain is None else _parts_as_read(plain) or self._native.encode(value)

    def fill(self, value: Any, data_type: DataType) -> Any:
        """`value` with its variants encoded. A misfit is left for the library to refuse."""
        if not has_variants(data_type):
            return value
        if isinstance(data_type, AtomicType):
            parts = self.parts(value)
            return parts and {"value": parts[0], "metadata": parts[1]}
        if type(value) not in (list, tuple, dict):
            plain = simplify_object(value)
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


def _parts_as_read(value: Any) -> Parts | None:
    """Arrow and pandas give a variant that was read as a dict of its two fields.

    Like any struct, it may also be given by position.
    """
    if isinstance(value, dict):
        if "typed_value" in value and isinstance(value.get("metadata"), _BYTES):
            raise InvalidDataError("this is a shredded variant; read it through its table")
        return _two_binaries(value.get("value"), value.get("metadata")) if len(value) == 2 else None
    if not isinstance(value, list | tuple) or len(value) != 2:
        return None
    parts = _two_binaries(*value)
    return parts if parts and _is_variant(parts) else None


def _two_binaries(value: Any, metadata: Any) -> Parts | None:
    are_bytes = isinstance(value, _BYTES) and isinstance(metadata, _BYTES)
    return (bytes(value), bytes(metadata)) if are_bytes else None


def _is_variant(parts: Parts) -> bool:
    try:
        _native.check_variant(*parts)
    except InvalidDataError:
        return False
    return True
