"""Random deletes, updates and merges give the rows of a plain model, in every kind of table."""

import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import headrace
from headrace import WhenMatched, WhenNotMatched, source_col, target_col

TRACKING = {"row-tracking.enabled": True}
EVOLUTION = TRACKING | {"data-evolution.enabled": True}
VECTORS = {"deletion-vectors.enabled": True}
PARTIAL = {"merge-engine": "partial-update"}
SUMS = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
APPEND_TABLES = {
    "append": {},
    "append-orc": {"file.format": "orc"},
    "buckets": {"bucket": 3, "bucket-key": "n"},
    "vectors": VECTORS,
    "vectors-avro": VECTORS | {"file.format": "avro", "deletion-vectors.bitmap64": True},
    "vectors-buckets": VECTORS | {"bucket": 3, "bucket-key": "n"},
    "tracking": TRACKING,
    "tracking-vectors": TRACKING | VECTORS,
    "evolution": EVOLUTION,
    "evolution-vectors": EVOLUTION | VECTORS,
}
KEYED_TABLES = {
    "keyed": {"bucket": 2},
    "dynamic": {"dynamic-bucket.target-row-num": 20},
    "postponed": {"bucket": -2},
    "keyed-vectors": VECTORS,
    "input": {"changelog-producer": "input"},
    "ignore-delete": {"ignore-delete": True},
    "crossing": {},
    "partial": PARTIAL,
    "partial-removing": PARTIAL | {"partial-update.remove-record-on-delete": True},
    "partial-vectors": PARTIAL | VECTORS,
    "sums": SUMS | {"write-only": True},
    "sums-lookup": SUMS | {"changelog-producer": "lookup"},
    "sums-full": SUMS | {"changelog-producer": "full-compaction"},
    "first-row": {"merge-engine": "first-row"},
}
SCHEMA = pa.schema({"id": pa.int64(), "part": pa.int32(), "n": pa.int64(), "text": pa.string()})


