"""A nightly load: `--partition`, what an overwrite says it replaces, and `--no-create`."""

import datetime as dt
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace

SATURDAY, SUNDAY = dt.date(2026, 12, 26), dt.date(2026, 12, 27)
REPLACE_SUNDAY = ("--overwrite", "--partition", "day=2026-12-27")


@pytest.fixture(params=["append", "keyed"])
def pairs(request, path):
    """Makes a table of two days, and returns a function that reads its (id, day)."""
    rows = {"id": [1, 2, 3, 4, 5], "day": [SATURDAY] * 3 + [SUNDAY] * 2}
    keys = ["id", "day"] if request.param == "keyed" else []
    headrace.write(path, rows, partition_keys=["day"], primary_keys=keys)
    return lambda: sorted(
        tuple(r.values()) for r in headrace.open_table(path).to_arrow().to_pylist()
    )


OF_SATURDAY = [(1, SATURDAY), (2, SATURDAY), (3, SATURDAY)]
OF_SUNDAY = [(4, SUNDAY), (5, SUNDAY)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lacks.csv", "id\n8\n9\n"),
        ("has.csv", "id,day\n8,2026-12-27\n9,2026/12/27\n"),
        ("lacks.jsonl", '{"id": 8}\n{"id": 9}\n'),
        ("some.jsonl", '{"id": 8}\n{"id": 9, "day": "2026-12-27"}\n'),
    ],
)
def test_an_overwrite_replaces_just_its_partition(run, path, save, pairs, name, text):
    run("write", path, save(text, name), *REPLACE_SUNDAY)
    assert pairs() == [*OF_SATURDAY, (8, SUNDAY), (9, SUNDAY)]


def test_a_value_is_read_as_a_cell_is(run, path, save, pairs):
    run("write", path, save("id\n8\n"), "--overwrite", "--partition", "day=20261227")
    assert pairs() == [*OF_SATURDAY, (8, SUNDAY)]


def test_a_month_is_not_taken_for_its_first_day(path):
    headrace.write(path, {"id": [1], "day": [dt.date(2026, 12, 1)]}, partition_keys=["day"])
    commit = headrace.open_table(path).new_batch_write_builder().new_commit()
    with pytest.raises(headrace.InvalidArgumentError, match="cannot be '2026-12'"):
        commit.truncate_partitions([{"day": "2026-12"}])


def test_a_stored_file_gets_the_column(run, path, pairs, tmp_path):
    pq.write_table(pa.table({"id": [8]}), tmp_path / "in.parquet")
    run("write", path, tmp_path / "in.parquet", *REPLACE_SUNDAY)
    assert pairs() == [*OF_SATURDAY, (8, SUNDAY)]


def test_an_append_gets_the_column(run, path, save, pairs):
    run("write", path, save("id\n8\n"), "--partition", "day=2026-12-27")
    assert pairs() == [*OF_SATURDAY, *OF_SUNDAY, (8, SUNDAY)]


@pytest.mark.parametrize("flags", [["--overwrite"], ["--overwrite", "--dry-run"], []])
@pytest.mark.parametrize("stray", ["2026-12-26", ""])
def test_a_stray_row_is_refused(run, path, save, pairs, flags, stray):
    file = save("id,day\n" + "8,2026-12-27\n" * (20 if flags else 1) + f"9,{stray}\n")
    said = run("write", path, file, "--partition", "day=2026-12-27", *flags, code=4).stderr
    assert f"line {22 if flags else 3}" in said
    assert stray in said
    assert pairs() == OF_SATURDAY + OF_SUNDAY


def test_a_file_in_the_folder_of_another_day_is_refused(run, path, save, pairs):
    file = save("id\n8\n", "day=2026-12-26/in.csv")
    assert "day=2026-12-26" in run("write", path, file, *REPLACE_SUNDAY, code=4).stderr
    assert pairs() == OF_SATURDAY + OF_SUNDAY


def test_a_stray_row_can_be_set_aside(run, path, save, pairs, tmp_path):
    file = save("id,day\n8,2026-12-27\n9,2026-12-26\n")
    run("write", path, file, *REPLACE_SUNDAY, "--rejects", tmp_path / "bad.csv")
    assert pairs() == [*OF_SATURDAY, (8, SUNDAY)]
    assert "9,2026-12-26" in (tmp_path / "bad.csv").read_text()


def test_no_rows_empty_the_partition(run, path, save, pairs):
    said = run("write", path, save("id\n"), *REPLACE_SUNDAY).stdout
    assert "of day=2026-12-27 with 0 rows" in said
    assert pairs() == OF_SATURDAY


