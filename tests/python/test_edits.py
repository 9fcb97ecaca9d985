"""What deletes and updates write, what they refuse, and how they fare beside other commits."""

import pickle

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import headrace
from headrace import (
    AtomicType,
    CommitConflictError,
    EditSummary,
    InvalidArgumentError,
    InvalidDataError,
    SchemaChange,
)

TRACKING = {"row-tracking.enabled": True}
EVOLUTION = TRACKING | {"data-evolution.enabled": True}
VECTORS = {"deletion-vectors.enabled": True}
KINDS = {
    "append": {"options": {}},
    "vectors": {"options": VECTORS},
    "tracking": {"options": TRACKING | VECTORS},
    "evolution": {"options": EVOLUTION},
    "evolution-vectors": {"options": EVOLUTION | VECTORS},
    "keyed": {"options": {"bucket": 1}, "primary_keys": ["id", "day"]},
    "partial": {"options": {"merge-engine": "partial-update"}, "primary_keys": ["id", "day"]},
}
SCHEMA = pa.schema([("id", pa.int64()), ("day", pa.string()), pa.field("n", pa.int32(), False)])


def create(path, kind="append", **options):
    """Ids 0 to 2 are in the partition 'mon', and 3 to 5 in 'tue'."""
    rows = pa.table([range(6), ["mon"] * 3 + ["tue"] * 3, [0] * 6], schema=SCHEMA)
    settings = KINDS[kind] | {"options": KINDS[kind]["options"] | options}
    headrace.write(path, rows, partition_keys="day", **settings)
    return headrace.open_table(path)


def numbers(table):
    return {row["id"]: row["n"] for row in table.to_arrow().to_pylist()}


def data_files(table):
    splits = table.new_read_builder().new_scan().plan().splits()
    return {path for split in splits for path in split.file_paths}


def new_update(table):
    return table.new_batch_write_builder().new_update()


def commit(table, messages):
    table.new_batch_write_builder().new_commit().commit(messages)


def test_only_the_files_with_a_match_are_rewritten(path):
    table = create(path)
    before = data_files(table)
    assert table.delete(where="id = 4") == EditSummary(2, 1, 0, 0)
    assert data_files(table) & before == {file for file in before if "day=mon" in file}
    assert table.snapshot_manager().get_latest_snapshot().total_record_count == 5


@pytest.mark.parametrize("kind", ["vectors", "evolution-vectors"])
def test_with_deletion_vectors_a_delete_writes_no_data_file(path, kind):
    table = create(path, kind)
    before = data_files(table)
    table.delete(where="id in (1, 4)")
    table.delete(where="id = 0")
    assert data_files(table) == before
    assert sorted(numbers(table)) == [2, 3, 5]
    assert table.to_arrow(snapshot_id=2).num_rows == 4
    table.delete(where="id = 2")
    assert data_files(table) == {file for file in before if "day=tue" in file}


def test_a_delete_of_whole_partitions_reads_no_data_file(path):
    table = create(path)
    for file in path.glob("day=mon/*/*"):
        file.unlink()
    assert table.delete(where="day < 'sat'").deleted_count == 3
    assert sorted(numbers(table)) == [3, 4, 5]


@pytest.mark.parametrize("kind", KINDS)
def test_no_match_and_a_dry_run_leave_no_trace(path, files_in, kind):
    table = create(path, kind)
    before = files_in(path)
    assert table.delete(where="id > 1 and n = 1") == EditSummary(None, 0, 0, 0)
    assert table.delete(where="id > 1", dry_run=True) == EditSummary(None, 4, 0, 0)
    assert table.update({"n": 1}, "id > 1", dry_run=True) == EditSummary(None, 0, 4, 0)
    assert table.merge({"id": [5, 6]}, "id", dry_run=True) == EditSummary(None, 0, 1, 1)
    assert files_in(path) == before


def test_deletion_vectors_can_be_turned_on_later(path):
    table = create(path)
    turn_on = SchemaChange.set_option("deletion-vectors.enabled", "true")
    with pytest.raises(headrace.HeadraceError, match=r"deletion-vectors\.modifiable"):
        table.alter([turn_on])
    table.alter([SchemaChange.set_option("deletion-vectors.modifiable", "true")]).alter([turn_on])
    before = data_files(table)
    table.delete(where="id = 1")
    assert data_files(table) == before
    assert sorted(numbers(table)) == [0, 2, 3, 4, 5]