class Model:
    """A table, and the rows that it should have by `id`."""

    def __init__(self, path, kind, seed):
        self.random = random.Random(f"{kind} {seed}")
        self.options = (APPEND_TABLES | KEYED_TABLES)[kind]
        self.can_move = kind == "crossing" or not (kind in KEYED_TABLES or "evolution" in kind)
        self.path, self.rows, self.row_ids, self.next_id = path, {}, {}, 0
        key = [] if kind in APPEND_TABLES else ["id"] if kind == "crossing" else ["id", "part"]
        options = self.options | {"target-file-row-num": 15}
        self.append(partition_keys=["part"], primary_keys=key, options=options)
        self.table = headrace.open_table(path)

    def new_row(self):
        id_, self.next_id = self.next_id, self.next_id + 1
        text = self.random.choice([None, f"text {id_}"])
        return {"id": id_, "part": id_ % 2, "n": self.random.randrange(100), "text": text}

    def append(self, **settings):
        rows = [self.new_row() for _ in range(self.random.randrange(1, 60))]
        headrace.write(self.path, pa.Table.from_pylist(rows, SCHEMA), **settings)
        self.rows |= {row["id"]: row for row in rows}

    def condition(self):
        """Returns SQL, and the rows that pass it."""
        low, n = self.random.randrange(self.next_id), self.random.randrange(100)
        text, passes = self.random.choice(
            [
                (f"id = {low}", lambda row: row["id"] == low),
                (f"id between {low} and {low + 20}", lambda row: low <= row["id"] <= low + 20),
                (f"n < {n} and text is null", lambda row: row["n"] < n and row["text"] is None),
                (f"part = 1 and id > {low}", lambda row: row["part"] == 1 and row["id"] > low),
                ("n < id and part = 0", lambda row: row["n"] < row["id"] and row["part"] == 0),
                ("part = 1", lambda row: row["part"] == 1),
            ]
        )
        return text, [row for row in self.rows.values() if passes(row)]

    def delete(self):
        where, rows = self.condition()
        assert self.table.delete(where=where, dry_run=True).deleted_count == len(rows)
        assert self.table.delete(where=where).deleted_count == len(rows)
        for row in rows:
            del self.rows[row["id"]]

    def update(self):
        where, rows = self.condition()
        choices = [
            ({"text": None}, lambda row: {"text": None}),
            ({"n": pc.field("n") + 1, "text": "x"}, lambda row: {"n": row["n"] + 1, "text": "x"}),
            ({"n": target_col("part")}, lambda row: {"n": row["part"]}),
        ]
        if self.can_move:
            choices.append(({"part": 1}, lambda row: {"part": 1}))
        values, change = self.random.choice(choices)
        assert self.table.update(values, where).updated_count == len(rows)
        for row in rows:
            row.update(change(row))

    def merge(self):
        old = self.random.sample(sorted(self.rows), min(len(self.rows), 12))
        source = [self.new_row() | {"id": id_, "part": self.rows[id_]["part"]} for id_ in old]
        source += [self.new_row() for _ in range(self.random.randrange(6))]
        self.random.shuffle(source)
        summary = self.table.merge(
            pa.Table.from_pylist(source, SCHEMA),
            on="id",
            when_matched=[
                WhenMatched.delete("s.n < 20"),
                WhenMatched.update({"text": source_col("text")}, "s.n < t.n"),
                WhenMatched.update(),
            ],
            when_not_matched=[WhenNotMatched("*", "s.n >= 10")],
        )
        count_before = len(self.rows)
        for row in source:
            held = self.rows.get(row["id"])
            if row["n"] < (10 if held is None else 20):
                self.rows.pop(row["id"], None)
            elif held is not None and row["n"] < held["n"]:
                held["text"] = row["text"]
            else:
                self.rows[row["id"]] = row
        assert summary.deleted_count + summary.updated_count == len(old)
        assert summary.inserted_count - summary.deleted_count == len(self.rows) - count_before

    def compact(self):
        self.table.compact()

    def check(self):
        assert self.table.to_arrow().sort_by("id").to_pylist() == [
            self.rows[id_] for id_ in sorted(self.rows)
        ]
        if "row-tracking.enabled" in self.options:
            found = self.table.to_arrow(["id", "_ROW_ID"]).to_pydict()
            for id_, row_id in zip(found["id"], found["_ROW_ID"], strict=True):
                assert self.row_ids.setdefault(id_, row_id) == row_id
            assert len(set(self.row_ids.values())) == len(self.row_ids)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", APPEND_TABLES | KEYED_TABLES)
def test_edits_match_the_model_and_keep_row_ids(path, kind, seed):
    model = Model(path, kind, seed)
    steps = [model.append, model.delete, model.update, model.merge] * 3 + [model.compact] * 2
    model.random.shuffle(steps)
    model.check()
    for step in steps:
        step()
        model.check()
    assert model.table.verify().problems == []


@pytest.mark.parametrize("kind", ["append", "vectors", "evolution-vectors", "keyed", "partial"])
def test_many_batches_under_a_small_budget(path, kind):
    count = 150_000
    ids = pa.array(range(count))
    options = (APPEND_TABLES | KEYED_TABLES)[kind] | {"write-buffer-size": "2 mb"}
    key = ["id"] if kind in KEYED_TABLES else []
    headrace.write(path, {"id": ids, "n": ids, "m": ids}, primary_keys=key, options=options)
    table = headrace.open_table(path)
    changed = random.Random(1).sample(range(count + 5000), 80_000)
    table.merge({"id": changed, "n": [-id_ for id_ in changed]}, on="id")
    table.delete(where="n between 100 and 70000")

    is_changed = set(changed)
    expected = [
        {"id": id_, "n": -id_ if id_ in is_changed else id_, "m": id_ if id_ < count else None}
        for id_ in range(count + 5000)
        if id_ in is_changed or (id_ < count and not 100 <= id_ <= 70_000)
    ]
    assert table.to_arrow().sort_by("id").to_pylist() == expected