@pytest.mark.parametrize(
    "partition", ["dya=2026-12-27", "id=4", "day=2026-12-32", "day=2026-12", "day=", "day=null"]
)
def test_a_wrong_partition_is_refused(run, path, save, pairs, partition):
    said = run("write", path, save("id\n8\n"), "--overwrite", "--partition", partition, code=2)
    assert partition.split("=")[0] in said.stderr
    assert pairs() == OF_SATURDAY + OF_SUNDAY


def test_the_first_key_stands_for_all_partitions_below_it(run, path, save, rows):
    old = {"id": [1, 2, 3], "day": ["a", "b", "b"], "hour": [1, 1, 2]}
    headrace.write(path, old, partition_keys=["day", "hour"])
    arguments = ["write", path, save("id,hour\n4,2\n"), "--overwrite", "--partition", "day=b"]
    lines = ["1 row of day=b/hour=1 with 0 rows", "1 row of day=b/hour=2 with 1 row"]
    assert run(*arguments, "--dry-run").stdout.splitlines()[1:3] == [
        f"Would replace {line}" for line in lines
    ]
    assert run(*arguments).stdout.splitlines()[1:] == [f"Replaced {line}" for line in lines]
    assert sorted(rows()["id"]) == [1, 4]


def test_a_new_table_is_partitioned_by_it_and_stores_no_option(run, path, save, rows, types):
    run("write", path, save("id\n1\n"), *REPLACE_SUNDAY)
    run("write", path, save("id,day\n2,2026-12-26\n"), "--overwrite")
    table = headrace.open_table(path)
    assert (table.partition_keys, types()["day"]) == (["day"], "DATE")
    assert "dynamic-partition-overwrite" not in table.options
    assert sorted(zip(*rows().values(), strict=True)) == [(1, SUNDAY), (2, SATURDAY)]


def test_a_code_stays_text_and_several_keys_need_an_order(run, path, save, rows):
    arguments = ["write", path, save("id\n1\n"), "--partition", "shop=007", "--partition", "hour=7"]
    assert "--partition-key" in run(*arguments, code=2).stderr
    run(*arguments, "--partition-key", "shop", "--partition-key", "hour")
    assert rows() == {"id": [1], "hour": [7], "shop": ["007"]}


def test_every_overwrite_says_what_it_replaces(run, path, save, pairs):
    many = "".join(f"{number},2026-12-27\n" for number in range(10, 40))
    file = save(f"id,day\n{many}9,2026-12-26\n8,2026-12-28\n")
    is_keyed = bool(headrace.open_table(path).primary_keys)
    expected = [
        {
            "name": name,
            "row_count": None if is_keyed else old,
            "record_count": old,
            "new_row_count": new,
        }
        for name, old, new in [("day=2026-12-26", 3, 1), ("day=2026-12-27", 2, 30)]
    ]
    preview = json.loads(run("write", path, file, "--overwrite", "--dry-run", "--json").stdout)
    assert (preview["replaced_partitions"], len(preview["rows"])) == (expected, 10)
    assert pairs() == OF_SATURDAY + OF_SUNDAY
    summary = json.loads(run("write", path, file, "--overwrite", "--json").stdout)
    assert summary["replaced_partitions"] == expected


def test_rows_that_were_deleted_are_not_counted_as_replaced(run, path, save):
    headrace.write(path, {"id": [1, 2, 3]}, options={"deletion-vectors.enabled": True})
    run("delete", path, "--where", "id = 1")
    said = run("write", path, save("id\n8\n"), "--overwrite").stdout
    assert said.splitlines()[1:] == ["Replaced 2 rows of the table with 1 row"]


def test_no_create_leaves_nothing(run, path, save, rows):
    file = save("id\n1\n")
    run("write", path, file, "--no-create", code=5)
    run("write", path, "-", "--commit-rows", 1, "--no-create", input="id\n1\n", code=5)
    with pytest.raises(headrace.TableNotExistException):
        headrace.write(path, {"id": [1]}, create=False)
    assert not Path(path).parent.exists()
    headrace.write(path, {"id": [0]})
    run("write", path, file, "--no-create")
    assert rows() == {"id": [0, 1]}


@pytest.mark.parametrize("day", [SUNDAY, "2026-12-27"])
def test_frames_take_a_partition_too(path, pairs, day):
    with pytest.raises(headrace.InvalidDataError, match=r"row 1.*day=2026-12-26"):
        headrace.write(path, {"id": [8, 9], "day": [SUNDAY, SATURDAY]}, partition={"day": day})
    summary = headrace.write(path, {"id": [8]}, mode="overwrite", partition={"day": day})
    (replaced,) = summary.replaced_partitions
    assert (replaced.before.values, replaced.before.record_count) == ({"day": SUNDAY}, 2)
    assert replaced.new_row_count == 1
    assert pairs() == [*OF_SATURDAY, (8, SUNDAY)]


