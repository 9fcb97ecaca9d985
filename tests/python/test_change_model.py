"""Whatever is done to a table, applying its changes gives its rows.

HEADRACE_CHANGE_SEEDS gives the number of seeds for each kind of table, for a longer run.
"""

import os
import random
from collections import Counter

import pyarrow as pa
import pytest

import headrace

SEEDS = range(int(os.environ.get("HEADRACE_CHANGE_SEEDS", "1")))
STEP_COUNT = 16

COLUMNS = pa.schema(
    [
        pa.field("id", pa.int64(), False),
        pa.field("part", pa.int32(), False),
        ("n", pa.int64()),
        ("tags", pa.list_(pa.string())),
    ]
)
WITH_BLOB = COLUMNS.append(pa.field("picture", pa.large_binary()))

VECTORS = {"deletion-vectors.enabled": True}
EVOLVING = {"row-tracking.enabled": True, "data-evolution.enabled": True}
LOOKUP = {"changelog-producer": "lookup"}
PARTIAL = {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True}
SUMS = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}

APPEND_TABLES = {
    "append": {},
    "append-buckets": {"bucket": 2, "bucket-key": "id"},
    "append-vectors": VECTORS,
    "append-row-ids": {"row-tracking.enabled": True},
    "evolving": EVOLVING,
    "evolving-vectors": EVOLVING | VECTORS,
    "evolving-blobs": EVOLVING | VECTORS,
}
KEYED_TABLES = {
    "keyed": {"bucket": 2},
    "dynamic": {"dynamic-bucket.target-row-num": 5},
    "crossing": {},
    "crossing-lookup": LOOKUP,
    "postponed": {"bucket": -2, "postpone.batch-write-fixed-bucket": False},
    "vectors": {"bucket": 1} | VECTORS,
    "sequence": {"bucket": 1, "sequence.field": "n"},
    "sequence-input": {"bucket": 1, "sequence.field": "n", "changelog-producer": "input"},
    "input": {"bucket": 2, "changelog-producer": "input"},
    "lookup": {"bucket": 2} | LOOKUP,
    "lookup-vectors": {"bucket": 2} | LOOKUP | VECTORS,
    "full-compaction": {"bucket": 1, "changelog-producer": "full-compaction"},
    "partial": {"bucket": 1} | PARTIAL,
    "partial-lookup": {"bucket": 1} | PARTIAL | LOOKUP,
    "sums": {"bucket": 1} | SUMS,
    "sums-vectors": {"bucket": 1} | SUMS | VECTORS,
    "first-row": {"bucket": 1, "merge-engine": "first-row"},
    "first-row-lookup": {"bucket": 1, "merge-engine": "first-row"} | LOOKUP,
}
WITHOUT_DELETES = ("sums", "first-row", "sequence")
SORTABLE = ("append", "append-vectors")
# Their readers, or their changelogs, are behind until a compaction.
COMPACTED_LATE = ("postponed", "full-compaction")


