"""What the stored value of a cell stands for, as the kind and text of a `SheetCell`."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta

from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel
from openpyxl.utils.escape import unescape

# In the order of `SheetCell::Kind`.
TEXT, NUMBER, BOOLEAN, ERROR, UNREADABLE = range(5)

# Formats that a file names only by number, since they differ by language. Those of the second set
# are times in at least one language.
_LOCAL_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}
_LOCAL_TIMES = {32, 33, 34, 35, 52, 53, 55, 56, 75, 76, 78, 79, 80}

# What a format shows as it is: quoted and escaped text, padding, colours and currencies. A
# condition such as [<100] and a unit of elapsed time such as [h] are not among that.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![<=>]|h+\]|m+\]|s+\])[^\]]*\]')
_CONDITION = re.compile(r"\[[<=>][^\]]*\]")
_ELAPSED = re.compile(r"\[[hms]+\]")
# Beside digits, other letters than these are a unit that lacks its quotes, as in 0.00 USD.
_SURE_MOMENT = re.compile(r"yy|[hm]:|:[ms]|(^|\[|s)s\]?[.,]0|\[[hm]+\]")
_UPPER_BOUND = re.compile(r"\[<(=?)(\d{1,18})\]")
_MAX_PADDED_DIGITS = 32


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
    # As for postal codes, whose format is 00000: how many digits a number below each bound has.
    paddings: tuple[tuple[float, int], ...] = ()

    @classmethod
    def of(cls, number: int, code: str | None) -> NumberFormat:
        if code is None:
            return cls(is_moment=number in _LOCAL_DATES, shows_day=number not in _LOCAL_TIMES)
        sections = _LITERAL.sub("", code.lower()).split(";")
        first = _CONDITION.sub("", sections[0])
        letters = set(first)
        has_digits = not letters.isdisjoint("0#?")
        if letters.isdisjoint("dmyhs") or (has_digits and not _SURE_MOMENT.search(first)):
            return cls(paddings=tuple(_paddings_of(sections)))
        shows_time = not letters.isdisjoint("hs")
        return cls(
            is_moment=True,
            is_duration=_ELAPSED.search(first) is not None,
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
        for bound, width in self.paddings:
            if 0 <= number < bound:
                return (TEXT, digits.zfill(width)) if len(digits) < width else (NUMBER, digits)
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


def _paddings_of(sections: list[str]) -> Iterator[tuple[float, int]]:
    """A format may have a section for each length, as in [<=99999]00000;00000-0000."""
    for section in sections[:3]:
        bound = _UPPER_BOUND.match(section)
        shown = section[bound.end() :] if bound else section
        width = min(shown.count("0"), _MAX_PADDED_DIGITS) if set(shown) <= set("0 ()-") else 0
        yield (int(bound[2]) + len(bound[1]) if bound else math.inf), width


def _duration_text(duration: timedelta) -> str:
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    clock = _without_spare_zeros(str((datetime.min + rest).time()))
    return f"{'-' if duration < timedelta() else ''}{hours:02}{clock[2:]}"


def _without_spare_zeros(text: str) -> str:
    return text.removesuffix("000") if "." in text else text
