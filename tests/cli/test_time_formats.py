"""`time_format` takes patterns for dates and times."""

import datetime as dt
import random

import pyarrow as pa
import pytest

import headrace

DAY, AT = dt.date(2026, 3, 5), dt.datetime(2026, 3, 5, 14, 30)
IN_UTC = AT.replace(tzinfo=dt.UTC)


@pytest.fixture
def load(path, save, rows):
    """Returns a function that loads cells into a new column, and returns its values."""

    def load(cells, formats, kind=None, **options):
        file = save("c\n" + "".join(f'"{cell}"\n' for cell in cells))
        given = {"c": kind} if kind else None
        headrace.write_files(path, file, time_format=formats, column_types=given, **options)
        return rows()["c"]

    return load


@pytest.mark.parametrize(
    ("pattern", "cell", "value"),
    [
        ("%d%b%Y", "05MAR2026", DAY),
        ("%d%b%Y:%T", "05mar2026:14:30:00", AT),
        ("%Y%m%d", "20260305", DAY),
        ("%y%m%d", "260305", DAY),
        ("%d/%m/%y", "5/3/69", dt.date(1969, 3, 5)),
        ("%-d.%-m.%Y %Hh%M", "5.3.2026 14h30", AT),
        ("%Y%m%d%H", "2026030514", AT.replace(minute=0)),
        ("%A, %B %e, %Y at %I:%M %p", "Thursday, March  5, 2026 at 2:30 pm", AT),
        (
            "%d-%b-%y %I.%M.%S.%f %p",
            "05-MAR-26 02.30.00.250000000 PM",
            AT.replace(microsecond=250_000),
        ),
        ("%Y%m%d%H%M%S%f", "20260305143000007", AT.replace(microsecond=7000)),
        ("[%d/%b/%Y:%T %z]", "[05/Mar/2026:22:30:00 +0800]", IN_UTC),
        ("%a %b %d %T %z %Y", "Thu Mar 05 11:00:00 -03:30 2026", IN_UTC),
        ("%F_%T%z", "2026-03-05_14:30:00Z", IN_UTC),
        ("%Y年第%m月%d日", "２０２６年第３月５日", DAY),
        ("%F 100%%", "2026-03-05 100%", DAY),
        ("%Hh%M", "14h30", AT.time()),
        ("%H.%M", "14.30", AT.time()),
        ("%H%M%S", "143000", AT.time()),
    ],
)
def test_a_pattern_gives_a_new_column_its_type_and_values(load, pattern, cell, value):
    assert load([cell, "NA", cell], pattern) == [value, None, value]


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("%FT%TZ", "2026-03-05T14:30:00Z"),
        ("%FT%H:%M:00.000Z", "2026-03-05T14:30:00.000Z"),
        ("%d%H%MZ %b %y", "051430Z MAR 26"),
        ("%a, %d %b %Y %T GMT", "Thu, 05 Mar 2026 14:30:00 GMT"),
        ("%F %I:%M %p (UTC+8)", "2026-03-05 10:30 PM (UTC+8)"),
        ("%a %b %d %T +0000 %Y", "Thu Mar 05 14:30:00 +0000 2026"),
        ("%F_%T-05:00", "2026-03-05_09:30:00-05:00"),
        # These state none.
        ("%F_%H-%M-00", "2026-03-05_15-30-00"),
        ("%F %H:%M Zeit", "2026-03-05 15:30 Zeit"),
    ],
)
def test_an_offset_that_a_pattern_spells_out_beats_the_zone(load, pattern, cell):
    assert load([cell], pattern, time_zone="Europe/Oslo") == [IN_UTC]


def test_what_strftime_prints_is_read_back(load):
    chance, pattern = random.Random(2), "%a %d%b%Y %I%M%S.%f%p %z"
    times = [
        dt.datetime(1000, 1, 2, tzinfo=dt.timezone(dt.timedelta(minutes=chance.randint(-720, 840))))
        + chance.random() * dt.timedelta(3_000_000)
        for _ in range(2000)
    ]
    assert load([time.strftime(pattern) for time in times], pattern) == times


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("%Y%m%d", "2026111"),
        ("%d|%m|%Y", "05|03|26"),
        ("%d|%m|%Y", "05|03|-026"),
        ("%d|%m|%y", "05|03|6"),
        ("%d|%m|%Y", "30|02|2026"),
        ("%d|%m|%Y", "05|03|2026 14:30"),
        ("%d|%m|%Y", "infinite-future"),
        ("%d|%m|%Y", "05|03|2026\0x"),
        ("%a %d|%m|%Y", "Fri 05|03|2026"),
        ("%F_%T", "2016-12-31_23:59:60"),
        ("%F_%H%M%S", "2026-03-05_14300"),
        ("%F_%T.%f", "2026-03-05_14:30:00.0000000001"),
        ("%F_%T%z", "2026-03-05_14:30:00"),
        ("%F_%H.%M", "2026-03-05_14.3"),
        ("%F_%I%p", "2026-03-05_14PM"),
        ("%Y/%m/%d %H:%M", "2026/1/114:30"),
        ("%d/%m/%Y", "03/25/2026"),
        ("%Y-%d-%m", "2026-01-13"),
        ("epoch-seconds", "1772721000000"),
        ("epoch-seconds", "1.77272E+09"),
    ],
)
def test_a_cell_that_fits_only_loosely_is_refused(load, pattern, cell):
    with pytest.raises(headrace.InvalidDataError, match=r"line 2: .*fits no `time_format`"):
        load([cell], pattern, "TIMESTAMP(9)", time_zone="UTC", format="csv", separator=",")


