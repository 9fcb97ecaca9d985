"""The values of a VARIANT column. The library encodes and decodes them."""

from __future__ import annotations

import decimal
import reprlib
from collections.abc import Iterable, Mapping, Sized
from typing import TYPE_CHECKING, Any, NoReturn, Self

from . import _native
from ._arguments import is_instance
from ._errors import InvalidDataError
from ._object_kinds import fields_of, is_record
from ._values import Instant, simplify

if TYPE_CHECKING:
    import pyarrow as pa

#: The `value` and `metadata` of one variant.
Parts = tuple[bytes, bytes]


class GenericVariant:
    """One VARIANT, as the two fields of Parquet's variant encoding, with pypaimon's methods.

    Two are equal if their bytes are, which hangs on the order in which keys were given.
    """

    __slots__ = ("_parts",)

    def __init__(self, value: bytes, metadata: bytes) -> None:
        self._parts = bytes(memoryview(value)), bytes(memoryview(metadata))
        _native.check_variant(*self._parts)

    @classmethod
    def from_python(cls, obj: object) -> Self:
        """Encodes dicts, lists and scalars. A `str` is a string, and `None` is JSON's null."""
        return cls(*_native.VariantEncoder().encode(obj))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Encodes JSON text. A number that cannot be kept exactly is refused."""
        return cls(*_native.VariantEncoder().encode_json(text))

    @classmethod
    def from_arrow_struct(cls, d: Mapping[str, bytes]) -> Self:
        """Takes one item of a VARIANT column's `to_pylist()`."""
        return cls(d["value"], d["metadata"])

    @classmethod
    def from_arrow_array(cls, column: pa.Array | pa.ChunkedArray) -> list[Self | None]:
        """Takes a whole VARIANT column, and gives `None` for each NULL."""
        return [None if d is None else cls.from_arrow_struct(d) for d in column.to_pylist()]

    @classmethod
    def to_arrow_array(cls, variants: Iterable[GenericVariant | None]) -> pa.StructArray:
        """A VARIANT column, with a NULL for each `None`."""
        return array_of_parts([None if v is None else (v.value(), v.metadata()) for v in variants])

    def value(self) -> bytes:
        """The encoded value."""
        return self._parts[0]

    def metadata(self) -> bytes:
        """The dictionary of its keys."""
        return self._parts[1]

    def to_python(self) -> Any:
        """Dicts, lists and scalars. A time that `datetime` cannot hold is an Arrow scalar."""
        return _native.variant_to_python(*self._parts)

    def to_json(self) -> str:
        """JSON text, in which the types that JSON lacks are strings."""
        return _native.variant_to_json(*self._parts)

    def __repr__(self) -> str:
        return f"GenericVariant({self.to_python()!r})"

    def __str__(self) -> str:
        return str(self.to_python())

    def __eq__(self, other: object) -> bool:
        parts = parts_of(other)
        return NotImplemented if parts is None else parts == self._parts

    def __hash__(self) -> int:
        return hash(self._parts)


def array_of_parts(variants: list[Parts | None]) -> pa.StructArray:
    import pyarrow as pa

    fields = [pa.field(name, pa.binary(), nullable=False) for name in ("value", "metadata")]
    return pa.array(variants, pa.struct(fields))


def is_variant_struct(arrow_type: pa.DataType) -> bool:
    """Whether a new column of that type is a VARIANT."""
    import pyarrow as pa

    if not pa.types.is_struct(arrow_type) or arrow_type.num_fields != 2:
        return False
    return set(arrow_type) == {pa.field(name, pa.binary(), False) for name in ("value", "metadata")}


# The native encoder calls the functions below for the objects that it does not know.


def parts_of(value: Any) -> Parts | None:
    """Those of a `GenericVariant`, ours or pypaimon's."""
    if isinstance(value, GenericVariant):
        return value._parts
    if is_instance(value, "pypaimon.data.generic_variant", "GenericVariant"):
        return value.value(), value.metadata()
    return None


def plain_of(value: Any) -> Any:
    """The same value in the standard library's own types, or itself if it is a timestamp."""
    if isinstance(value, int) or type(value) is decimal.Decimal:
        shown = f"an integer of {value.bit_length()} bits" if isinstance(value, int) else value
        raise InvalidDataError(f"a VARIANT has finite numbers of up to 38 digits, not {shown}")
    if is_instance(value, "numpy", "void") and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if is_instance(value, "numpy", "ndarray") and value.dtype.names:
        return list(value) if value.ndim else value[()]
    plain = simplify_object(value)
    if isinstance(plain, dict) and isinstance(value, Sized) and len(plain) < len(value):
        raise InvalidDataError(f"the {type(value).__name__} {reprlib.repr(value)} has a key twice")
    if plain is NotImplemented or type(plain) is type(value):
        raise TypeError(f"a VARIANT cannot hold the {type(value).__name__} {reprlib.repr(value)}")
    return value if isinstance(plain, Instant) else plain


def refuse_key(key: object) -> NoReturn:
    raise TypeError(f"the keys in a VARIANT are strings, not {reprlib.repr(key)}")


def simplify_object(value: Any) -> Any:
    """A record as a dict, and anything else as `simplify` gives it."""
    return dict(fields_of(value)) if is_record(value) else simplify(value)