class Source:
    """A table to which random things are done."""

    def __init__(self, path, kind, seed):
        self.kind = kind
        self.random = random.Random(f"{kind} {seed}")
        self.columns = WITH_BLOB if "blobs" in kind else COLUMNS
        self.is_keyed = kind in KEYED_TABLES
        self.has_sequence = kind.startswith("sequence")  # An edit cannot make its `n` lower.
        self.path = path
        keys = ["id"] if kind.startswith("crossing") else ["part", "id"]
        headrace.write(
            path,
            self._frame(),
            partition_keys=["part"],
            primary_keys=keys if self.is_keyed else None,
            options=(APPEND_TABLES | KEYED_TABLES)[kind],
            blob_columns=["picture"] if "blobs" in kind else None,
        )
        self.table = headrace.open_table(path)

    def step(self):
        steps = [self._write, self._write, self._overwrite, self._drop_partition, self._compact]
        steps += [self._delete, self._update]
        if not self.has_sequence:
            steps += [self._merge]
        if self.kind in SORTABLE:
            steps += [self._sort]
        if self.is_keyed and not self.kind.startswith(WITHOUT_DELETES):
            steps += [self._delete_keys]
        if self.kind.startswith("evolving"):
            steps += [self._update_by_row_id]
        self.random.choice(steps)()

    def _row(self, id_):
        pick = self.random.choice
        row = {
            "id": id_,
            "part": pick([0, 1]) if self.kind.startswith("crossing") else id_ % 2,
            "n": pick([None, *range(10)]),
            "tags": pick([None, [], ["a"], ["a", None], ["ab"]]),
            "picture": pick([None, b"", self.random.randbytes(3)]),
        }
        return {name: row[name] for name in self.columns.names}

    def _frame(self, repeats=True):
        """An append table also gets some rows twice."""
        ids = self.random.sample(range(24), self.random.randint(1, 9))
        rows = [self._row(id_) for id_ in ids]
        repeated = rows[:2] if repeats and not self.is_keyed else []
        return pa.Table.from_pylist(rows + repeated, self.columns)

    def _write(self):
        headrace.write(self.path, self._frame())

    def _overwrite(self):
        # A key that crosses partitions may be in one that gets no rows.
        options = {"dynamic-partition-overwrite": not self.kind.startswith("crossing")}
        headrace.write(self.path, self._frame(), mode="overwrite", options=options)

    def _drop_partition(self):
        commit = self.table.new_batch_write_builder().new_commit()
        commit.truncate_partitions([{"part": self.random.choice("01")}])

    def _compact(self):
        self.table.compact()

    def _sort(self):
        self.table.compact(order_by=["n"])

    def _condition(self):
        low = self.random.randrange(24)
        return self.random.choice(
            [f"id between {low} and {low + 6}", f"n = {low % 10}", "part = 0"]
        )

    def _delete(self):
        self.table.delete(where=self._condition())

    def _update(self):
        row = self._row(0)
        name = "tags" if self.has_sequence else self.random.choice(self.columns.names[2:])
        self.table.update({name: row[name]}, self._condition())

    def _merge(self):
        self.table.merge(self._frame(repeats=False), on=self.table.primary_keys or ["id"])

    def _delete_keys(self):
        self.table.delete(self._frame().select(["part", "id"]))

    def _update_by_row_id(self):
        ids = self.table.to_arrow(["_ROW_ID"])["_ROW_ID"].to_pylist()
        if ids := self.random.sample(ids, min(len(ids), 3)):
            builder = self.table.new_batch_write_builder()
            values = pa.table({"_ROW_ID": ids, "n": [self.random.randrange(10) for _ in ids]})
            builder.new_commit().commit(builder.new_update().update_by_arrow_with_row_id(values))


def counted(rows):
    return Counter(map(repr, rows))


class ExactCopy:
    """Each retraction must name a row that is there, and each `-U` must have its `+U`."""

    def __init__(self, rows=()):
        self.rows = counted(rows)

    def apply(self, changes):
        previous = None
        for row in changes.to_pylist():
            kind = row.pop("_row_kind")
            assert (kind == "+U") == (previous == "-U")
            self.rows[repr(row)] += 1 if kind[0] == "+" else -1
            assert self.rows[repr(row)] >= 0, f"{kind} {row}"
            previous = kind
        assert previous != "-U"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [*APPEND_TABLES, *KEYED_TABLES])
def test_a_followers_copy_equals_its_source(tmp_path, kind, seed):
    source = Source(tmp_path / "source", kind, seed)
    table = source.table
    exact, filtered = ExactCopy(), ExactCopy()
    if source.is_keyed:
        empty = source.columns.empty_table()
        headrace.write(tmp_path / "copy", empty, primary_keys=["id"], options={"bucket": 1})
        mirror = headrace.open_table(tmp_path / "copy")

    def catch_up():
        for changes in table.changes(consumer_id="exact", compare=True):
            exact.apply(changes.to_arrow())
        for changes in table.changes(consumer_id="filtered", where="n < 5"):
            filtered.apply(changes.to_arrow())
        for changes in table.changes(consumer_id="mirror") if source.is_keyed else ():
            with mirror.transaction() as tx:
                changes.write_to(tx)

    catch_up()
    for step in range(STEP_COUNT):
        source.step()
        if source.random.random() < 0.3:
            table.expire_snapshots(retain_min=1, retain_max=1)
        if step < STEP_COUNT - 1 and source.random.random() < 0.6:
            continue
        if kind in COMPACTED_LATE:
            table.compact()
        catch_up()
        rows = table.to_arrow().to_pylist()
        assert +exact.rows == counted(rows)
        assert +filtered.rows == counted(r for r in rows if r["n"] is not None and r["n"] < 5)
        if source.is_keyed:
            assert counted(mirror.to_arrow().to_pylist()) == counted(rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [*APPEND_TABLES, *KEYED_TABLES])
def test_a_difference_leads_from_one_snapshot_to_another(tmp_path, kind, seed):
    source = Source(tmp_path / "source", kind, seed)
    for _ in range(STEP_COUNT // 2):
        source.step()
    ids = [snapshot.id for snapshot in source.table.snapshot_manager().list_snapshots()]
    states = {0: []} | {id_: source.table.to_arrow(snapshot_id=id_).to_pylist() for id_ in ids}

    for _ in range(6):
        since, until = sorted(source.random.choices(list(states), k=2))
        copy = ExactCopy(states[since])
        copy.apply(source.table.diff(since, until))
        assert +copy.rows == counted(states[until]), (since, until)
