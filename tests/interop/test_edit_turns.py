"""Spark, pypaimon and Headrace take turns at deleting, updating, merging and compacting."""

import pytest

import headrace

from . import samples
from .changes import replayed
from .checks import assert_same_rows, content_of
from .disk import latest_schema
from .schemas import define, define_evolving, define_keyed, not_null, vector

COLUMNS = {"part": "INT NOT NULL", "n": "INT", "note": "STRING"}
TRACKING = {"row-tracking.enabled": "true"}
VECTORS = {"deletion-vectors.enabled": "true"}
PARTIAL = {"merge-engine": "partial-update"}
TABLES = {
    "append": (define, {}),
    "vectors": (define, VECTORS),
    "vectors-in-buckets": (define, VECTORS | {"bucket": "2", "bucket-key": "id"}),
    "tracking": (define, TRACKING),
    "tracking-vectors-64": (define, TRACKING | VECTORS | {"deletion-vectors.bitmap64": "true"}),
    "evolution": (define_evolving, {}),
    "evolution-vectors": (define_evolving, VECTORS),
    "keyed": (define_keyed, {"bucket": "2"}),
    "keyed-vectors": (define_keyed, VECTORS | {"bucket": "1", "changelog-producer": "lookup"}),
    "partial-update": (define_keyed, PARTIAL | {"bucket": "1"}),
}


class Turns:
    """A table, and the rows that it should have. After each turn, both sides read it."""

    def __init__(self, spark, ours, new_table, kind):
        define_table, options = TABLES[kind]
        self.spark, self.ours = spark, ours
        self.rows = {id_: self.row(id_, 0) for id_ in range(40)}
        rows = list(self.rows.values())
        self.table = new_table(ours, define_table(COLUMNS, ["part"], options), rows[:20], rows[20:])
        self.has_row_ids = "row-tracking.enabled" in latest_schema(self.table)["options"]
        self.row_ids = {}
        self.check(ours)

    @staticmethod
    def row(id_, n):
        return {"id": id_, "part": id_ % 2, "n": n, "note": f"note {id_}"}

    def delete(self, side, *ids):
        where = f"id IN {ids}"
        if side is self.spark:
            side.sql(self.table, f"DELETE FROM {{t}} WHERE {where}")
        else:
            side.open(self.table).delete(where=where)
        self.rows = {id_: row for id_, row in self.rows.items() if id_ not in ids}
        self.check(side)

    def update(self, side, low, high, n):
        where = f"id BETWEEN {low} AND {high}"
        if side is self.spark:
            side.sql(self.table, f"UPDATE {{t}} SET n = {n} WHERE {where}")
        else:
            side.open(self.table).update({"n": n}, where)
        for id_ in self.rows.keys() & range(low, high + 1):
            self.rows[id_]["n"] = n
        self.check(side)

    def merge(self, side, ids, n):
        source = [self.row(id_, n) for id_ in ids]
        if side is self.spark:
            values = ", ".join(str(tuple(row.values())) for row in source)
            side.sql(
                self.table,
                f"MERGE INTO {{t}} t USING (VALUES {values} AS v (id, part, n, note)) s "
                "ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.n = s.n "
                "WHEN NOT MATCHED THEN INSERT *",
            )
        else:
            frame = {name: [row[name] for row in source] for name in source[0]}
            side.open(self.table).merge(frame, on="id")
        self.rows |= {row["id"]: row for row in source}
        self.check(side)

    def compact(self, side):
        if side is self.spark:
            side.call(self.table, "compact", "options => 'compaction.min.file-num=2'")
        else:
            side.compact(self.table)
        self.check(side)

    def check(self, side):
        if side is self.spark:
            self.row_ids.clear()  # Its MERGE gives new ids to the rows that it marks in vectors.
        names = ["id", *COLUMNS, *(["_ROW_ID"] if self.has_row_ids else [])]
        theirs = self.spark.sql(self.table, f"SELECT {', '.join(names)} FROM {{t}}")
        found = self.ours.read(self.table, columns=names)
        assert_same_rows([dict(zip(names, row, strict=True)) for row in theirs], found)
        for row in found if self.has_row_ids else []:
            row_id = row.pop("_ROW_ID")
            assert self.row_ids.setdefault(row["id"], row_id) == row_id
        assert_same_rows(found, list(self.rows.values()))


@pytest.mark.parametrize("kind", TABLES)
def test_spark_and_headrace_take_turns(spark, newest_java, ours, new_table, kind):
    turns = Turns(spark, ours, new_table, kind)
    turns.delete(ours, 2, 3, 24)
    if kind == "partial-update":
        turns.compact(ours)  # Spark deletes only from files that need no merge.
    # Spark deletes from a table with data evolution only by deletion vectors.
    turns.delete(ours if kind == "evolution" else spark, 4, 25)
    turns.update(ours, 0, 9, 1)
    turns.update(spark, 6, 22, 2)
    turns.merge(ours, [0, 7, 30, 40, 41], 3)
    turns.merge(spark, [7, 8, 41, 42], 4)
    turns.delete(ours, 8, 42, 31)
    turns.compact(ours)
    turns.update(spark, 9, 40, 5)
    turns.merge(ours, [1, 10, 43], 6)
    turns.compact(spark)
    turns.delete(ours, 10, 11)
    assert spark.sql(turns.table, "SELECT count(*) FROM {t}") == [(len(turns.rows),)]
    assert ours.open(turns.table).verify().problems == []
    if kind == "keyed-vectors":
        assert_same_rows(replayed(newest_java.stream(turns.table)), list(turns.rows.values()))


