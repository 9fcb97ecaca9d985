"""After a delete, a compaction and an expiry, no file of the table holds the deleted values."""

import pyarrow as pa
import pytest

import headrace

PLAIN_FILES = {"file.compression": "none", "manifest.compression": "null"}
TRACKING = {"row-tracking.enabled": True}
EVOLUTION = TRACKING | {"data-evolution.enabled": True}
VECTORS = {"deletion-vectors.enabled": True}
TABLES = {
    "append": {},
    "vectors": VECTORS,
    "tracking-vectors": TRACKING | VECTORS,
    "evolution": EVOLUTION,
    "evolution-vectors": EVOLUTION | VECTORS,
    "evolution-joined-blobs": EVOLUTION | VECTORS | {"blob-compaction.enabled": True},
    "keyed": {},
    "keyed-vectors": VECTORS,
    "keyed-lookup": VECTORS | {"changelog-producer": "lookup"},
    "keyed-input": {"changelog-producer": "input"},
    "keyed-partial": {"merge-engine": "partial-update"},
}
# The name is the highest of its column, so that statistics have it too.
SECRETS = [b"zz-secret-name", b"secret-note", b"secret-photo", b"secret-new-photo"]


def files_with(path, text):
    return [file for file in path.rglob("*") if file.is_file() and text in file.read_bytes()]


@pytest.mark.parametrize("kind", TABLES)
def test_no_file_holds_a_deleted_value(path, kind):
    has_blobs = kind.startswith(("evolution", "keyed")) and "changelog-producer" not in TABLES[kind]
    for first in (0, 10, 20):
        ids = range(first, first + 10)
        rows = {
            "name": ["zz-secret-name" if id_ == 13 else f"name {id_}" for id_ in ids],
            "note": ["secret-note" if id_ == 13 else f"note {id_}" for id_ in ids],
            "photo": pa.array([b"secret-photo" if id_ == 13 else b"photo %d" % id_ for id_ in ids]),
        }
        headrace.write(
            path,
            rows,
            primary_keys=["name"] if kind.startswith("keyed") else [],
            blob_columns=["photo"] if has_blobs else [],
            options=PLAIN_FILES | TABLES[kind],
        )
    table = headrace.open_table(path)
    table.update({"photo": b"secret-new-photo"}, "note = 'secret-note'")
    others = [
        row for row in table.to_arrow().sort_by("name").to_pylist() if "secret" not in row["name"]
    ]
    assert all(files_with(path, secret) for secret in SECRETS)

    table.delete(where="name = 'zz-secret-name'")
    table.compact()
    table.expire_snapshots(retain_min=1, retain_max=1)
    assert {secret: files_with(path, secret) for secret in SECRETS} == {s: [] for s in SECRETS}
    assert table.to_arrow().sort_by("name").to_pylist() == others
    assert table.verify().problems == []


def create_with_packs(path):
    rows = {"id": [1, 2], "part": [0, 0], "n": [0, 0], "photo": [b"one", b"two"]}
    headrace.write(
        path, rows, primary_keys=["id", "part"], partition_keys="part", blob_columns="photo"
    )
    return headrace.open_table(path)


@pytest.mark.parametrize("retained_count", [1, 100])
def test_an_update_conflicts_with_a_compaction_that_moves_its_blobs(path, retained_count):
    table = create_with_packs(path)
    table.delete(where="id = 2")
    builder = table.new_batch_write_builder()
    messages = builder.new_update().update_by_predicate("id = 1", {"n": 1})
    table.compact()
    table.expire_snapshots(retain_max=retained_count)
    with pytest.raises(headrace.CommitConflictError):
        builder.new_commit().commit(messages)


def test_a_message_whose_pack_has_expired_is_not_committed(path):
    table = create_with_packs(path)
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow({"id": [3, 4], "part": [1, 2], "photo": [b"three", b"four"]})
    first, second = writer.prepare_commit()
    builder.new_commit().commit([first])
    table.delete(where="part = 1")
    table.compact()
    table.expire_snapshots(retain_min=1, retain_max=1)
    with pytest.raises(headrace.CommitConflictError, match=r"managed\.blob, which has expired"):
        builder.new_commit().commit([second])
    assert table.to_arrow()["photo"].to_pylist() == [b"one", b"two"]


def test_a_blob_is_erased_also_once_no_manifest_tells_of_its_delete(path):
    table = create_with_packs(path).copy({"manifest.merge-min-count": 2})
    table.delete(where="id = 2")
    for id_ in range(3, 30):
        with table.transaction() as tx:
            tx.write({"id": [id_], "part": [0]})
    table.expire_snapshots(retain_min=1, retain_max=1)
    table.compact()
    table.expire_snapshots(retain_min=1, retain_max=1)
    [pack] = path.glob("blob/*")
    assert b"one" in pack.read_bytes()
    assert b"two" not in pack.read_bytes()


def test_a_value_in_a_dropped_column_is_erased(path):
    rows = {"n": [None, 1], "note": ["secret-note", "note"]}
    headrace.write(path, rows, options=PLAIN_FILES | EVOLUTION | VECTORS)
    table = headrace.open_table(path).alter([headrace.SchemaChange.drop_column("note")])
    table.delete(where="n is null")
    table.compact()
    table.expire_snapshots(retain_min=1, retain_max=1)
    assert files_with(path, b"secret-note") == []