@pytest.mark.parametrize("kind", KINDS)
def test_an_old_handle_keeps_the_columns_that_were_added_since(path, kind):
    table = create(path, kind)
    row = {"id": [6], "day": ["mon"], "n": [0], "more": ["kept"]}
    headrace.write(path, row, add_columns=True)
    table.update({"n": 1}, "day = 'mon'")
    found = headrace.open_table(path).to_arrow().sort_by("id").to_pylist()[-1]
    assert found == {"id": 6, "day": "mon", "n": 1, "more": "kept"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({"n": None}, InvalidDataError, "column 'n'"),
        ({"n": 2**40}, InvalidDataError, "column 'n'"),
        ({"n": object()}, InvalidDataError, "fits no Paimon type"),
        ({"n": pc.field("id") * 2**29}, InvalidDataError, r"column 'n', row \d"),
        ({"n": pc.field("missing")}, InvalidArgumentError, "column 'n'.*missing"),
        ({"n": lambda rows: [1]}, InvalidDataError, "has 1 rows, but it was given 3"),
        (
            {"n": lambda rows: 1 // (3 - rows["id"][0].as_py()) * rows["n"].to_numpy()},
            ZeroDivisionError,
            "",
        ),
        ({"m": 1}, headrace.ColumnNotExistException, "'m'"),
        ({}, InvalidArgumentError, "needs a column"),
    ],
)
def test_a_bad_update_leaves_no_file(path, files_in, kind, values, error, message):
    table = create(path, kind)
    before = files_in(path)
    with pytest.raises(error, match=message or None):
        table.update(values)
    assert files_in(path) == before


def test_a_delete_must_say_what_it_deletes(path):
    table = create(path)
    with pytest.raises(InvalidArgumentError, match="either keys or where"):
        table.delete()
    with pytest.raises(TypeError, match="by keyword"):
        table.delete("id = 1")
    with pytest.raises(InvalidArgumentError, match="expected a column"):
        table.delete(where=" ")


@pytest.mark.parametrize(
    ("kind", "column"), [("evolution", "day"), ("keyed", "day"), ("partial", "id")]
)
def test_a_column_that_places_rows_must_keep_its_value(path, kind, column):
    table = create(path, kind)
    same, other = {"day": ("mon", "wed"), "id": (1, 9)}[column]
    with pytest.raises(InvalidArgumentError, match=f"'{column}' is .* cannot change from"):
        table.update({column: other}, "id = 1")
    table.update({column: same, "n": 7}, "id = 1")
    assert numbers(table)[1] == 7


def test_an_update_cannot_be_older_than_its_row(path):
    table = create(path, "keyed", **{"sequence.field": "n"})
    with pytest.raises(InvalidDataError, match=r"'n' is the 'sequence\.field'"):
        table.update({"n": -1}, "id = 2")
    table.delete(where="id = 2")
    headrace.write(path, {"id": [2], "day": ["mon"], "n": [-1]})
    assert 2 not in numbers(table)


def test_a_rewrite_keeps_what_other_keys_need_for_late_rows(path):
    options = {
        "merge-engine": "partial-update",
        "partial-update.remove-record-on-delete": True,
        "sequence.field": "time",
    }
    rows = {"id": [1, 2, 2, 3], "time": [1, 1, 3, 1], "s": ["a", "old", None, "c"]}
    headrace.write(path, rows, primary_keys="id", options=options)
    table = headrace.open_table(path)
    table.delete({"id": [3], "time": [9]})
    table.update({"s": None}, "id = 1")
    headrace.write(path, {"id": [2, 3], "time": [2, 2], "s": ["late", "late"]})
    assert table.to_arrow().to_pydict() == {"id": [1, 2], "time": [1, 3], "s": [None, "late"]}


def test_rows_that_wait_for_a_compaction_are_deleted_too(path):
    table = create(path, "keyed", **VECTORS, **{"write-only": True})
    assert table.delete(where="id < 2").deleted_count == 2
    table.compact()
    assert sorted(numbers(table)) == [2, 3, 4, 5]


def test_a_rewrite_asks_for_the_compaction_that_it_needs(path):
    table = create(path, "partial", **VECTORS, **{"write-only": True})
    with pytest.raises(headrace.InvalidStateError, match="compact the table first"):
        table.update({"n": 1})
    table.compact()
    table.update({"n": 1})
    assert list(numbers(table).values()) == [1] * 6


