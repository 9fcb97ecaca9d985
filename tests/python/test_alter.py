"""Schema changes, and default values."""

import datetime as dt
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pytest

import headrace
from headrace import ArrayType, AtomicType, MapType, Move
from headrace import SchemaChange as Change

INT, BIGINT, STRING = map(AtomicType, ["INT", "BIGINT", "STRING"])


@pytest.fixture
def table(path):
    frame = pa.table({"id": pa.array([1, 2], pa.int32()), "day": ["a", "b"], "v": ["x", None]})
    options = {"bucket": 2, "bucket-key": "id", "fields.v.stats-mode": "full"}
    headrace.write(path, frame, partition_keys=["day"], options=options)
    return headrace.open_table(path)


def rows_of(table):
    return sorted(table.to_arrow().to_pylist(), key=repr)


def test_columns_are_followed_by_id_through_every_change(table, path):
    altered = table.alter(
        [
            Change.rename_column("id", "key"),
            Change.drop_column("v"),
            Change.add_column("v", INT, "new", Move.first("v")),
            Change.add_column("id", STRING, move=Move.before("id", "day")),
            Change.update_column_position(Move.after("key", "day")),
            Change.update_column_comment("key", "the key"),
            Change.update_comment("orders"),
        ]
    )
    headrace.write(path, {"key": [3], "day": ["c"], "v": [7], "id": ["z"]})
    assert altered.to_arrow().to_pydict() == {
        "v": [None, None, 7],
        "id": [None, None, "z"],
        "day": ["a", "b", "c"],
        "key": [1, 2, 3],
    }
    assert [(f.id, f.description) for f in altered.fields] == [
        (3, "new"),
        (4, None),
        (1, None),
        (0, "the key"),
    ]
    assert dict(altered.options) == {"bucket": "2", "bucket-key": "key"}
    assert altered.schema().comment == "orders"
    assert altered.to_arrow(snapshot_id=1).column_names == ["id", "day", "v"]


def test_a_writer_that_opened_before_a_change_still_commits(table, path):
    with table.transaction() as tx:
        tx.write_row([3, "c", "late"])
        table.alter([Change.rename_column("v", "w")])
    assert headrace.open_table(path).to_arrow()["w"].to_pylist() == ["x", None, "late"]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_nested_fields_change_too(path, file_format):
    item = pa.struct({"a": pa.int32(), "b": pa.string()})
    frame = pa.table(
        {
            "items": pa.array([[{"a": 1, "b": "x"}, None], None], pa.list_(item)),
            "map": pa.array([None, [("k", 5)]], pa.map_(pa.string(), pa.int32())),
        }
    )
    headrace.write(path, frame, options={"file.format": file_format})
    altered = headrace.open_table(path).alter(
        [
            Change.update_column_type(["items", "element", "a"], STRING),
            Change.rename_column(["items", "element", "a"], "c"),
            Change.drop_column(["items", "element", "b"]),
            Change.add_column(["items", "element", "b"], INT, move=Move.first("b")),
            Change.update_column_type("map", MapType(True, AtomicType("STRING", False), BIGINT)),
        ]
    )
    assert altered.to_arrow().to_pydict() == {
        "items": [[{"b": None, "c": "1"}, None], None],
        "map": [None, [("k", 5)]],
    }


@pytest.mark.parametrize(
    ("stored", "new_type", "expected"),
    [
        (pa.array([-128], pa.int8()), "BIGINT", -128),
        (pa.array([2**31 - 1], pa.int32()), "DOUBLE", 2147483647.0),
        (pa.array([-(2**63)]), "DECIMAL(21, 2)", Decimal(-(2**63))),
        (pa.array([0.5], pa.float32()), "DOUBLE", 0.5),
        (pa.array([Decimal("1.5")]), "DECIMAL(4, 3)", Decimal("1.500")),
        (pa.array([1e10]), "STRING", "1.0E10"),
        (pa.array(["é"]), "BYTES", "é".encode()),
        (pa.array([dt.date(1, 1, 1)]), "TIMESTAMP(6)", dt.datetime(1, 1, 1)),
        (pa.array([-1], pa.timestamp("s")), "TIMESTAMP(3)", dt.datetime(1969, 12, 31, 23, 59, 59)),
    ],
)
def test_a_widened_column_is_read_and_filtered_as_its_new_type(path, stored, new_type, expected):
    headrace.write(path, {"v": stored})
    table = headrace.open_table(path).alter([Change.update_column_type("v", AtomicType(new_type))])
    builder = table.new_read_builder()
    builder.with_filter(builder.new_predicate_builder().equal("v", expected))
    found = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    assert found.schema == table.arrow_schema
    assert found["v"].to_pylist() == [expected]


