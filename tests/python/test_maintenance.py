"""Expiring snapshots, removing orphans, verifying, and external paths."""

import json
import os
import shutil
import time
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace


def replace(path, count, **settings):
    for number in range(1, count + 1):
        headrace.write(path, {"v": [number]}, mode="overwrite", **settings)
    return headrace.open_table(path)


def snapshot_ids(path):
    return sorted(int(file.name.split("-")[1]) for file in path.glob("snapshot/snapshot-*"))


def check_is_sound_and_tidy(table):
    assert table.verify().problems == []
    assert table.remove_orphan_files(older_than="0 s").paths == []


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ({}, 1),
        ({"older_than": "0 s"}, 3),
        ({"older_than": timedelta(0), "retain_min": 1}, 12),
        ({"retain_max": 4}, 9),
    ],
)
def test_expiry_keeps_what_it_is_told_to(path, files_in, arguments, first):
    table = replace(path, 12)
    before = files_in(path)
    planned = table.expire_snapshots(**arguments, dry_run=True)
    assert files_in(path) == before
    assert table.expire_snapshots(**arguments) == planned
    assert planned.snapshot_count == first - 1
    assert snapshot_ids(path) == list(range(first, 13))
    assert (path / "snapshot/EARLIEST").read_text() == str(first)
    assert len(list(path.glob("bucket-0/*"))) == 13 - first
    check_is_sound_and_tidy(table)


def test_expiry_spares_tags_branches_and_consumers(path):
    table = replace(path, 6)
    table.create_tag("two", 2)
    shutil.copytree(path / "schema", path / "branch/branch-b/schema")
    (path / "branch/branch-b/snapshot").mkdir()
    shutil.copy(path / "snapshot/snapshot-3", path / "branch/branch-b/snapshot")
    (path / "consumer").mkdir()
    (path / "consumer/consumer-c").write_text(json.dumps({"nextSnapshot": 5}))

    table.expire_snapshots(retain_max=1)
    assert snapshot_ids(path) == [5, 6]
    kept = sorted(pq.read_table(file)["v"][0].as_py() for file in path.glob("bucket-0/*"))
    assert kept == [2, 3, 5, 6]
    check_is_sound_and_tidy(table)


def test_indexes_and_changelogs_expire_with_their_snapshots(path):
    for key in range(8):
        headrace.write(
            path, {"k": [key]}, primary_keys="k", options={"changelog-producer": "input"}
        )
    table = headrace.open_table(path)
    table.create_tag("first", 1)
    table.compact()
    table.expire_snapshots(retain_max=1)
    assert len(list(path.glob("index/*"))) == 2
    assert table.to_arrow().num_rows == 8
    check_is_sound_and_tidy(table)


@pytest.mark.parametrize("verb", ["expire_snapshots", "remove_orphan_files"])
def test_nothing_is_deleted_if_what_is_needed_cannot_be_read(path, files_in, verb):
    table = replace(path, 12)
    (path / "tag").mkdir()
    (path / "tag/tag-torn").write_text("{")
    (path / "bucket-0/orphan").touch()
    before = files_in(path)
    with pytest.raises(headrace.CorruptTableError, match="tag-torn"):
        getattr(table, verb)(older_than="0 s")
    assert files_in(path) == before


def test_only_old_files_in_the_tables_own_places_are_orphans(path, tmp_path):
    table = replace(path, 1)
    orphans = ["bucket-0/data-x.parquet", "manifest/manifest-x", "snapshot/.snapshot-2.x.tmp"]
    others = ["notes.txt", "mine/bucket-0/data", "schema/README", "../../elsewhere/precious"]
    for name in orphans + others:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text("x")
    (path / "bucket-1").symlink_to(tmp_path / "elsewhere")
    for file in tmp_path.rglob("*"):
        os.utime(file, (0, time.time() - 25 * 3600))
    (path / "bucket-0/young").touch()

    expected = headrace.CleanupSummary(0, [str(path / name) for name in orphans], 3)
    assert table.remove_orphan_files(dry_run=True) == table.remove_orphan_files() == expected
    assert [name for name in orphans + others if (path / name).exists()] == others
    assert table.verify().problems == []


