"""Makes Arrow columns of Python's, numpy's and pandas's, without changing a value."""

from __future__ import annotations

import datetime as dt
import decimal
import re
import uuid
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from ._arguments import is_instance
from ._blob import Blob, plain_blobs
from ._descriptor import BlobDescriptor
from ._errors import InvalidDataError
from ._object_kinds import takes_tensors
from ._objects import MAX_DEPTH, array_of_objects
from ._target import ColumnType, Target
from ._tensors import tensor_column
from ._unfit import UnfitValueError, WrongKindError
from ._variant_input import encode_variants

if TYPE_CHECKING:
    import pyarrow as pa

#: Objects of these classes hold no other objects, and never change.
SCALAR_CLASSES = frozenset(
    {type(None), bool, int, float, str, bytes, decimal.Decimal, uuid.UUID}
    | {dt.date, dt.time, dt.datetime}
)
_NO_COLUMNS = (str, bytes, bytearray, Mapping, set, frozenset)

WAY_TO_STATE_A_TYPE = (
    "give its type in column_types, or make it of one type in all of the input, as with "
    "read_csv's dtype"
)


class Part(NamedTuple):
    """Where in a stream a frame is."""

    first_row: int
    #: The types that the earlier frames suggest for new columns.
    guesses: Mapping[str, pa.DataType]


def table_of(
    columns: Iterable[tuple[Any, Any]],
    target: Target,
    blob_names: list[str],
    part: Part | None = None,
) -> pa.Table:
    """Adds the names of the columns that hold `Blob` objects to `blob_names`.

    Without `part`, these columns are all of the input.
    """
    import pyarrow as pa

    names: list[str] = []
    arrays: list[pa.Array] = []
    for key, values in columns:
        name = str(key)
        wanted = target.types.get(name)
        guess = None if part is None else part.guesses.get(name, pa.null())
        if is_instance(values, "polars", "Series"):
            check_polars_type(name, values.dtype)
        try:
            if _has_blob_objects(values, wanted):
                values = [plain_blobs(value) for value in _without_nans(values)]
                blob_names.append(name)
            array = _array_of(values, wanted, guess)
            if target.schema is None and name in blob_names and pa.types.is_null(array.type):
                array = array.cast(pa.large_binary())
        except UnfitValueError as error:
            row = error.position + (part.first_row if part else 0)
            message = f"column {name!r}, row {row}, {error}"
            if isinstance(error, WrongKindError):
                message += f" {wanted.paimon if wanted else guess}"
                message += "" if wanted else f", as the earlier rows suggest; {WAY_TO_STATE_A_TYPE}"
            raise InvalidDataError(message) from None
        except RecursionError:
            raise InvalidDataError(f"column {name!r}: a value nests too deep") from None
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InvalidDataError(f"column {name!r}: {error}") from error
        check_sizes(name, array)
        if arrays and len(array) != len(arrays[0]):
            raise InvalidDataError(
                f"column {name!r} has {len(array)} rows, but {names[0]!r} has {len(arrays[0])}"
            )
        names.append(name)
        arrays.append(array)
    return pa.Table.from_arrays(arrays, names)


def check_sizes(name: str, column: pa.Array | pa.ChunkedArray) -> None:
    """That its buffers are large enough. The cost does not grow with the rows."""
    import pyarrow as pa

    try:
        column.validate()
    except pa.ArrowException as error:
        raise InvalidDataError(f"column {name!r}: the Arrow array is invalid: {error}") from error


def has_blobs(column_type: pa.DataType) -> bool:
    """Whether the type of a column of `Table.arrow_schema` holds blobs."""
    import pyarrow as pa

    children = (column_type.field(i).type for i in range(column_type.num_fields))
    return column_type == pa.large_binary() or any(map(has_blobs, children))


def _has_blob_objects(values: Any, wanted: ColumnType | None) -> bool:
    if not isinstance(values, list | tuple) and str(getattr(values, "dtype", "")) != "object":
        return False
    if wanted is not None and not has_blobs(wanted.arrow):
        return False
    # A new table's columns are many and long, so a whole level is judged by its classes at once.
    level = list(values)
    for _ in range(MAX_DEPTH):
        classes = set(map(type, level)) - SCALAR_CLASSES
        if any(issubclass(cls, Blob | BlobDescriptor) for cls in classes):
            return True
        dicts = {cls for cls in classes if issubclass(cls, Mapping)}
        lists = {cls for cls in classes if issubclass(cls, list | tuple)}
        if not dicts and not lists:
            break
        # By identity, or a list that holds itself twice would double at each level.
        holders = {id(o): o for o in level if type(o) in dicts or type(o) in lists}.values()
        level = list(chain.from_iterable(o.values() if type(o) in dicts else o for o in holders))
    return False


def _without_nans(values: Any) -> Any:
    return values.where(values.notna(), None) if is_instance(values, "pandas", "Series") else values


def check_polars_type(name: str, column_type: object) -> None:
    """polars would hand over the addresses of objects, and integers in a type of its own."""
    if re.search(r"(?<!')\b(Object|U?Int128)\b(?!')", str(column_type)):
        raise InvalidDataError(f"column {name!r}: cast polars's {column_type} to a plainer type")


def _array_of(
    values: Any, wanted: ColumnType | None, guess: pa.DataType | None
) -> pa.Array | pa.ChunkedArray:
    """`wanted` is the column's type, if the table or `column_types` gives one.

    `guess` is the type of the column's earlier values, and `None` if there will be no other values.
    """
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if is_instance(values, "polars", "Series"):
        return values.to_arrow()
    if not isinstance(values, Iterable) or isinstance(values, _NO_COLUMNS):
        raise TypeError(f"expected a column of values, not {type(values).__name__}")

    from_pandas = any(is_instance(values, "pandas", name) for name in ("Series", "Index"))
    values = encode_variants(values, wanted.paimon if wanted else None, guess)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    dtype = str(getattr(values, "dtype", "object"))
    if dtype.startswith("period"):
        raise TypeError(
            "a Period would be stored as a bare ordinal; convert it with to_timestamp()"
        )
    has_records = wanted and wanted.arrow.num_fields > 0 and not takes_tensors(wanted.arrow)
    if not has_records and (tensors := tensor_column(values)) is not None:
        array = tensors
    elif dtype == "object" or getattr(values, "ndim", 1) > 1:
        array = array_of_objects(
            list(values),
            wanted.arrow if wanted else guess,
            is_guess=wanted is None,
            nan_is_null=from_pandas,
            is_whole=guess is None,
        )
    else:
        array = pa.array(values, from_pandas=from_pandas)
    # pandas gives a column of nothing but nulls whatever type it likes.
    return pa.nulls(len(array)) if wanted and array.null_count == len(array) else array
