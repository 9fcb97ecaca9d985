"""Filters, limits and tags. tests/read holds the property test of filters."""

import datetime as dt
import json
import math
from decimal import Decimal

import pyarrow as pa
import pytest

import headrace

NOON = dt.datetime(2026, 1, 1, 12)


def builder_for(path, test, *arguments):
    builder = headrace.open_table(path).new_read_builder()
    return builder.with_filter(getattr(builder.new_predicate_builder(), test)(*arguments))


def read(builder):
    return builder.new_read().to_arrow(builder.new_scan().plan().splits())


def files_of(builder):
    return [file for split in builder.new_scan().plan().splits() for file in split.file_paths]


@pytest.mark.parametrize(
    ("values", "test", "literals", "expected"),
    [
        (pa.array([-2, -1, 1, 2], pa.int8()), "less_than", [1.5], [0, 1, 2]),
        (pa.array([-2, -1, 1, 2], pa.int8()), "greater_or_equal", [Decimal("-1.5")], [1, 2, 3]),
        (pa.array([-2, 127], pa.int8()), "between", [-1000, 10**30], [0, 1]),
        (pa.array([1, 2]), "not_equal", [1.5], [0, 1]),
        (pa.array([2**53, 2**53 + 1]), "equal", [float(2**53)], [0]),
        (pa.array([float(2**53)]), "less_than", [2**53 + 1], [0]),
        (pa.array([0.1, 0.2], pa.float32()), "equal", [0.1], [0]),
        (pa.array([Decimal("0.10"), Decimal("0.11")]), "less_or_equal", [0.1], [0]),
        (pa.array([math.nan, 1.0, math.inf]), "greater_than", [2], [0, 2]),
        (pa.array([math.nan, 1.0, None]), "equal", [math.nan], [0]),
        (pa.array([-0.0, 0.0]), "less_than", [0], [0]),
        (pa.array([NOON], pa.timestamp("s")), "less_than", [NOON.replace(microsecond=1)], [0]),
        (pa.array([NOON]), "greater_than", [NOON.date()], [0]),
        (pa.array([NOON.date()]), "equal", [NOON], []),
        (pa.array([1, None, 3]), "is_in", [[3, None]], [2]),
        (pa.array([1, None, 3]), "is_not_in", [[3]], [0]),
        (pa.array([1, None, 3]), "is_not_in", [[3, None]], []),
        (pa.array(["50%", "50é", "5"]), "like", ["50\\%"], [0]),
        (pa.array(["50%", "50é", "5"]), "like", ["5__"], [0, 1]),
        (pa.array([[1], None]), "is_null", [], [1]),
    ],
)
def test_literals_are_compared_by_value(path, values, test, literals, expected):
    frame = {"id": range(len(values)), "v": values}
    headrace.write(path, frame, options={"target-file-row-num": 1})
    found = read(builder_for(path, test, "v", *literals).with_projection(["id"]))
    assert found.to_pydict() == {"id": expected}


def test_a_filter_that_cannot_be_meant_is_named(path):
    headrace.write(path, {"n": [1], "at": [NOON], "day": ["a"]}, partition_keys=["day"])
    with pytest.raises(headrace.ColumnNotExistException, match="'m'"):
        builder_for(path, "equal", "m", 1)
    for test, column, literal in [
        ("equal", "n", "1"),
        ("equal", "n", object()),
        ("startswith", "n", "1"),
        ("equal", "at", NOON.replace(tzinfo=dt.UTC)),
    ]:
        with pytest.raises(headrace.InvalidArgumentError, match=f"column '{column}'"):
            read(builder_for(path, test, column, literal))
    builder = headrace.open_table(path).new_read_builder()
    with pytest.raises(headrace.InvalidArgumentError, match="'n' is not a partition key"):
        builder.with_partition_filter(builder.new_predicate_builder().equal("n", 1))


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_partitions_manifests_and_files_are_skipped(path, file_format):
    options = {"file.format": file_format, "target-file-row-num": 10}
    headrace.write(
        path, {"id": range(50), "day": ["a"] * 50}, partition_keys="day", options=options
    )
    (first_manifest,) = (p for p in path.glob("manifest/*") if "list" not in p.name)
    headrace.write(path, {"id": range(50), "day": ["b"] * 50})
    first_manifest.unlink()

    builder = builder_for(path, "between", "id", 15, 24)
    builder.with_partition_filter(builder.new_predicate_builder().equal("day", "b"))
    assert len(files_of(builder)) == 2
    assert read(builder)["id"].to_pylist() == list(range(15, 25))
    assert read(builder.with_limit(7))["id"].to_pylist() == list(range(15, 22))
    assert read(builder.with_projection([])).num_rows == 7


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_row_groups_and_stripes_are_skipped(path, file_format):
    options = {"file.format": file_format, "file.block-size": "10 kb", "file.compression": "none"}
    headrace.write(path, {"text": [f"row {i:05}" for i in range(10_000)]}, options=options)
    (file,) = path.glob("bucket-0/*")
    file.write_bytes(file.read_bytes().replace(b"row 00500", b"\xff" * 9))
    with pytest.raises(headrace.CorruptTableError):
        headrace.open_table(path).to_arrow()
    assert read(builder_for(path, "startswith", "text", "row 099")).num_rows == 100


def test_a_column_that_files_predate_is_null_in_them(path):
    headrace.write(path, {"id": [1]})
    added = headrace.SchemaChange.add_column("v", headrace.AtomicType("INT"))
    headrace.open_table(path).alter([added])
    headrace.write(path, {"id": [2], "v": [5]})
    for test, expected in [("is_null", [1]), ("is_not_null", [2])]:
        assert len(files_of(builder_for(path, test, "v"))) == 1
        assert read(builder_for(path, test, "v"))["id"].to_pylist() == expected


def test_a_tag_outlives_its_snapshot_and_keeps_its_schema(path, run):
    headrace.write(path, {"a": [1]})
    table = headrace.open_table(path)
    table.create_tag("first")
    table = table.alter([headrace.SchemaChange.rename_column("a", "b")])
    headrace.write(path, {"b": [2]})
    table.create_tag("again", snapshot_id=1, time_retained="2 h")
    (path / "snapshot/snapshot-1").unlink()

    assert table.list_tags() == ["again", "first"]
    assert table.to_arrow(tag_name="first").to_pydict() == {"a": [1]}
    assert table.copy({"scan.tag-name": "again"}).to_arrow().to_pydict() == {"a": [1]}
    assert run("read", path, "--tag", "first", "--format", "csv").stdout == "a\n1\n"
    assert json.loads((path / "tag/tag-again").read_text())["tagTimeRetained"] == 7200
    assert [table.delete_tag("first"), table.delete_tag("first")] == [True, False]
    with pytest.raises(headrace.TagNotExistException, match="'first'"):
        table.to_arrow(tag_name="first")


def test_a_tag_is_never_replaced_and_never_leaves_its_directory(path):
    headrace.write(path, {"a": [1]})
    table = headrace.open_table(path)
    table.create_tag("t")
    headrace.write(path, {"a": [2]})
    table.create_tag("t", ignore_if_exists=True)
    with pytest.raises(headrace.TagAlreadyExistException, match="'t'"):
        table.create_tag("t")
    assert table.to_arrow(tag_name="t").num_rows == 1
    with pytest.raises(headrace.SnapshotNotExistException):
        table.create_tag("u", snapshot_id=3)
    for name in (" ", "x/../../snapshot/snapshot-1"):
        with pytest.raises(headrace.InvalidArgumentError, match="name of a tag"):
            table.delete_tag(name)