def external(*roots, strategy="round-robin", **more):
    options = {"": ",".join(root.as_uri() for root in roots), ".strategy": strategy}
    options |= {f".{key.replace('_', '-')}": value for key, value in more.items()}
    return {f"data-file.external-paths{key}": value for key, value in options.items()}


def test_a_manifest_cannot_send_an_expiry_outside_the_table(path, tmp_path, files_in):
    replace(path, 1)
    table = replace(path, 2, options=external(tmp_path / "foreign"))
    table.expire_snapshots(retain_max=1)
    table.remove_orphan_files(older_than="0 s")
    assert len(files_in(tmp_path / "foreign")) == 2


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"strategy": "specific-fs", "specific_fs": "FILE"},
        {"strategy": "weight-robin", "weights": "1, 2"},
        {"strategy": "entropy-inject"},
    ],
)
def test_abort_read_and_cleanup_follow_external_paths(path, tmp_path, files_in, settings):
    outside = tmp_path / "outside"
    options = external(outside / "a", outside / "b", **settings) | {"target-file-row-num": 1}
    rows = {"p": ["x"] * 60, "v": range(60)}
    headrace.write(path, rows, partition_keys=["p"], options=options)
    table = headrace.open_table(path)
    written = files_in(outside)
    assert {name.split("/bucket-0/")[0] for name in written} == {"a/p=x", "b/p=x"}
    assert table.to_arrow()["v"].to_pylist() == list(range(60))

    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow({"p": ["x", "y"], "v": [0, 0]})
    aborted, forgotten = writer.prepare_commit()
    builder.new_commit().abort([aborted])
    (orphan,) = table.remove_orphan_files(older_than="0 s").paths
    assert forgotten.new_files[0].external_path == f"file://{orphan}"
    assert files_in(outside) == written

    table.copy({"target-file-row-num": 60}).compact()
    table.expire_snapshots(retain_max=1)
    assert len(files_in(outside)) == 1
    assert table.to_arrow().num_rows == 60
    check_is_sound_and_tidy(table)


def test_verify_names_each_damaged_file(path):
    for _ in range(4):
        rows = {"v": [1, 2], "b": [b"needle", None]}
        headrace.write(path, rows, blob_columns=["b"], options={"file.compression": "none"})
    table = headrace.open_table(path)
    assert table.verify() == headrace.VerifyReport(20, [])

    missing, grown, shorter, _ = sorted(path.glob("bucket-0/*.parquet"))
    missing.unlink()
    grown.write_bytes(grown.read_bytes() + b"x")
    size = shorter.stat().st_size
    pq.write_table(pa.table({"v": [1]}), shorter, store_schema=False, write_statistics=False)
    content = shorter.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    shorter.write_bytes(content[:footer] + bytes(size - len(content)) + content[footer:])
    flipped = next(path.glob("bucket-0/*.blob"))
    flipped.write_bytes(flipped.read_bytes().replace(b"needle", b"noodle"))

    problems = dict(problem.split(": ", 1) for problem in table.verify().problems)
    assert "checksum" in problems.pop(str(flipped))
    assert problems == {
        str(missing): "it is missing",
        str(grown): f"it has {size + 1} bytes instead of {size}",
        str(shorter): "it has 1 rows instead of 2",
    }


def test_the_tables_that_java_wrote_verify(corpus):
    for directory in (corpus / "tables").iterdir():
        assert headrace.open_table(directory).verify().problems == [], directory.name


@pytest.mark.parametrize(
    "options",
    [{"s3.secret-key": "hunter2"}, {"data-file.external-paths": "s3://key:hunter2@bucket/a"}],
)
def test_a_secret_is_never_stored_or_repeated(path, files_in, options):
    table = replace(path.with_name("other"), 1)
    ((key, value),) = options.items()
    for attempt in (
        lambda: headrace.write(path, {"v": [1]}, options=options),
        lambda: table.alter([headrace.SchemaChange.set_option(key, value)]),
        lambda: table.copy(options),
    ):
        with pytest.raises(headrace.InvalidArgumentError, match="storage options") as caught:
            attempt()
        assert "hunter2" not in str(caught.value)
