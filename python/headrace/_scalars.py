"""Makes an Arrow array of Python scalars of one kind, in a type that holds each one exactly."""

from __future__ import annotations

import contextlib
import datetime as dt
import decimal
import numbers
from typing import TYPE_CHECKING, Any

from ._object_kinds import Kind, kind_of, kinds_taken_by
from ._unfit import UnfitValueError, first_that_fails, noun_of, refuse_first, short_repr

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_DECIMAL_DIGITS = 38
_TOO_MANY_DIGITS = f"with it the column needs more than a DECIMAL's {_MAX_DECIMAL_DIGITS} digits"


class ScalarConverter:
    """Each method takes objects of which some may be `None`. `array_of_objects` has the flags."""

    def __init__(self, is_guess: bool, nan_is_null: bool) -> None:
        self._is_guess = is_guess
        self._nan_is_null = nan_is_null

    def convert(
        self, objects: list[Any], kind: Kind, classes: set[type], shape: pa.DataType | None
    ) -> Any:
        import pyarrow as pa

        if kind is Kind.NUMBER:
            return self._numbers(objects, classes, shape)
        if kind is Kind.DATETIME:
            return self.array(objects, _timestamp_type(objects, classes))
        if kind is Kind.TIME:
            refuse_first(objects, lambda o: o.tzinfo is not None, "a TIME has no time zone")
        return self.array(objects, pa.date32() if kind is Kind.DATE else None)

    def _numbers(self, objects: list[Any], classes: set[type], shape: pa.DataType | None) -> Any:
        import pyarrow as pa

        if any(not issubclass(cls, numbers.Integral | decimal.Decimal) for cls in classes):
            array = self.array(objects, pa.float64() if len(classes) > 1 else None)
            is_narrow = shape == pa.float32() and not self._is_guess
            return _as_printed_floats(array) if is_narrow else array
        if not any(issubclass(cls, decimal.Decimal) for cls in classes):
            with contextlib.suppress(OverflowError, pa.ArrowInvalid):  # They need over 64 bits.
                return pa.array(objects, pa.int64() if classes == {int} else None)
        decimals = objects
        if classes != {decimal.Decimal}:
            exact = decimal.Decimal | None
            decimals = [o if isinstance(o, exact) else decimal.Decimal(int(o)) for o in objects]
        array = self.array(decimals, None)
        if pa.types.is_decimal128(array.type):
            # The first values say nothing of how large a new column's later ones will be.
            return array.cast(pa.decimal128(_MAX_DECIMAL_DIGITS, array.type.scale))
        if pa.types.is_decimal256(array.type) and not kinds_taken_by(shape):
            position = first_that_fails(
                decimals, lambda some: not pa.types.is_decimal256(self.array(some, None).type)
            )
            raise UnfitValueError(position, objects[position], _TOO_MANY_DIGITS)
        return array

    def array(self, scalars: list[Any], arrow_type: pa.DataType | None) -> Any:
        """Arrow's own conversion. If that fails, the error names the first object at fault."""
        import pyarrow as pa

        failures = (pa.ArrowException, TypeError, ValueError, OverflowError)

        def converts(some: list[Any]) -> bool:
            try:
                pa.array(some, arrow_type, from_pandas=self._nan_is_null)
            except failures:
                return False
            return True

        try:
            return pa.array(scalars, arrow_type, from_pandas=self._nan_is_null)
        except MemoryError:
            raise
        except failures as error:
            position = first_that_fails(scalars, converts)
            value = scalars[position]
            raise UnfitValueError(position, value, _why_unfit(value, arrow_type, error)) from error


def _timestamp_type(moments: list[Any], classes: set[type]) -> pa.DataType:
    import pyarrow as pa

    first = next(o for o in moments if o is not None)
    is_naive = first.tzinfo is None
    refuse_first(
        moments,
        lambda o: (o.tzinfo is None) != is_naive,
        f"it has {'a' if is_naive else 'no'} time zone, unlike {short_repr(first)}",
    )
    has_nanos = False
    if classes != {dt.datetime}:  # pandas's Timestamp holds more than Arrow looks for.
        refuse_first(
            moments,
            lambda o: not dt.MINYEAR <= o.year <= dt.MAXYEAR,
            "a year outside 1 to 9999 needs a column of dtype datetime64",
        )
        has_nanos = any(getattr(o, "nanosecond", 0) for o in moments)
    return pa.timestamp("ns" if has_nanos else "us", None if is_naive else "UTC")


def _as_printed_floats(doubles: pa.Array) -> pa.Array:
    """Python has no narrower float, so 0.1 stands for the FLOAT that is printed as 0.1."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if doubles.type != pa.float64():
        return doubles
    floats = doubles.cast(pa.float32(), safe=False)
    nearest = floats.cast(pa.float64())
    if nearest.equals(doubles):
        return floats
    printed = floats.cast(pa.string()).cast(pa.float64())
    return pc.if_else(pc.equal(printed, doubles), nearest, doubles)


def _why_unfit(value: Any, arrow_type: pa.DataType | None, error: Exception) -> str:
    import pyarrow as pa

    if kind_of(value) is Kind.OTHER:
        return f"{noun_of(value)} fits no Paimon type"
    if isinstance(value, decimal.Decimal) and not value.is_finite():
        return "a DECIMAL holds only finite numbers"
    if arrow_type == pa.float64():
        return "it is among floats, but is no float or integer that a DOUBLE holds exactly"
    if isinstance(value, decimal.Decimal):
        return _TOO_MANY_DIGITS
    if isinstance(value, dt.datetime):
        return "it is among times with nanoseconds, which reach only from 1677 to 2262"
    return str(error)
