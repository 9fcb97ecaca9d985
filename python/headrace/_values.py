"""The rarer conversions of single values, which the native module calls."""

import datetime as dt
import decimal
import reprlib
import sys
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._arguments import is_instance
from ._row import GenericRow
from ._tensors import numpy_of

_EPOCH = dt.datetime(1970, 1, 1)


class Instant(NamedTuple):
    """A timestamp that `datetime` may not be able to hold."""

    millis: int
    nanos: int
    zoned: bool


class UnknownValueError(Exception):
    """No column could hold `value`. It was in the column of that position or key, if in any."""

    def __init__(self, value: object, column: Any) -> None:
        super().__init__(f"the {type(value).__name__} {reprlib.repr(value)} fits no Paimon type")
        self.column = column


def simplify(value: Any) -> Any:
    """The same value in the standard library's own types, as an `Instant`, or `NotImplemented`."""
    pandas, numpy, pyarrow = map(sys.modules.get, ("pandas", "numpy", "pyarrow"))
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, dt.datetime):
        return _instant_of(value)
    if isinstance(value, dt.date):
        return dt.date(value.year, value.month, value.day)
    if isinstance(value, decimal.Decimal) and type(value) is not decimal.Decimal:
        return decimal.Decimal(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, GenericRow):
        return value.to_dict()
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if pandas and isinstance(value, pandas.Series):
        return value.to_dict()
    if isinstance(value, Mapping):
        return dict(value)
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return _simplify_numpy(value)
    if is_instance(value, "torch", "Tensor"):
        return _simplify_torch(value)
    if pyarrow and isinstance(value, pyarrow.Scalar):
        return value.as_py()
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return NotImplemented


def _instant_of(value: dt.datetime) -> Instant:
    zoned = value.utcoffset() is not None
    plain = dt.datetime.combine(value.date(), value.time()) - (value.utcoffset() or dt.timedelta())
    millis, micros = divmod((plain - _EPOCH) // dt.timedelta(microseconds=1), 1000)
    return Instant(millis, micros * 1000 + getattr(value, "nanosecond", 0), zoned)


def _simplify_numpy(value: Any) -> Any:
    # tolist() would turn nanosecond times and all durations into plain integers.
    if value.dtype.kind == "m":
        return NotImplemented
    if value.dtype.kind != "M":
        return value.tolist()
    if value.ndim > 0:
        return list(value)
    plain = value.tolist()
    if not isinstance(plain, int):
        return plain
    if value.dtype != "datetime64[ns]":
        return NotImplemented
    return Instant(*divmod(plain, 1_000_000), zoned=False)


def _simplify_torch(tensor: Any) -> Any:
    try:
        return numpy_of(tensor)
    except TypeError:
        return NotImplemented


def date_of(days: int) -> Any:
    """A `date`, or an Arrow scalar outside the years 1 to 9999."""
    try:
        return _EPOCH.date() + dt.timedelta(days=days)
    except OverflowError:
        import pyarrow as pa

        return pa.scalar(days, pa.date32())


def time_of(nanos: int) -> dt.time:
    return (_EPOCH + dt.timedelta(microseconds=nanos // 1000)).time()


def datetime_of(millis: int, nanos: int, zoned: bool) -> Any:
    """A `datetime`, or an Arrow scalar if that would lose nanoseconds or cannot reach the year."""
    import pyarrow as pa

    zone = "UTC" if zoned else None
    if nanos % 1000:
        return pa.scalar(millis * 1_000_000 + nanos, pa.timestamp("ns", zone))
    try:
        naive = _EPOCH + dt.timedelta(milliseconds=millis, microseconds=nanos // 1000)
    except OverflowError:
        ticks, unit = (millis * 1000 + nanos // 1000, "us") if nanos else (millis, "ms")
        return pa.scalar(ticks, pa.timestamp(unit, zone))
    return naive.replace(tzinfo=dt.UTC) if zoned else naive