@pytest.mark.parametrize(
    ("stored", "new_type"),
    [
        (pa.int64(), INT),
        (pa.int64(), AtomicType("DOUBLE")),
        (pa.int32(), AtomicType("FLOAT")),
        (pa.int32(), AtomicType("DECIMAL(11, 2)")),
        (pa.int32(), AtomicType("VARCHAR(3)")),
        (pa.decimal128(5, 2), AtomicType("DECIMAL(9, 1)")),
        (pa.string(), BIGINT),
        (pa.binary(), STRING),
        (pa.timestamp("us"), AtomicType("TIMESTAMP(3)")),
        (pa.timestamp("us"), AtomicType("TIMESTAMP_LTZ(6)")),
        (pa.list_(pa.int64()), ArrayType(True, INT)),
    ],
    ids=str,
)
def test_a_type_change_that_could_lose_values_is_refused(path, stored, new_type):
    headrace.write(path, {"v": pa.nulls(1, stored)})
    with pytest.raises(headrace.InvalidArgumentError, match=r"column 'v'.*could be lost"):
        headrace.open_table(path).alter([Change.update_column_type("v", new_type)])


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (Change.add_column("v", INT), headrace.ColumnAlreadyExistException, "'v'"),
        (Change.rename_column("v", "id"), headrace.ColumnAlreadyExistException, "'id'"),
        (Change.drop_column("w"), headrace.ColumnNotExistException, "'w'"),
        (Change.add_column("w", INT, move=Move.after("w", "u")), ValueError, "'u'"),
        (Change.add_column("w", AtomicType("INT NOT NULL")), ValueError, "NOT NULL"),
        (Change.add_column("_ROW_ID", INT), ValueError, "reserves"),
        (Change.add_column(["v", "w"], INT), ValueError, "'v.w'"),
        (Change.drop_column("day"), ValueError, "partition key"),
        (Change.rename_column("day", "d"), ValueError, "partition key"),
        (Change.drop_column("id"), ValueError, "bucket key"),
        (Change.update_column_type("id", BIGINT), ValueError, "bucket key"),
        (Change.update_column_nullability("id", False), ValueError, "not-null.disabled"),
        (Change.update_column_default_value("id", "one"), ValueError, "'id'.*'one'"),
        (Change.update_column_default_value("id", "1.9"), ValueError, "'id'.*exactly"),
        (Change.set_option("scan.tag-name", "none"), ValueError, "no tag 'none'"),
        (Change.set_option("bucket", -1), ValueError, "'bucket'"),
        (Change.remove_option("bucket-key"), ValueError, "'bucket-key'"),
        (Change.set_option("partition.legacy-name", False), ValueError, "legacy-name"),
        (Change.set_option("file.compression", "zip"), ValueError, "file.compression"),
        (Change.set_option("changelog-producer", "input"), ValueError, "changelog-producer"),
        (Change.set_option("scan.fallback-branch", "none"), ValueError, "no branch 'none'"),
        (Change.set_option("headrace.time-zone", "Mars"), ValueError, "Mars"),
    ],
)
def test_a_refused_change_stores_none_of_its_list(table, path, files_in, change, error, message):
    with pytest.raises(error, match=message):
        table.alter([Change.add_column("fine", INT), change])
    assert files_in(path / "schema") == ["schema-0"]