@pytest.mark.parametrize(
    ("formats", "reason"),
    [
        ("yyyy-MM-dd", "no directive"),
        ("%Y-%m", "a year, a month and a day"),
        ("%d.%m. %H:%M", "a year, a month and a day"),
        ("%Y-%M-%d %H:%M", "minute twice"),
        ("%M:%S", "needs an hour"),
        ("%F %I:%M", "go together"),
        ("%F %H:%M %p", "go together"),
        ("%F %T %Z", "'%Z' is not one of"),
        ("%F%", "'%' is not one of"),
        ("%s", "epoch-seconds"),
        (["epoch-seconds", "epoch-millis"], "only one unit"),
    ],
)
def test_a_pattern_that_leaves_something_open_is_refused(load, formats, reason):
    with pytest.raises(headrace.InvalidArgumentError, match=f"`time_format` .*{reason}"):
        load(["2026-03-05"], formats)


def test_patterns_and_usual_spellings_mix(run, path, save, rows):
    file = save("a,b,n\n05/03/2026,05MAR2026,20260305\n2026-03-05,5 March 2026,12\n")
    flags = [word for one in ("%d/%m/%Y", "%d%b%Y", "%Y%m%d") for word in ("--time-format", one)]
    for _ in ("new", "existing"):
        run("write", path, file, *flags)
    assert rows() == {"a": [DAY] * 4, "b": [DAY] * 4, "n": [20260305, 12] * 2}


def test_a_cell_on_which_patterns_disagree_is_refused(load):
    with pytest.raises(headrace.InvalidDataError, match=r"line 4: .*under two patterns"):
        load(["13/03/2026", "03/03/2026", "05/03/2026"], ["%d/%m/%Y", "%m/%d/%Y"])


def test_patterns_hold_in_json_and_in_folder_names(path, save, rows):
    file = save('{"n": 20260305, "r": {"all": ["05MAR2026"]}}', "in/day=05MAR2026/a.json")
    headrace.write_files(path, file.parents[1], time_format=["%Y%m%d", "%d%b%Y"])
    assert rows() == {"n": [DAY], "r": [{"all": [DAY]}], "day": [DAY]}


@pytest.mark.parametrize(
    ("unit", "cells"),
    [
        ("seconds", ["1772721000", "-0.001"]),
        ("millis", ["1772721000000", "-1"]),
        ("micros", ["1772721000000000", "-1000"]),
        ("nanos", ["1772721000000000000", "-1000000"]),
    ],
)
def test_a_count_from_1970_is_an_instant(load, unit, cells):
    last_of_1969 = dt.datetime(1969, 12, 31, 23, 59, 59, 999_000, dt.UTC)
    assert load(cells, f"epoch-{unit}", "TIMESTAMP_LTZ(3)") == [IN_UTC, last_of_1969]


def test_a_count_from_1970_needs_a_zone_to_be_a_wall_clock(load):
    with pytest.raises(headrace.InvalidDataError, match="`time_zone`"):
        load(["1772692200"], "epoch-seconds", "TIMESTAMP(0)")
    assert load(["1772692200"], "epoch-seconds", "TIMESTAMP(0)", time_zone="+08:00") == [AT]


@pytest.mark.parametrize("format_", ["epoch-seconds", "%d%b%Y"])
def test_a_format_that_no_column_has_use_for_is_refused(load, format_):
    with pytest.raises(headrace.InvalidArgumentError, match="no column holds dates or times"):
        load(["1772721000"], format_)


def test_an_unknown_spelling_names_the_flag(run, path, save):
    headrace.write(path, pa.schema({"d": pa.date32()}).empty_table())
    assert "--time-format" in run("write", path, save("d\n05MAR2026\n"), code=4).stderr
