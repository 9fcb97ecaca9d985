"""A table large enough for many pages and row groups, and for a dictionary to overflow."""

from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from . import disk
from .checks import assert_filter_finds, assert_same_rows
from .schemas import array, define

ROW_COUNT = 200_000
COLUMNS = {
    "category": "STRING",
    "drifting": "STRING",
    "price": "DECIMAL(12, 2)",
    "at": "TIMESTAMP(9)",
    "flag": "BOOLEAN",
    "list": array("INT"),
}


def make_row(i):
    return {
        "id": i,
        "category": None if i % 11 == 0 else f"category {i % 13}",
        # A few values at first, and then never the same one twice.
        "drifting": f"{i % 5 if i < ROW_COUNT // 2 else i:032}",
        "price": None if i // 30_000 == 2 else Decimal(i).scaleb(-2),  # Whole pages of nulls.
        "at": (i - ROW_COUNT // 2) * 1_000_000_007,
        "flag": None if i % 7 == 0 else i % 3 == 0,
        "list": None if i % 17 == 0 else [i, None, -i][: i % 4],
    }


@pytest.fixture(scope="session")
def rows():
    return [make_row(i) for i in range(ROW_COUNT)]


@pytest.fixture(scope="session")
def one_group(ours, new_table, rows):
    return new_table(ours, define(COLUMNS, options={"file.compression": "none"}), rows)


@pytest.fixture(scope="session")
def small_groups(ours, new_table, rows):
    return new_table(ours, define(COLUMNS, options={"file.block-size": "256kb"}), rows)


@pytest.fixture(params=["one_group", "small_groups"])
def table(request):
    return request.getfixturevalue(request.param)


def test_a_dictionary_gives_way_to_plain_values_within_a_chunk(one_group, rows):
    [file] = disk.data_files(one_group)
    group = pq.read_metadata(file).row_group(0)
    category, drifting = group.column(1), group.column(2)

    assert group.num_rows == ROW_COUNT
    assert category.has_dictionary_page
    assert drifting.has_dictionary_page
    dictionary_size_bytes = drifting.data_page_offset - drifting.dictionary_page_offset
    assert dictionary_size_bytes < sum(map(len, {row["drifting"] for row in rows}))


def test_java_reads_every_cell(java, table, rows):
    assert_same_rows(java.read(table), rows)


def test_pypaimon_reads_every_cell(pypaimon, small_groups, rows):
    assert_same_rows(pypaimon.read(small_groups), rows)


def test_java_filters_across_pages_and_row_groups(java, table, rows):
    for column in ("drifting", "price", "at"):
        for i in (ROW_COUNT // 2, 150_001, ROW_COUNT - 1):
            assert_filter_finds(java, table, rows, column, "=", rows[i][column])
    assert_filter_finds(java, table, rows, "price", "is null")
    assert_filter_finds(java, table, rows, "category", "=", "category 5")


def test_columns_stay_aligned_when_java_skips_rows(java, table, rows):
    assert_same_rows(java.read(table, where=("id", ">=", 199_000)), rows[199_000:])


def test_java_skips_row_groups_by_our_statistics(java, small_groups):
    unskipped = java.read(small_groups, columns=["id"], where=("id", "=", 123_456), exact=False)
    assert {"id": 123_456} in unskipped
    assert len(unskipped) < ROW_COUNT / 2


@pytest.mark.parametrize("page_version", ["v1", "v2"])
def test_we_read_javas_pages(java, ours, new_table, rows, page_version):
    options = {"parquet.writer.version": page_version, "file.block-size": "512kb"}
    middle = rows[80_000:120_000]
    table = new_table(java, define(COLUMNS, options=options), middle)
    assert_same_rows(ours.read(table), middle)