def test_scattered_deletes_need_vectors_beside_data_evolution(path, files_in):
    headrace.write(path, {"odd": [n % 2 for n in range(3000)]}, options=EVOLUTION)
    before = files_in(path)
    with pytest.raises(headrace.UnsupportedError, match=r"1000 files.*deletion-vectors\.enabled"):
        headrace.open_table(path).delete(where="odd = 1")
    assert files_in(path) == before


@pytest.mark.parametrize("kind", KINDS)
def test_an_edit_loses_no_racing_append(path, kind):
    table = create(path, kind)
    messages = new_update(table).delete_by_predicate("id >= 1")
    headrace.write(path, {"id": [6], "day": ["mon"], "n": [0]})
    commit(table, messages)
    assert sorted(numbers(table)) == [0, 6]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_pickled", [False, True])
def test_an_edit_conflicts_with_another_of_the_same_row(path, files_in, kind, is_pickled):
    table = create(path, kind)
    messages = new_update(table).update_by_predicate("id = 1", {"n": 1})
    if is_pickled:
        messages = pickle.loads(pickle.dumps(messages))
    table.update({"n": 2}, "id = 1")
    with pytest.raises(CommitConflictError):
        commit(table, messages)
    table.new_batch_write_builder().new_commit().abort(messages)
    assert numbers(table)[1] == 2
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@pytest.mark.parametrize("kind", KINDS)
def test_edits_of_other_partitions_do_not_conflict(path, kind):
    table = create(path, kind)
    messages = new_update(table).delete_by_predicate("id = 1")
    table.update({"n": 2}, "id = 4")
    commit(table, messages)
    assert numbers(table) == {0: 0, 2: 0, 3: 0, 4: 2, 5: 0}


