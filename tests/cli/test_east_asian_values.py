"""Dates, times, numbers and booleans as they are written in Chinese, Japanese and Korean."""

# ruff: noqa: RUF001

import datetime as dt
from decimal import Decimal

import pytest

import headrace

DAY, AT = dt.date(2026, 3, 5), dt.datetime(2026, 3, 5, 14, 30)
# These say what they are, so a new column gets their type.
EVIDENT = {
    "DATE": dict.fromkeys(
        [
            "2026年3月5日",
            "2026年03月05号",
            "2026 年 3 月 5 日 星期四",
            "２０２６年３月５日（木）",
            "２０２６／３／５",
            "2026년 3월 5일 목요일",
            "2026. 3. 5.",
        ],
        DAY,
    ),
    "TIMESTAMP(6)": dict.fromkeys(
        [
            "2026年3月5日 14:30",
            "2026年3月5日 14时30分00秒",
            "2026年3月5日14点30分",
            "2026年3月5日　14：30",
            "2026/3/5 下午 2:30:00",
            "2026/3/5 周四 2:30:00 下午",
            "2026年3月5日木曜日 午後2時30分",
            "2026. 3. 5. 오후 2:30:00",
            "2026년 3월 5일 14시 30분 0초",
            "20260305T143000",
        ],
        AT,
    ),
    "TIME(3)": {
        "14时30分00秒": dt.time(14, 30),
        "2時3分4.5秒": dt.time(2, 3, 4, 500_000),
        "上午 12:30:00": dt.time(0, 30),
        "下午 12:30:00": dt.time(12, 30),
        "下午 14:30:00": dt.time(14, 30),
        "午後0時30分00秒": dt.time(12, 30),
    },
}
# These may be codes, words or durations, and so need a column of the type.
TYPED = {
    "TIMESTAMP(3)": {"20260305143000": AT, "２０２６０３０５１４３０００": AT},
    "DATE": {"２０２６０３０５": DAY},
    "TIME(3)": {"1时30分": dt.time(1, 30), "１４：３０": dt.time(14, 30)},
    "BOOLEAN": {"是": True, "否": False, "はい": True, "아니요": False, "ＴＲＵＥ": True},
    "BIGINT": {
        "１２３": 123,
        "－４５": -45,
        "　6　": 6,
        "１，２３４，５６７": 1_234_567,
        "　": None,
    },
    "DOUBLE": {"－１．５": -1.5, "＋２Ｅ３": 2000},
    "DECIMAL(6, 2)": {"（１，２３４．５０）": Decimal("-1234.50")},
}


@pytest.fixture
def load(path, save, rows):
    """Returns a function that loads cells into the column `c`, and returns its values."""

    def load(cells, kind=None, **options):
        file = save("id,c\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
        headrace.write_files(path, file, column_types={"c": kind} if kind else None, **options)
        return rows()["c"]

    return load


@pytest.mark.parametrize("kind", EVIDENT)
def test_evident_spellings_give_a_new_column_their_type(load, types, kind):
    assert load(EVIDENT[kind]) == list(EVIDENT[kind].values())
    assert types()["c"] == kind


@pytest.mark.parametrize("kind", TYPED)
def test_other_spellings_load_into_a_column_of_their_type(load, kind):
    assert load(TYPED[kind], kind) == list(TYPED[kind].values())


def test_they_give_a_new_column_no_type(path, save, rows):
    cells = [cell for of_kind in TYPED.values() for cell in of_kind if cell.strip()]
    names = [f"c{n}" for n in range(len(cells))]
    headrace.write_files(path, save(",".join(names) + "\n" + ",".join(cells) + "\n"))
    assert [values[0] for values in rows().values()] == [20260305143000, *cells[1:]]


def test_a_text_column_gets_every_cell_as_it_is(load):
    cells = [cell for kinds in (EVIDENT, TYPED) for of_kind in kinds.values() for cell in of_kind]
    assert load(cells, "STRING") == cells


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("DATE", "2026年2月30日"),
        ("DATE", "2026年3月"),
        ("DATE", "115年3月5日"),
        ("DATE", "2026年3月5日 14时"),
        ("TIMESTAMP(3)", "2026年3月5日 上午 14:30"),
        ("TIMESTAMP(3)", "2026年3月5日 下午 2:30 AM"),
        ("TIMESTAMP(3)", "2026年3月5日 14时60分"),
        ("TIMESTAMP(3)", "2026年3月5日 2点半"),
        ("TIMESTAMP(3)", "2026年3月5日上午12点"),
        ("TIME(3)", "上午12點30分"),
        ("TIMESTAMP_LTZ(3)", "2026年3月5日 9:00-10:00"),
        ("TIMESTAMP_LTZ(3)", "2026/3/5 下午2:00 -3:00"),
        ("TIMESTAMP_LTZ(3)", "2026. 3. 5. 9:00-10:00"),
        ("TIMESTAMP(3)", "20260305243000"),
        ("TIMESTAMP_LTZ(3)", "20260305143000-01"),
        ("BIGINT", "10²"),
        ("BIGINT", "①"),
        ("DOUBLE", "１，５"),
    ],
)
def test_near_misses_are_refused(load, kind, cell):
    with pytest.raises(headrace.InvalidDataError, match="line 2: column 'c'"):
        load([cell], kind)


def test_an_offset_that_cannot_end_a_span_is_read(load):
    cells = ["2026年3月5日 9:00:00-05:00", "2026年3月5日 9:00 GMT-5", "2026年3月5日 22:00+08:00"]
    assert load(cells) == [dt.datetime(2026, 3, 5, 14, tzinfo=dt.UTC)] * 3


def test_keys_in_two_widths_stay_two(load):
    assert sorted(load(["123", "１２３"], primary_keys=["c"])) == ["123", "１２３"]


def test_a_numeric_key_takes_full_width_digits_only_if_told(load):
    load(["123"], primary_keys=["c"])
    with pytest.raises(headrace.InvalidDataError, match="may be a code"):
        load(["１２３"])
    assert load(["１２３"], "BIGINT") == [123]