@pytest.mark.parametrize("options", [TRACKING, TRACKING | VECTORS], ids=["copied", "marked"])
def test_only_updated_rows_get_the_sequence_number_of_their_snapshot(
    spark, ours, new_table, options
):
    table = new_table(
        ours, define({"n": "INT"}, options=options), [{"id": i, "n": 0} for i in range(4)]
    )
    ours.open(table).delete(where="id = 0")
    ours.open(table).update({"n": 1}, "id = 1")
    ours.open(table).update({"n": 2}, "id = 2")
    query = "SELECT _ROW_ID, _SEQUENCE_NUMBER FROM {t} ORDER BY id"
    assert spark.sql(table, query) == [(1, 3), (2, 4), (3, 1)]
    ours.open(table).compact(order_by="n")
    assert spark.sql(table, query) == [(1, 3), (2, 4), (3, 1)]


def check_edits(peer, ours, new_table, kind):
    define_table, options = TABLES[kind]
    rows = [Turns.row(id_, 0) for id_ in range(30)]
    table = new_table(ours, define_table(COLUMNS, ["part"], options), rows[:15], rows[15:])
    ours.open(table).delete(where="id IN (0, 5, 6, 20)")
    ours.open(table).update({"note": None}, "id BETWEEN 4 AND 17")
    ours.open(table).delete(where="id = 8")
    expected = [
        row | {"note": None} if 4 <= row["id"] <= 17 else row
        for row in rows
        if row["id"] not in (0, 5, 6, 8, 20)
    ]
    assert_same_rows(peer.read(table), expected)
    ours.compact(table)
    assert_same_rows(peer.read(table), expected)


# pypaimon reads no 64-bit vectors, and Java 1.4 none beside data evolution.
@pytest.mark.parametrize(
    "kind", sorted(TABLES.keys() - {"tracking-vectors-64", "evolution-vectors"})
)
def test_each_peer_reads_our_deletes_and_updates(peer, ours, new_table, kind):
    check_edits(peer, ours, new_table, kind)


def test_recent_peers_read_our_vectors_beside_data_evolution(recent_peer, ours, new_table):
    check_edits(recent_peer, ours, new_table, "evolution-vectors")


@pytest.mark.parametrize("producer", ["input", "lookup", "full-compaction"])
@pytest.mark.parametrize("engine", ["deduplicate", "aggregation", "first-row"])
def test_a_streaming_job_is_told_of_each_edit(newest_java, ours, new_table, engine, producer):
    if engine == "first-row" and producer != "lookup":
        producer = "none"
    options = {"merge-engine": engine, "changelog-producer": producer, "bucket": "1"}
    rows = [Turns.row(id_, 0) for id_ in range(8)]
    table = new_table(ours, define_keyed(COLUMNS, ["part"], options), rows)
    ours.open(table).update({"n": None}, "id < 3")
    ours.open(table).delete(where="id IN (2, 5)")
    expected = [
        row | {"n": None if row["id"] < 3 else 0} for row in rows if row["id"] not in (2, 5)
    ]
    assert_same_rows(newest_java.read(table), expected)
    if producer != "none":
        assert_same_rows(replayed(newest_java.stream(table)), expected)


@pytest.mark.parametrize("kind", ["keyed", "evolution-vectors"])
def test_java_reads_what_stands_in_for_each_type_in_a_deleted_row(
    newest_java, ours, new_table, kind
):
    define_table, options = TABLES[kind]
    schema = define_table(
        {name: not_null(t) for name, t in newest_java.every_type.items()}, options=options
    )
    rows = samples.varied_rows(schema, range(4))
    table = new_table(ours, schema, rows)
    expected = [row for row in newest_java.read(table) if row["id"] != 1]
    ours.open(table).delete(where="id = 1")
    assert_same_rows(newest_java.read(table), expected)
    (newest_java if kind == "keyed" else ours).compact(table)
    assert_same_rows(newest_java.read(table), expected)


def test_a_default_multimodal_table_is_read_and_extended(pypaimon, newest_java, ours, tmp_path):
    def row(id_, label="old"):
        return {"id": id_, "label": label, "image": b"image %d" % id_, "v": [float(id_), 0.5]}

    def check(rows):
        for reader in (pypaimon, newest_java, ours):
            found = reader.read(table)
            assert_same_rows([r | {"image": content_of(r["image"])} for r in found], rows)

    table = tmp_path / "default.db" / "photos"
    schema = define({"label": "STRING", "image": "BLOB", "v": not_null(vector("FLOAT", 2))})
    pypaimon.create_multimodal(table, [row(id_) for id_ in range(6)], schema)
    assert latest_schema(table)["options"]["deletion-vectors.enabled"] == "true"
    pypaimon.delete(table, "id", [1])
    check([row(id_) for id_ in (0, 2, 3, 4, 5)])

    ours.write(table, [row(6), row(7)])
    headrace.open_table(table).delete(where="id IN (2, 6)")
    headrace.open_table(table).update({"label": "new"}, "id IN (3, 7)")
    check([row(0), row(3, "new"), row(4), row(5), row(7, "new")])
    pypaimon.delete(table, "id", [4])
    ours.compact(table)
    check([row(0), row(3, "new"), row(5), row(7, "new")])
    pypaimon.write(table, [row(8)])
    pypaimon.delete(table, "id", [0])
    check([row(3, "new"), row(5), row(7, "new"), row(8)])