@pytest.mark.parametrize("kind", KINDS)
def test_a_compaction_brings_no_deleted_row_back(path, kind):
    table = create(path, kind)
    headrace.write(path, {"id": [6], "day": ["mon"], "n": [0]})
    messages = new_update(table).delete_by_predicate("id = 1")
    table.compact()
    try:
        commit(table, messages)
    except CommitConflictError:
        table.delete(where="id = 1")
    assert sorted(numbers(table)) == [0, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("kind", KINDS)
def test_a_function_is_not_run_again_after_a_conflict(path, kind):
    table = create(path, kind)

    def racing(rows):
        table.update({"n": 5}, "id = 1")
        return [1]

    with pytest.raises(CommitConflictError):
        table.update({"n": racing}, "id = 1")
    assert numbers(table)[1] == 5
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_pinned_handle_conflicts_with_all_since(path, kind):
    table = create(path, kind)
    pinned = table.copy({"scan.snapshot-id": 1})
    table.update({"n": 5}, "id = 1")
    with pytest.raises(CommitConflictError):
        pinned.update({"n": 1}, "id = 1")


@pytest.mark.parametrize("kind", ["vectors", "tracking", "evolution-vectors"])
def test_a_delete_cannot_be_committed_twice(path, kind):
    table = create(path, kind)
    messages = new_update(table).delete_by_predicate("id = 1")
    copies = pickle.loads(pickle.dumps(messages))
    commit(table, messages)
    with pytest.raises(headrace.HeadraceError, match="committed"):
        commit(table, copies)
    with pytest.raises(headrace.InvalidStateError, match="cannot abort"):
        table.new_batch_write_builder().new_commit().abort(copies)
    assert sorted(numbers(table)) == [0, 2, 3, 4, 5]


@pytest.mark.parametrize("kind", ["tracking", "evolution", "evolution-vectors"])
def test_rows_are_deleted_by_id(path, kind):
    table = create(path, kind)
    row_ids = table.to_arrow(["id", "_ROW_ID"]).sort_by("id")["_ROW_ID"].to_numpy()
    for _ in range(2):
        commit(table, new_update(table).delete_by_row_id(row_ids[[1, 4]]))
    assert sorted(numbers(table)) == [0, 2, 3, 5]
    with pytest.raises(InvalidDataError, match="has had the row id 6"):
        new_update(table).delete_by_row_id([0, 6])


def test_a_stream_edits_exactly_once(path):
    table = create(path, "vectors")
    for _ in range(2):
        builder = table.new_stream_write_builder().with_commit_user("job")
        update, committer = builder.new_update(), builder.new_commit()
        above_one = update.new_predicate_builder().greater_than("id", 1)
        committer.commit(update.update_by_predicate(above_one, {"n": pc.field("n") + 1}, 1), 1)
        committer.commit(update.delete_by_predicate("id = 5", 2), 2)
    assert numbers(table) == {0: 0, 1: 0, 2: 1, 3: 1, 4: 1}


def test_an_array_has_a_value_for_each_match(path, files_in):
    table = create(path, "evolution")
    before = files_in(path)
    for wrong, message in [([1] * 3, "shorter"), ([1] * 5, "longer")]:
        with pytest.raises(InvalidDataError, match=message):
            new_update(table).update_by_predicate("id > 1", {"n": pa.array(wrong)})
    assert files_in(path) == before
    commit(table, new_update(table).update_by_predicate("id > 1", {"n": pa.array([2, 3, 4, 5])}))
    assert numbers(table) == {0: 0, 1: 0, 2: 2, 3: 3, 4: 4, 5: 5}


def test_callbacks_get_the_row_ids_of_new_files_and_the_removed_files(path):
    table = create(path, "evolution")
    told = []

    class Note(headrace.CommitCallback):
        def call(self, context):
            told.extend(
                (e.kind, e.file.first_row_id, e.file.row_count) for e in context.commit_entries
            )

    builder = table.new_batch_write_builder()
    writer, committer = builder.new_write(), builder.new_commit()
    writer.write_arrow({"id": [6, 7], "day": ["wed"] * 2, "n": [0, 0]})
    committer.add_commit_callback(Note())
    committer.commit(writer.prepare_commit() + builder.new_update().delete_by_predicate("id < 3"))
    assert sorted(told) == [(0, 6, 2), (1, 0, 3)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("verb", "is_pickled"), [("delete", False), ("delete", True), ("insert", False)]
)
def test_two_edits_in_one_commit_do_not_undo_or_repeat_each_other(path, kind, is_pickled, verb):
    table = create(path, kind)
    update = new_update(table)
    if verb == "delete":
        messages = update.delete_by_predicate("id = 1") + update.delete_by_predicate("id = 2")
    else:
        row = {"id": [9], "day": ["mon"], "n": [0]}
        messages = [m for _ in range(2) for m in update.upsert_by_arrow_with_key(row, ["id"])]
    with pytest.raises(CommitConflictError, match="this commit"):
        commit(table, pickle.loads(pickle.dumps(messages)) if is_pickled else messages)
    assert sorted(numbers(table)) == list(range(6))


@pytest.mark.parametrize("kind", ["evolution", "evolution-vectors", "keyed"])
@pytest.mark.parametrize("is_descriptor", [False, True])
def test_rows_are_deleted_beside_a_blob_that_cannot_be_null(path, tmp_path, kind, is_descriptor):
    source = tmp_path / "photo"
    source.write_bytes(b"photo")
    schema = pa.schema([*SCHEMA, pa.field("photo", pa.large_binary(), False)])
    options = KINDS[kind]["options"] | ({"blob-descriptor-field": "photo"} if is_descriptor else {})
    headrace.write(
        path, schema.empty_table(), blob_columns="photo", **KINDS[kind] | {"options": options}
    )
    photo = headrace.BlobDescriptor(str(source), 0, 5)
    headrace.write(path, {"id": range(4), "day": ["mon"] * 4, "n": [0] * 4, "photo": [photo] * 4})
    table = headrace.open_table(path).copy({"headrace.blob-sources": tmp_path})
    table.delete(where="id = 1")
    table.delete({"id": [2], "day": ["mon"]}) if kind == "keyed" else table.delete(where="id = 2")
    for _ in range(2):
        assert table.to_arrow(["id", "photo"]).to_pydict() == {
            "id": [0, 3],
            "photo": [b"photo"] * 2,
        }
        table.compact()


def test_a_deleted_row_needs_no_value_once_its_column_cannot_be_null(path):
    headrace.write(path, {"id": [1, 2, 3], "n": [1, None, 3]}, options=EVOLUTION | VECTORS)
    table = headrace.open_table(path)
    table.delete(where="id = 2")
    table = table.alter(
        [SchemaChange.set_option("alter-column-null-to-not-null.disabled", "false")]
    )
    table = table.alter([SchemaChange.update_column_nullability("n", False)])
    table.update({"n": 5}, "id = 1")
    table.fill("n", {"_ROW_ID": [2], "n": [6]})
    assert numbers(table) == {1: 5, 3: 6}


def test_a_value_in_a_sequence_group_needs_its_sequence(path):
    options = {"merge-engine": "partial-update", "fields.time.sequence-group": "n"}
    rows = pa.table({"id": [1], "time": pa.nulls(1, pa.int64()), "n": pa.nulls(1, pa.int64())})
    headrace.write(path, rows, primary_keys="id", options=options)
    table = headrace.open_table(path)
    with pytest.raises(InvalidDataError, match="'n' is in the sequence group of 'time'"):
        table.update({"n": 5})
    table.update({"n": 5, "time": 1})
    headrace.write(path, {"id": [1]})
    assert numbers(table) == {1: 5}


def test_an_edit_does_not_pass_over_the_rows_of_a_fallback_branch(path):
    table = create(path)
    table.create_branch("late")
    table = table.alter([SchemaChange.set_option("scan.fallback-branch", "late")])
    with pytest.raises(InvalidArgumentError, match="also shows rows of the branch 'late'"):
        table.delete(where="id = 1")
    assert table.copy({"scan.fallback-branch": ""}).delete(where="id = 1").deleted_count == 1


def test_a_filter_meets_no_replaced_file_of_another_partition(path):
    table = create(path, "evolution")
    table.delete(where="id = 1")
    table.update({"n": 1})
    builder = table.new_read_builder()
    builder = builder.with_filter(builder.new_predicate_builder().equal("day", "tue"))
    found = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    assert found["id"].to_pylist() == [3, 4, 5]
    assert table.update({"n": 2}, "day = 'tue'").updated_count == 3
    assert numbers(table) == {0: 1, 2: 1, 3: 2, 4: 2, 5: 2}


@pytest.mark.parametrize(
    ("changes", "replaced"),
    [
        ([SchemaChange.drop_column("a"), SchemaChange.add_column("a", AtomicType("INT"))], "a"),
        ([SchemaChange.rename_column("a", "old"), SchemaChange.rename_column("b", "a")], "a"),
        (
            [
                SchemaChange.drop_column(["items", "element", "x"]),
                SchemaChange.add_column(["items", "element", "x"], AtomicType("INT")),
            ],
            "items.x",
        ),
    ],
)
def test_an_old_handle_edits_by_no_name_that_now_means_another_column(path, changes, replaced):
    items = [[{"x": 1, "y": 1}]] * 2
    headrace.write(path, {"a": [None, 2], "b": [2, None], "items": items})
    table = headrace.open_table(path)
    altered = table.alter(changes)
    with pytest.raises(headrace.InvalidStateError, match=f"column '{replaced}' was replaced"):
        table.delete(where="a is null")
    assert altered.to_arrow().num_rows == 2


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ('"a" != "b"', "'b' in double quotes may be a column or text"),
        ('a not in ("b")', "'b' in double quotes may be a column or text"),
        ("a != bb", "no column 'bb'"),
        ("not a = bb", "no column 'bb'"),
        ('a != "bb"', "no column 'bb'"),
        ("a != ébb", "no column 'ébb'"),
        ("a not in ('z', bb)", "no column 'bb'"),
        ("a not between aa and bb", "no column 'aa'"),
    ],
)
def test_a_name_that_is_taken_for_text_deletes_nothing(path, where, message):
    headrace.write(path, {"a": ["x", "x"], "b": ["x", "y"]})
    table = headrace.open_table(path)
    with pytest.raises(headrace.HeadraceError, match=message):
        table.delete(where=where)
    for clear in ("a != b", '"a" != `b`', "b != 'x'", "b = y", 'b in ("y")'):
        assert table.delete(where=clear, dry_run=True).deleted_count == 1


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (pc.field(0) + pc.field("n"), InvalidArgumentError, "use its name"),
        (lambda rows: rows.to_pandas()["id"][::-1], InvalidDataError, "in another order"),
        (lambda rows: set(rows["id"].to_pylist()), InvalidDataError, "not set"),
    ],
)
def test_computed_values_do_not_land_on_other_rows(path, value, error, message):
    table = create(path)
    with pytest.raises(error, match=message):
        table.update({"n": value})
    table.update({"n": lambda rows: rows.to_pandas()["id"][::-1].sort_index()})
    assert numbers(table) == {id_: id_ for id_ in range(6)}
