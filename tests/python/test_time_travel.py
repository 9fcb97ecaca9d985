"""Reads by time, and incremental reads."""

import json
from datetime import UTC, date, datetime

import pytest

import headrace

NOON = 1_767_268_800_000  # 2026-01-01 12:00 in UTC.
HOUR = 3_600_000


def rewrite_snapshot(path, id_, **members):
    file = path / f"snapshot/snapshot-{id_}"
    file.write_text(json.dumps(json.loads(file.read_text()) | members))


@pytest.fixture
def table(path):
    """Snapshot n adds the id n, at n hours after noon and with the watermark 10 n."""
    for id_ in (1, 2, 3):
        headrace.write(path, {"id": [id_]})
        rewrite_snapshot(path, id_, timeMillis=NOON + id_ * HOUR, watermark=10 * id_)
        headrace.open_table(path).create_tag(f"t{id_}")
    return headrace.open_table(path).copy({"headrace.time-zone": "Asia/Tokyo"})


def ids(rows):
    return rows["id"].to_pylist()


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (NOON + 2 * HOUR, [1, 2]),
        (NOON + 2 * HOUR - 1, [1]),
        (datetime(2026, 1, 1, 14, 30, tzinfo=UTC), [1, 2]),
        (datetime(2026, 1, 1, 22, 59, 59, 999_999), [1]),
        ("2026-01-01 23:00", [1, 2]),
        ("2026-01-01T13:00:00Z", [1]),
        (date(2026, 1, 3), [1, 2, 3]),
    ],
    ids=str,
)
def test_a_time_shows_the_snapshot_that_was_the_latest(table, time, expected):
    assert ids(table.to_arrow(timestamp=time)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scan.timestamp-millis": NOON + 2 * HOUR}, [1, 2]),
        ({"scan.timestamp": "2026-01-01 22:00:00", "scan.mode": "from-timestamp"}, [1]),
        ({"scan.watermark": 11}, [1, 2]),
        ({"scan.version": "t1"}, [1]),
        ({"scan.version": "2"}, [1, 2]),
        ({"scan.version": "watermark-10"}, [1]),
        ({"scan.mode": "from-snapshot", "scan.snapshot-id": 1}, [1]),
        ({"scan.mode": "latest-delta"}, [3]),
        ({"incremental-between": "0,2"}, [1, 2]),
        ({"incremental-between": "2,2"}, []),
        ({"incremental-between": "t1,t3"}, [2, 3]),
        ({"incremental-between-timestamp": f"{NOON + HOUR},{NOON + 2 * HOUR}"}, [2]),
        ({"incremental-between-timestamp": "2020-01-01,2026-01-01 22:30:00"}, [1]),
    ],
    ids=str,
)
def test_javas_options_choose_what_is_read(table, options, expected):
    assert ids(table.copy(options).to_arrow()) == expected


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"scan.timestamp-millis": NOON}, "SnapshotNotExistException", "earliest is snapshot 1"),
        ({"scan.watermark": 31}, "SnapshotNotExistException", "watermark of 31"),
        ({"scan.timestamp": "noon"}, "InvalidArgumentError", "'noon' is no time"),
        ({"scan.version": "t9"}, "TagNotExistException", "'t9'"),
        ({"scan.mode": "from-timestamp"}, "InvalidArgumentError", "needs 'scan.timestamp-millis'"),
        ({"scan.watermark": 1, "scan.version": "1"}, "InvalidArgumentError", "unset beside"),
        ({"scan.mode": "from-file-creation-time"}, "UnsupportedError", "scan.mode"),
        ({"incremental-between": "1"}, "InvalidArgumentError", "comma"),
        ({"incremental-between": "3,1"}, "InvalidArgumentError", "after its end"),
        ({"incremental-between": "1,9"}, "SnapshotNotExistException", "snapshot 9"),
        ({"incremental-between": "t1,2"}, "TagNotExistException", "neither two tags"),
        ({"incremental-between-timestamp": "2,1"}, "InvalidArgumentError", "ends before"),
    ],
    ids=str,
)
def test_a_choice_that_names_no_state_is_refused(table, options, error, message):
    with pytest.raises(getattr(headrace, error), match=message):
        table.copy(options).to_arrow()


@pytest.mark.parametrize(
    ("options", "snapshot_id"),
    [({}, 3), ({"scan.version": "t1"}, 1), ({"incremental-between": "2,2"}, 2)],
)
def test_a_plan_names_its_snapshot(table, options, snapshot_id):
    assert table.copy(options).new_read_builder().new_scan().plan().snapshot_id == snapshot_id


def test_a_new_table_cannot_name_a_snapshot(path):
    with pytest.raises(headrace.InvalidArgumentError, match="new table"):
        headrace.write(path, {"id": [1]}, options={"incremental-between": "0,1"})


@pytest.mark.parametrize("option", [("incremental-between", "0,1"), ("scan.mode", "latest-delta")])
def test_an_incremental_read_is_never_stored(table, option):
    with pytest.raises(headrace.InvalidArgumentError, match="hide rows from every reader"):
        table.alter([headrace.SchemaChange.set_option(*option)])


def test_no_later_snapshot_stands_in_for_one_that_has_expired(table):
    table.expire_snapshots(retain_min=1, retain_max=1)
    with pytest.raises(headrace.SnapshotNotExistException, match="not expired is snapshot 3"):
        table.to_arrow(timestamp=NOON + HOUR)
    with pytest.raises(headrace.SnapshotNotExistException, match="snapshot 2"):
        table.copy({"incremental-between": "1,3"}).to_arrow()
    assert table.diff("t1", "t2").to_pydict() == {"_row_kind": ["+I"], "id": [2]}


def test_a_time_is_read_with_the_columns_of_then(table, path):
    headrace.write(path, {"id": [4], "v": ["a"]}, add_columns=True)
    builder = headrace.open_table(path).new_read_builder().with_timestamp(NOON + HOUR)
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    assert rows.to_pydict() == {"id": [1]}


def test_an_incremental_read_warns_of_an_overwrite_that_a_difference_shows(table, path, caplog):
    headrace.write(path, {"id": [3, 4]}, mode="overwrite")
    between = table.copy({"incremental-between": "2,4"})
    assert ids(between.to_arrow()) == [3]
    assert "leaves out what snapshot 4 has overwritten" in caplog.text

    compared = between.copy({"incremental-between-scan-mode": "diff"})
    assert ids(compared.to_arrow()) == [3, 4]
    builder = compared.new_read_builder().with_include_row_kind()
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    assert rows.to_pydict() == {"_row_kind": ["-D", "-D", "+I", "+I"], "id": [1, 2, 3, 4]}
    assert ids(table.diff(datetime(2026, 1, 1, 14, tzinfo=UTC), where="id > 1")) == [2, 3, 4]


def test_an_overwrite_through_a_handle_at_a_time_keeps_later_rows_safe(table):
    then = table.copy({"scan.timestamp-millis": NOON + HOUR})
    tx = then.transaction(mode="overwrite")
    tx.write(then.to_arrow())
    with pytest.raises(headrace.CommitConflictError, match="shows snapshot 1"):
        tx.commit()
    assert ids(table.to_arrow()) == [1, 2, 3]