def test_a_column_becomes_not_null_only_if_it_holds_no_null(table):
    table.alter([Change.set_option("alter-column-null-to-not-null.disabled", False)])
    with pytest.raises(headrace.InvalidDataError, match=r"'v'.*holds nulls"):
        table.alter([Change.update_column_nullability("v", False)])
    strict = table.alter([Change.update_column_nullability("id", False)])
    assert not strict.arrow_schema.field("id").nullable
    assert rows_of(strict) == rows_of(table)


def test_racing_changes_are_all_kept(table, path):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda i: table.alter([Change.add_column(f"c{i}", INT)]), range(16)))
    assert sorted(field.id for field in headrace.open_table(path).fields) == list(range(19))


def test_the_catalog_alters_by_name(table, tmp_path):
    catalog = headrace.CatalogFactory.create({"warehouse": tmp_path})
    catalog.alter_table("shop.orders", [Change.set_option("bucket", 4)])
    catalog.alter_table("shop.missing", [Change.drop_column("v")], ignore_if_not_exists=True)
    assert catalog.get_table("shop.orders").options["bucket"] == "4"
    with pytest.raises(headrace.TableNotExistException):
        catalog.alter_table("shop.missing", [])


def test_defaults_stand_in_for_nulls_and_missing_columns_in_later_writes(table):
    altered = table.alter(
        [
            Change.update_column_default_value("v", "'none'"),
            Change.update_column_default_value("day", "z"),
            Change.add_column("at", AtomicType("DATE")),
            Change.update_column_default_value("at", "2026-01-02"),
        ]
    )
    with altered.transaction() as tx:
        tx.write({"id": [3, 4], "v": [None, "y"]})
        tx.write_row({"id": 5})
        tx.write_row([6, None, None, dt.date(2000, 1, 1)])
    default = dt.date(2026, 1, 2)
    assert [tuple(row.values()) for row in rows_of(altered)] == [
        (1, "a", "x", None),
        (2, "b", None, None),
        (3, "z", "none", default),
        (4, "z", "y", default),
        (5, "z", "none", default),
        (6, "z", "none", dt.date(2000, 1, 1)),
    ]


def test_a_not_null_column_takes_its_default_when_missing_but_refuses_a_null(tmp_path):
    catalog = headrace.CatalogFactory.create({"warehouse": tmp_path})
    catalog.create_database("db")
    required = headrace.DataField(1, "n", AtomicType("INT NOT NULL"), default_value="7")
    catalog.create_table("db.t", headrace.Schema([headrace.DataField(0, "id", INT), required]))
    table = catalog.get_table("db.t")
    with table.transaction() as tx:
        tx.write({"id": [1]})
        tx.write_row({"id": 2})
        with pytest.raises(headrace.InvalidDataError, match="'n'"):
            tx.write({"id": [3], "n": [None]})
    assert table.to_arrow()["n"].to_pylist() == [7, 7]


