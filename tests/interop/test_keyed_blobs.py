"""Blobs and vectors in tables with a primary key."""

from pathlib import Path

import pytest

import headrace

from .checks import assert_same_content
from .schemas import array, define_keyed, map_of, vector

COLUMNS = {
    "b": "BLOB",
    "parts": array("BLOB"),
    "named": map_of("STRING NOT NULL", "BLOB"),
    "point": vector("FLOAT", 2),
}


def version_of(id_, version):
    content = b"%d of %d" % (version, id_)
    return {
        "id": id_,
        "b": content * id_ if id_ % 5 else None,
        "parts": [content, None, b""][: id_ % 4],
        "named": [{"key": "k", "value": content}],
        "point": [id_ / 2, float(version)],
    }


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": "true"}])
def test_both_update_and_compact_them(newest_java, ours, new_table, options):
    table, rows = new_table(ours, define_keyed(COLUMNS, options=options | {"bucket": "2"})), {}
    for version, writer in enumerate([ours, newest_java, ours, ours, newest_java]):
        batch = [version_of(id_, version) for id_ in range(version * 4, version * 4 + 10)]
        writer.write_changes(table, batch)
        rows |= {row["id"]: row for row in batch}
        if version in (2, 4):
            writer.compact(table)
        for reader in (newest_java, ours):
            assert_same_content(reader.read(table), list(rows.values()))


def test_a_file_names_the_packs_that_it_needs(newest_java, ours, new_table):
    batches = [[{"id": 1, "b": b"replaced"}], [{"id": 1, "b": b"one"}], [{"id": 2, "b": b"two"}]]
    table = new_table(ours, define_keyed({"b": "BLOB"}, options={"bucket": "1"}), *batches)
    ours.compact(table)

    (file,) = newest_java.files(table)
    (references,) = file["extra_files"]
    named = newest_java.blob_packs(Path(file["path"]).with_name(references))
    needed = [p for p in table.rglob("*.managed.blob") if b"replaced" not in p.read_bytes()]
    assert sorted(Path(pack.removeprefix("file:")) for pack in named) == sorted(needed)

    handle = headrace.open_table(table)
    handle.expire_snapshots(retain_min=1, retain_max=1)
    handle.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert_same_content(newest_java.read(table), batches[1] + batches[2])
    assert handle.verify().problems == []
