"""The way back from a column of nested lists to numpy's arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ._errors import InvalidDataError

if TYPE_CHECKING:
    import pyarrow as pa


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Any:
    """A column of tensors that have one shape, as one numpy array whose first axis is the rows.

    The array is a copy that may be changed, so `torch.from_numpy` takes it. If any element is
    null, it is a masked array. An axis that follows one of length 0 has the length 0 too.
    """
    tensors = _Tensors.of(column)
    shapes = tensors.shapes
    if tensors.is_null.any():
        raise InvalidDataError(f"row {tensors.is_null.argmax()} is null; use to_numpy_rows")
    if (differs := (shapes != shapes[:1]).any(axis=1)).any():
        row = differs.argmax()
        raise InvalidDataError(
            f"row {row} has the shape {tuple(shapes[row].tolist())}, and row 0 has "
            f"{tuple(shapes[0].tolist())}; use to_numpy_rows"
        )
    return tensors.elements.reshape(len(shapes), *shapes.max(axis=0, initial=0))


def to_numpy_rows(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """As `to_numpy`, but with an array of its own shape for each row, or `None` for a null."""
    tensors = _Tensors.of(column)
    sizes = tensors.shapes.prod(axis=1)
    rows = zip(tensors.is_null, tensors.shapes, sizes, sizes.cumsum(), strict=True)
    return [
        None if is_null else tensors.elements[end - size : end].reshape(shape)
        for is_null, shape, size, end in rows
    ]


class _Tensors(NamedTuple):
    is_null: Any
    #: A row for each tensor, and a column for each axis.
    shapes: Any
    #: Those of all the tensors, in row-major order.
    elements: Any

    @staticmethod
    def of(column: pa.Array | pa.ChunkedArray) -> _Tensors:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        if not isinstance(column, pa.Array | pa.ChunkedArray):
            raise TypeError(f"expected an Arrow column, not {type(column).__name__}")
        items = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
        is_null = np.zeros(len(column), bool)
        counts = np.ones(len(column), np.int64)  # How many of `items` each row has.
        axes: list[Any] = []
        while isinstance(items.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            lengths = pc.list_value_length(items).fill_null(-1).to_numpy()
            if not axes:
                is_null, lengths = lengths < 0, lengths.clip(0)
            axes.append(_lengths_by_row(lengths, counts))
            counts = counts * axes[-1]
            items = pc.list_flatten(items)
        shapes = np.array(axes, np.int64).reshape(len(axes), len(column)).T
        return _Tensors(is_null, shapes, _elements_of(items))


def _lengths_by_row(lengths: Any, counts: Any) -> Any:
    """The one length that the lists of each row have. A null list has the length -1."""
    import numpy as np

    ends = counts.cumsum()
    by_row = np.zeros(len(counts), np.int64)
    by_row[counts > 0] = lengths[(ends - counts)[counts > 0]]
    if (is_odd := (np.repeat(by_row, counts) != lengths) | (lengths < 0)).any():
        row = ends.searchsorted(is_odd.argmax(), side="right")
        raise InvalidDataError(f"row {row} is no tensor: its lists are null or differ in length")
    return by_row


def _elements_of(items: pa.ChunkedArray) -> Any:
    import numpy as np
    import pyarrow as pa

    present = items.drop_null() if items.null_count > 0 else items
    chunks = present.chunks or [pa.array([], items.type)]
    values = np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in chunks])
    if items.null_count == 0:
        return values
    elements = np.ma.array(np.zeros(len(items), values.dtype), mask=True)
    elements[items.is_valid().to_numpy()] = values
    return elements
