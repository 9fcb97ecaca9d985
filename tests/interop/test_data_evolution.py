"""Writes of some of the columns, updates by row id, and Java's compaction of both."""

import pytest

from . import disk, samples
from .checks import assert_each_value_is_found, assert_same_rows
from .rows import only
from .schemas import array, define_evolving, map_of, not_null, vector

VECTOR = vector("FLOAT", 2)
ROLLED = {"target-file-row-num": "8", "blob.target-file-size": "4 kb"}
VECTOR_FILES = {"vector.file.format": "parquet"}
# pypaimon reads null vectors from these but not from Parquet, and it cannot write these.
AVRO_VECTORS = {"vector.file.format": "avro"}


@pytest.fixture
def readers(newest_java, pypaimon, ours):
    return newest_java, pypaimon, ours


@pytest.fixture(params=["headrace", "pypaimon"])
def updater(request, pypaimon, ours):
    return ours if request.param == "headrace" else pypaimon


class Model:
    """A table of 20 rows, and what it should hold."""

    def __init__(self, ours, new_table, columns, partition_keys=(), options=None):
        schema = define_evolving(columns, partition_keys, ROLLED | (options or {}))
        self.rows = samples.varied_rows(schema, range(20))
        self.table = new_table(ours, schema, self.rows)
        self._ours = ours

    def add(self, column, type_):
        self._ours.alter(self.table, ("add", column, type_))
        self.rows = [row | {column: None} for row in self.rows]

    def update(self, writer, column, values):
        """Sets a column from a dict of values by `id`."""
        found = self._ours.read(self.table, columns=["id", "_ROW_ID"])
        row_ids = {row["id"]: row["_ROW_ID"] for row in found}
        writer.update(self.table, [{"_ROW_ID": row_ids[i], column: v} for i, v in values.items()])
        for id_, value in values.items():
            self.rows[id_][column] = value

    def check(self, *readers):
        for reader in readers:
            assert_same_rows(reader.read(self.table), self.rows)


@pytest.fixture
def new_model(ours, new_table):
    return lambda *arguments, **settings: Model(ours, new_table, *arguments, **settings)


@pytest.mark.parametrize(
    "columns", [["id", "text"], ["two", "n", "id"], ["id", "one", "two"]], ids="-".join
)
@pytest.mark.parametrize("writer", ["headrace", "peer"])
def test_a_write_type_leaves_the_rest_null(peer, ours, new_table, writer, columns):
    schema = define_evolving({"n": "INT", "one": "BLOB", "text": "STRING", "two": "BLOB"})
    rows = samples.varied_rows(schema, range(20))
    table = new_table(ours, schema, rows[:10])
    (ours if writer == "headrace" else peer).write_columns(table, only(rows[10:], columns))

    partial = [dict.fromkeys(rows[0]) | row for row in only(rows[10:], columns)]
    for reader in (peer, ours):
        assert_same_rows(reader.read(table), rows[:10] + partial)


def test_a_write_type_may_leave_out_vectors(readers, ours, new_table):
    schema = define_evolving({"v": VECTOR, "w": VECTOR}, options=AVRO_VECTORS)
    rows = samples.varied_rows(schema, range(15))
    table = new_table(ours, schema, rows[:5])
    ours.write_columns(table, only(rows[5:10], ["id"]))
    ours.write_columns(table, only(rows[10:], ["w", "id"]))

    expected = rows[:5] + [row | {"v": None, "w": None} for row in rows[5:10]]
    expected += [row | {"v": None} for row in rows[10:]]
    for reader in readers:
        assert_same_rows(reader.read(table), expected)


@pytest.mark.parametrize("format_", ["parquet", "orc", "avro"])
@pytest.mark.parametrize("keys", [[], ["part"]], ids=["plain", "partitioned"])
def test_a_normal_column_is_updated(readers, oldest_java, updater, new_model, keys, format_):
    columns = {"part": "INT NOT NULL", "text": "STRING", "n": "INT", "image": "BLOB"}
    model = new_model(columns, keys, {"file.format": format_})
    model.update(updater, "text", {1: "one", 2: None, 19: "last"})
    model.update(updater, "n", {2: 2, 9: 9})
    model.update(updater, "text", {1: "again"})
    model.check(*readers, oldest_java)


def test_javas_filters_find_each_value_before_and_after_an_update(java, ours, new_model):
    model = new_model({"image": "BLOB", "n": "INT", "text": "STRING"})
    for column in ("n", "text"):
        assert_each_value_is_found(java, model.table, model.rows, column)
    model.update(ours, "n", dict.fromkeys(range(20), 1))
    model.update(ours, "n", {9: 1000})
    assert java.read(model.table, where=("n", "=", 1000)) == [model.rows[9]]
    assert java.read(model.table, where=("n", "=", 42)) == []


@pytest.mark.parametrize("options", [{}, VECTOR_FILES], ids=["inline", "vector-files"])
def test_a_vector_column_is_added(readers, updater, new_model, options):
    model = new_model({"image": "BLOB"}, options=options)
    model.add("v", VECTOR)
    model.update(updater, "v", {id_: [id_ / 4, -1.0] for id_ in range(20)})
    model.check(*readers)
    model.update(updater, "v", {3: [0.5, 0.5]})
    model.check(*readers)


