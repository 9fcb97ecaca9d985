"""What the stored value of a cell stands for, as the kind and text of a `SheetCell`."""

from __future__ import annotations

import dataclasses
import math
import re
from datetime import datetime, time, timedelta

from openpyxl.styles.numbers import STRIP_RE, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel
from openpyxl.utils.escape import unescape

# In the order of `SheetCell::Kind`.
TEXT, NUMBER, BOOLEAN, ERROR, UNREADABLE = range(5)

# Formats that a file names only by number, since they differ by language. Those of the second set
# are times in at least one language.
_LOCAL_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}
_LOCAL_TIMES = {32, 33, 34, 35, 52, 53, 55, 56, 75, 76, 78, 79, 80}


def unescaped(text: str) -> tuple[int, str]:
    if "_x" not in text:
        return TEXT, text
    try:
        # Each escape is a unit of UTF-16, so two of them may be one character.
        return TEXT, unescape(text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        return UNREADABLE, "has half of a character"


@dataclasses.dataclass(frozen=True)
class NumberFormat:
    """A sheet stores dates and times as numbers of days, and only their format tells them apart."""

    is_moment: bool = False
    is_duration: bool = False
    shows_day: bool = False
    shows_time: bool = False
    padded_digits: int = 0  # As for postal codes, whose format is 00000.

    @classmethod
    def of(cls, number: int, code: str | None) -> NumberFormat:
        if code is None:
            return cls(is_moment=number in _LOCAL_DATES, shows_day=number not in _LOCAL_TIMES)
        if not is_date_format(code):
            return cls(padded_digits=len(code) if re.fullmatch("0{2,32}", code) else 0)
        letters = set(STRIP_RE.sub("", code.split(";")[0]).lower())
        shows_time = not letters.isdisjoint("hs")
        return cls(
            is_moment=True,
            is_duration=is_timedelta_format(code),
            shows_day=not shows_time or not letters.isdisjoint("dy"),
            shows_time=shows_time,
        )

    def read(self, number: float, epoch: datetime) -> tuple[int, str]:
        if isinstance(number, float) and not math.isfinite(number):
            return UNREADABLE, "is a number beyond the range of DOUBLE"
        if self.is_moment:
            return self._read_days(number, epoch)
        # From 2**53 on, digits that were typed may be lost. The exponent stays to show that.
        if isinstance(number, float) and not (number.is_integer() and abs(number) < 2**53):
            return NUMBER, repr(number)
        digits = str(int(number))
        if number >= 0 and len(digits) < self.padded_digits:
            return TEXT, digits.zfill(self.padded_digits)
        return NUMBER, digits

    def read_moment(self, moment: object) -> tuple[int, str]:
        if isinstance(moment, timedelta):
            return TEXT, _duration_text(moment)
        if isinstance(moment, datetime) and moment.time() == time() and not self.shows_time:
            return TEXT, moment.date().isoformat()
        return TEXT, _without_spare_zeros(str(moment))

    def _read_days(self, days: float, epoch: datetime) -> tuple[int, str]:
        """Rounds to milliseconds, which is as fine as spreadsheets show or take a time."""
        try:
            if self.is_duration or (0 <= days <= 1 and not self.shows_day):
                return self.read_moment(timedelta(milliseconds=round(days * 86_400_000)))
            if epoch != WINDOWS_EPOCH and days >= 0:
                return self.read_moment(epoch + timedelta(milliseconds=round(days * 86_400_000)))
            if 60 <= days < 61:
                return UNREADABLE, "is 1900-02-29, a day that only spreadsheets have"
            # Programs disagree by a day on what earlier numbers mean.
            if days >= 1:
                return self.read_moment(from_excel(days))
        except OverflowError:
            pass
        return UNREADABLE, f"has the format of a date, but its number {days} is no day of a sheet"


def _duration_text(duration: timedelta) -> str:
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    clock = _without_spare_zeros(str((datetime.min + rest).time()))
    return f"{'-' if duration < timedelta() else ''}{hours:02}{clock[2:]}"


def _without_spare_zeros(text: str) -> str:
    return text.removesuffix("000") if "." in text else text