def test_a_frame_gives_a_new_table_the_types_of_the_values(path, rows):
    partition = {"day": SUNDAY, "hour": 7, "shop": "12"}
    headrace.write(path, {"id": [1]}, partition=partition, partition_keys=list(partition))
    assert rows() == {"id": [1], "day": [SUNDAY], "hour": [7], "shop": ["12"]}


MIDNIGHT_IN_SHANGHAI = dt.datetime(2026, 12, 26, 16, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("key_type", "text", "flags", "value"),
    [
        ("DATE", "01/02/2026", ["--date-order", "dmy"], dt.date(2026, 2, 1)),
        ("DATE", "2026-12-27", ["--time-format", "%d.%m.%Y"], SUNDAY),
        ("TIMESTAMP_LTZ(3)", "2026-12-27 00:00", ["--time-zone", "+08:00"], MIDNIGHT_IN_SHANGHAI),
        ("DOUBLE", "1,234", ["--decimal", ","], 1.234),
        ("DATE", "20260102", ["--time-format", "%Y%d%m"], None),
        ("DOUBLE", "1.234", ["--decimal", ","], None),
    ],
)
def test_a_value_is_read_by_the_flags_of_the_load(
    run, path, save, rows, key_type, text, flags, value
):
    arguments = ["write", path, save("id\n8\n"), "--type", f"p={key_type}", *flags]
    said = run(*arguments, "--partition", f"p={text}", code=0 if value else 2).stderr
    assert rows()["p"] == [value] if value else "one meaning" in said


def test_a_datetime_is_in_the_zone_of_the_load(path, rows):
    settings = {"column_types": {"p": "TIMESTAMP_LTZ(3)"}, "time_zone": "Asia/Shanghai"}
    headrace.write(path, {"id": [8]}, partition={"p": dt.datetime(2026, 12, 27)}, **settings)
    assert rows()["p"] == [MIDNIGHT_IN_SHANGHAI]


def test_a_key_takes_one_value(run, path, save):
    said = run(
        "write", path, save("id\n8\n"), *REPLACE_SUNDAY, "--partition", "day=2026-12-26", code=2
    )
    assert "'day' is given twice" in said.stderr


def test_the_key_in_another_case_becomes_no_second_column(run, path, save):
    said = run("write", path, save("id,Day\n8,2026-12-26\n"), *REPLACE_SUNDAY, code=4).stderr
    assert "column 'Day'" in said
    headrace.write(path, {"id": [1]}, partition={"day": SUNDAY})
    with pytest.raises(headrace.InvalidDataError, match="column 'Day'"):
        headrace.write(path, {"Day": [SATURDAY]}, partition={"day": SUNDAY}, add_columns=True)


def test_a_new_key_keeps_distinct_texts_apart(run, path, save):
    file = save("id,version\n1,1.10\n2,1.1\n")
    assert "line 3" in run("write", path, file, "--partition", "version=1.10", code=4).stderr


@pytest.mark.parametrize(
    ("folder", "text"),
    [("__HIVE_DEFAULT_PARTITION__", '{"id": 8}'), ("2026-12-26", '{"id": 8, "day": null}')],
)
def test_json_in_the_folder_of_another_partition_is_refused(run, path, save, folder, text):
    headrace.write(path, {"id": [1]}, partition={"day": SUNDAY})
    file = save(text, f"day={folder}/in.jsonl")
    assert "outside" in run("write", path, file, *REPLACE_SUNDAY, code=4).stderr


@pytest.mark.parametrize("bucket", [1, -1, -2])
def test_a_dry_run_knows_the_kinds_of_rows(run, path, save, bucket):
    options = {"rowkind.field": "op", "ignore-delete": True, "bucket": bucket}
    old = {"id": [1, 1], "p": ["a", "b"], "op": ["+I", "+I"]}
    headrace.write(path, old, partition_keys=["p"], primary_keys=["id", "p"], options=options)
    run("write", path, save("id,p,op\n1,a,?\n"), "--overwrite", "--dry-run", code=4)
    arguments = ["write", path, save("id,p,op\n1,a,-D\n2,b,+I\n"), "--overwrite", "--json"]
    for flags in (["--dry-run"], []):
        replaced = json.loads(run(*arguments, *flags).stdout)["replaced_partitions"]
        assert [partition["name"] for partition in replaced] == ["p=b"]
