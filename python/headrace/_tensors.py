"""Makes Arrow columns of numpy's arrays and torch's tensors, with one level of lists for each axis.

Neither library is imported unless the caller has done so.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ._arguments import is_instance

if TYPE_CHECKING:
    import pyarrow as pa

# Rows are gathered into chunks of about this many elements, which a writer takes one at a time.
_CHUNK_ELEMENTS = 1 << 22
_MAX_OFFSET = 2**31 - 1


class UnfitTensorError(ValueError):
    """`position` is that of the tensor among the objects that were given."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position


def numpy_of(tensor: Any) -> Any:
    """A torch tensor's values. They are copied only from another device, or to widen them."""
    torch = sys.modules["torch"]
    if tensor.is_nested:
        raise TypeError("a nested tensor cannot be one value; give the list that unbind() makes")
    if tensor.layout != torch.strided:
        raise TypeError("the tensor is sparse; to store its zeros too, call to_dense()")
    if tensor.is_quantized:
        raise TypeError("the tensor is quantized; call dequantize() or int_repr()")
    if tensor.is_meta:
        raise TypeError("a tensor on the device 'meta' has no values")
    try:
        if tensor.is_floating_point() and tensor.itemsize < 4 and tensor.dtype != torch.float16:
            tensor = tensor.detach().float()  # It holds each bfloat16 and float8 exactly.
        return tensor.numpy(force=True)
    except RuntimeError as error:
        raise TypeError(f"the tensor's values cannot be read: {error}") from error


def tensor_column(values: Any) -> pa.Array | pa.ChunkedArray | None:
    """The column that one array or tensor is, whose first axis is the rows. Otherwise `None`."""
    import pyarrow as pa

    if is_instance(values, "torch", "Tensor") and values.is_nested:
        return tensor_rows(plain_arrays(values.unbind()))
    if not isinstance(values, _tensor_classes()):
        return None
    array = _array_of(values)
    if array.ndim == 0:
        raise TypeError("expected a column of values, not an array with no axis")
    if array.dtype.kind in "OV":
        return None
    column = _elements_of(array)
    if array.ndim == 2:
        # A list of fixed size would make a new column a VECTOR, which the caller must ask for.
        offsets = sys.modules["numpy"].arange(len(array) + 1) * array.shape[1]
        return pa.LargeListArray.from_arrays(offsets, column)
    for axis in reversed(range(1, array.ndim)):
        lists = pa.list_(column.type, array.shape[axis])
        column = pa.Array.from_buffers(lists, math.prod(array.shape[:axis]), [None], 0, 0, [column])
    return column


def has_tensors(classes: Iterable[type]) -> bool:
    tensor_classes = _tensor_classes()
    return any(issubclass(cls, tensor_classes) for cls in classes)


def plain_arrays(objects: Iterable[Any]) -> list[Any]:
    """The same objects, with a numpy array for each tensor, or a scalar if it has no axis."""
    tensor_classes = _tensor_classes()
    plain = list(objects)
    for position, value in enumerate(plain):
        if not isinstance(value, tensor_classes):
            continue
        try:
            array = _array_of(value)
        except TypeError as error:
            raise UnfitTensorError(position, str(error)) from error
        if array.ndim == 0:
            array = None if getattr(array, "mask", False) else array[()]
        plain[position] = array
    return plain


def tensor_rows(rows: list[Any]) -> pa.ChunkedArray | None:
    """The column of these `plain_arrays` and nulls.

    Gives `None` unless they are arrays of one rank and of one dtype of numbers or booleans.
    """
    import pyarrow as pa

    arrays = [row for row in rows if row is not None]
    if not arrays or not all(is_instance(array, "numpy", "ndarray") for array in arrays):
        return None
    # An array that was made of `[]` has a dtype and a rank that nobody chose.
    telling = [array for array in arrays if array.shape != (0,)] or arrays
    like = telling[0]
    if like.dtype.kind not in "biuf" or len({(array.ndim, array.dtype) for array in telling}) > 1:
        return None
    return pa.chunked_array([_lists_of(part, like) for part in _chunks_of(rows)])


def are_plain_vectors(objects: list[Any]) -> bool:
    """Whether all but the nulls are numpy's vectors of a kind that Arrow converts by itself."""
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    return all(
        o is None
        or (type(o) is ndarray and o.ndim == 1 and o.dtype.isnative and o.dtype.kind != "c")
        for o in objects
    )


def _tensor_classes() -> tuple[type, ...]:
    names = {"numpy": "ndarray", "torch": "Tensor"}
    return tuple(getattr(sys.modules[m], name) for m, name in names.items() if sys.modules.get(m))


def _array_of(tensor: Any) -> Any:
    """A plain or masked numpy array, in this machine's byte order."""
    array = numpy_of(tensor) if is_instance(tensor, "torch", "Tensor") else tensor
    if array.dtype.kind == "c":
        raise TypeError("Paimon has no complex numbers; give the two parts an axis of their own")
    if not is_instance(array, "numpy.ma", "MaskedArray"):
        array = sys.modules["numpy"].asarray(array)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _elements_of(array: Any) -> pa.Array:
    """They are in row-major order, and a masked one is null."""
    import pyarrow as pa

    flat = array.reshape(-1)
    if flat.dtype.kind in "SU":  # Arrow would end each at its first NUL.
        elements = pa.array(flat.tolist(), pa.binary() if flat.dtype.kind == "S" else pa.string())
    else:
        elements = pa.array(flat)
    # Arrow splits text that takes more than 2 GiB.
    if array.ndim > 1 and isinstance(elements, pa.ChunkedArray):
        large = pa.large_binary() if flat.dtype.kind == "S" else pa.large_string()
        return elements.cast(large).combine_chunks()
    return elements


def _chunks_of(rows: list[Any]) -> Iterator[list[Any]]:
    start = size = 0
    for number, row in enumerate(rows):
        # Behind an empty axis there are no elements, but before it each list takes room.
        row_size = 0 if row is None else row.size or math.prod(row.shape[: row.shape.index(0)])
        if row_size > _MAX_OFFSET:
            raise UnfitTensorError(number, "the value is too large")
        if size + row_size > _CHUNK_ELEMENTS and number > start:
            yield rows[start:number]
            start, size = number, 0
        size += row_size
    yield rows[start:]


def _lists_of(rows: list[Any], like: Any) -> pa.Array:
    """The rows are nulls, empty vectors, and arrays of the rank and dtype of `like`."""
    import numpy as np
    import pyarrow as pa

    is_null = np.array([row is None for row in rows])
    parts = [row.reshape(-1) for row in rows if row is not None and row.size > 0]
    has_masks = any(type(part) is not np.ndarray for part in parts)
    concatenate: Any = np.ma.concatenate if has_masks else np.concatenate
    column = _elements_of(concatenate(parts) if parts else np.empty(0, like.dtype))

    empty = (0,) * like.ndim
    shapes = np.array([empty if r is None or r.ndim != like.ndim else r.shape for r in rows], "i8")
    for axis in reversed(range(like.ndim)):
        lengths = np.repeat(shapes[:, axis], shapes[:, :axis].prod(axis=1))
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        mask = pa.array(is_null) if axis == 0 else None
        column = pa.ListArray.from_arrays(offsets, column, mask=mask)
    return column