@pytest.mark.parametrize("column", ["v", "w"])
def test_one_of_two_vector_columns_is_updated(
    newest_java, pypaimon, ours, updater, new_model, column
):
    model = new_model({"v": not_null(VECTOR), "w": not_null(VECTOR)}, options=VECTOR_FILES)
    model.update(updater, column, {1: [1.0, 1.5], 19: [19.0, 19.5]})
    model.check(newest_java, ours)
    if column == "w":  # pypaimon cannot read after an update of the first alone, even its own.
        model.check(pypaimon)


def test_a_second_vector_column_is_added_for_some_rows(readers, ours, new_model):
    model = new_model({"v": VECTOR}, options=AVRO_VECTORS)
    model.add("w", VECTOR)
    model.update(ours, "w", {1: [1.0, 1.5], 19: [19.0, 19.5]})
    model.update(ours, "v", {1: None, 2: [2.0, 2.5]})
    model.check(*readers)


@pytest.mark.parametrize(
    ("type_", "wrap"),
    [
        ("BLOB", lambda blob: blob),
        (array("BLOB"), lambda blob: [blob, None]),
        (map_of("INT NOT NULL", "BLOB"), lambda blob: [{"key": 1, "value": blob}]),
    ],
    ids=["scalar", "array", "map"],
)
def test_blobs_are_updated_among_placeholders(readers, updater, new_model, type_, wrap):
    model = new_model({"b": type_, "other": "BLOB"})
    model.update(updater, "b", {0: wrap(b"x" * 5000), 2: None, 5: wrap(b""), 19: wrap(b"last")})
    model.check(*readers)
    model.update(updater, "b", {0: wrap(b"again"), 3: wrap(b"three")})
    model.check(*readers)


def test_a_blob_column_without_older_files_is_updated(readers, updater, new_model):
    model = new_model({"text": "STRING"})
    model.add("b", "BLOB")
    model.update(updater, "b", {1: b"one", 19: b"last"})
    model.check(*readers)
    model.update(updater, "b", {2: b"two"})
    model.check(*readers)


def test_updates_follow_renamed_and_dropped_columns(newest_java, ours, new_model):
    model = new_model({"a": "INT", "b": "STRING", "image": "BLOB"})
    model.update(ours, "a", {1: 1})
    model.update(ours, "b", {1: "dropped"})
    ours.alter(model.table, ("rename", "a", "c"), ("drop", "b"))
    model.rows = [{"id": row["id"], "c": row["a"], "image": row["image"]} for row in model.rows]
    model.add("a", "INT")
    model.update(ours, "a", {2: 2, 9: 9})
    model.update(ours, "c", {19: 19})
    # pypaimon reads a renamed column as null where files list their columns, even its own.
    model.check(newest_java, ours)


@pytest.mark.parametrize("rolling", ROLLED)
def test_we_update_what_a_peer_wrote(readers, peer, ours, new_table, rolling):
    schema = define_evolving({"n": "INT", "b": "BLOB"}, options={rolling: ROLLED[rolling]})
    rows = samples.varied_rows(schema, range(30))
    table = new_table(peer, schema, rows)
    changes = {"n": 7, "b": b"new"}
    ours.update(table, [{"_ROW_ID": id_} | changes for id_ in (0, 14, 29)])

    expected = [row | changes if row["id"] in (0, 14, 29) else row for row in rows]
    for reader in readers:
        assert_same_rows(reader.read(table), expected)


@pytest.mark.parametrize("options", [{}, VECTOR_FILES], ids=["inline", "vector-files"])
def test_java_compacts_our_updates(readers, newest_java, ours, new_model, options):
    if options:  # pypaimon cannot read a normal file that has several vector files.
        readers = newest_java, ours
    model = new_model({"text": "STRING", "b": "BLOB", "v": not_null(VECTOR)}, options=options)
    model.update(ours, "text", {1: "one", 19: None})
    model.update(ours, "b", {1: b"one", 9: None})
    model.update(ours, "v", {9: [9.0, 9.5]})
    count = len(newest_java.files(model.table))
    newest_java.alter(
        model.table, ("unset", "target-file-row-num"), ("unset", "blob.target-file-size")
    )
    newest_java.compact(model.table)
    newest_java.expire_snapshots(model.table)

    assert disk.snapshots(model.table)[-1]["commitKind"] == "COMPACT"
    assert len(newest_java.files(model.table)) < count
    model.check(*readers)
    for column, value in {"text": "late", "b": b"late", "v": [0.0, 0.5]}.items():
        model.update(ours, column, {10: value})
    model.check(*readers)


def test_files_that_leave_their_columns_unlisted(
    readers, recent_peer, newest_java, ours, new_table
):
    columns = {"b": "BLOB", "text": "STRING", "v": not_null(VECTOR), "n": "INT"}
    options = VECTOR_FILES | {"data-evolution.write-cols-optimization.enabled": "true"}
    schema = define_evolving(columns, options=options)
    rows = samples.varied_rows(schema, range(20))
    table = new_table(recent_peer, schema, rows[:10])
    assert None in [file["write_cols"] for file in newest_java.files(table)]
    assert_same_rows(ours.read(table), rows[:10])

    ours.write(table, rows[10:])
    ours.alter(table, ("add", "late", "INT"))
    changes = {"b": b"new", "late": 3}
    ours.update(table, [{"_ROW_ID": 3} | changes])
    expected = [row | (changes if row["id"] == 3 else {"late": None}) for row in rows]
    for reader in readers:
        assert_same_rows(reader.read(table), expected)