@pytest.mark.parametrize(
    ("verb", "update"),
    [
        ("write", {"id": [1]}),
        ("write", {"id": [2, 1], "n": [5, None]}),
        ("write_row", {"id": 1}),
        ("write_row", [1, None]),
    ],
)
def test_a_default_does_not_replace_a_stored_value_unasked(path, verb, update):
    options = {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true"}
    headrace.write(path, {"id": [1, 3], "n": [10, 30]}, primary_keys=["id"], options=options)
    table = headrace.open_table(path).alter([Change.update_column_default_value("n", "7")])
    with table.transaction() as tx:
        with pytest.raises(headrace.InvalidDataError, match=r"'n'.*headrace.merge-defaults"):
            getattr(tx, verb)(update)
        tx.delete({"id": [3]})
    assert rows_of(table) == [{"id": 1, "n": 10}]

    for setting, expected in (("false", 10), ("true", 7)):
        with table.copy({"headrace.merge-defaults": setting}).transaction() as tx:
            getattr(tx, verb)(update)
        assert rows_of(table)[0] == {"id": 1, "n": expected}


def test_an_old_handle_never_narrows_what_a_new_one_wrote(path):
    headrace.write(path, {"n": pa.array([1], pa.int32()), "s": ["a"]})
    old = headrace.open_table(path)
    old.alter([Change.update_column_type("n", BIGINT)])
    headrace.write(path, {"n": [2**40 + 7], "s": ["b"]})
    assert old.to_arrow(["s"]).num_rows == 2
    with pytest.raises(headrace.InvalidStateError, match=r"'n'.*open the table again"):
        old.to_arrow()


@pytest.mark.parametrize(
    ("first", "second", "is_allowed"),
    [("STRING", "BYTES", False), ("DECIMAL(12, 2)", "STRING", False), ("BIGINT", "STRING", True)],
)
def test_a_second_type_change_must_suit_the_first_files_too(path, first, second, is_allowed):
    headrace.write(path, {"n": pa.array([1], pa.int32())})
    table = headrace.open_table(path).alter([Change.update_column_type("n", AtomicType(first))])
    change = Change.update_column_type("n", AtomicType(second))
    if is_allowed:
        assert rows_of(table.alter([change])) == [{"n": "1"}]
    else:
        with pytest.raises(headrace.InvalidArgumentError, match="files may hold it as INT"):
            table.alter([change])


def test_timestamps_move_to_nanoseconds_only_if_all_of_them_fit(path):
    headrace.write(path, {"near": [dt.datetime(2026, 1, 1)], "far": [dt.datetime.max]})
    nanos = AtomicType("TIMESTAMP(9)")
    table = headrace.open_table(path).alter([Change.update_column_type("near", nanos)])
    with pytest.raises(headrace.UnsupportedError, match=r"'far'.*2262"):
        table.alter([Change.update_column_type("far", nanos)])


@pytest.mark.parametrize(
    "change",
    [
        Change.set_option("data-file.path-directory", "d"),
        Change.update_column_nullability("n", False),
    ],
)
def test_rows_that_a_change_would_misplace_or_break_are_not_committed(path, files_in, change):
    options = {"alter-column-null-to-not-null.disabled": False}
    headrace.write(path, {"n": pa.array([], pa.int32())}, options=options)
    table = headrace.open_table(path)
    tx = table.transaction()
    tx.write_row([None])
    table.alter([change])
    with pytest.raises(headrace.CommitConflictError, match="since the table was opened"):
        tx.commit()
    assert files_in(path) == ["schema/schema-0", "schema/schema-1"]


def test_a_bucket_key_cannot_be_swapped_by_renames(table):
    swap = [Change.rename_column("id", "w"), Change.rename_column("v", "id")]
    with pytest.raises(headrace.InvalidArgumentError, match="'bucket-key'"):
        table.alter([*swap, Change.set_option("bucket-key", "id")])


def test_the_orc_timestamp_option_is_free_until_there_is_an_orc_file(table, path):
    legacy = "orc.timestamp-ltz.legacy.type"
    assert table.alter([Change.set_option("file.format", "orc")]).options[legacy] == "false"
    headrace.write(path, {"id": [3]})
    with pytest.raises(headrace.InvalidArgumentError, match=legacy):
        table.alter([Change.remove_option(legacy)])


def test_columns_stay_in_line_with_a_fallback_branch(path):
    headrace.write(path, {"day": ["a"], "x": [1], "y": [2]}, partition_keys=["day"])
    shutil.copytree(path / "schema", path / "branch/branch-old/schema")
    table = headrace.open_table(path).alter([Change.set_option("scan.fallback-branch", "old")])
    with pytest.raises(headrace.InvalidArgumentError, match="fallback branch 'old'"):
        table.alter([Change.update_column_position(Move.last("x"))])


def test_a_handle_keeps_its_overrides_and_stores_none(table, path):
    handle = table.copy({"file.format": "avro", "target-file-size": "1 mb"})
    altered = handle.alter([Change.set_option("target-file-size", "2 mb")])
    assert (altered.options["file.format"], altered.options["target-file-size"]) == ("avro", "2 mb")
    assert "file.format" not in headrace.open_table(path).options


def test_a_rename_finds_its_column_after_a_space(path):
    options = {"file.format": "orc", "orc.column.encoding.direct": "a, b"}
    headrace.write(path, {"a": ["x"], "b": ["y"]}, options=options)
    altered = headrace.open_table(path).alter([Change.rename_column("b", "c")])
    assert altered.options["orc.column.encoding.direct"] == "a,c"
