"""Expiring snapshots, removing orphans, and external paths."""

import json
import os
import shutil
import threading
import time
import uuid
from datetime import timedelta

import pyarrow.parquet as pq
import pytest

import headrace


def replace(path, count, **settings):
    for number in range(1, count + 1):
        headrace.write(path, {"v": [number]}, mode="overwrite", **settings)
    return headrace.open_table(path)


def snapshot_ids(path):
    return sorted(int(file.name.split("-")[1]) for file in path.glob("snapshot/snapshot-*"))


def check_is_sound_and_tidy(table, **arguments):
    assert table.verify().problems == []
    summary = table.remove_orphan_files(older_than="0 s", writers_stopped=True, **arguments)
    assert summary == headrace.CleanupSummary(0, [], 0)


def age(directory):
    """Makes every file two days old."""
    for file in directory.rglob("*"):
        os.utime(file, (time.time() - 2 * 86_400,) * 2)


def values(path):
    return sorted(headrace.open_table(path).to_arrow()["v"].to_pylist())


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    return [str(root / name) for name in names]


UUID = uuid.UUID(int=0xC0FFEE)
ORPHAN = f"bucket-0/data-{UUID}-0.parquet"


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
    put(path, ORPHAN)
    before = files_in(path)
    with pytest.raises(headrace.CorruptTableError, match="tag-torn"):
        getattr(table, verb)(older_than="0 s")
    assert files_in(path) == before


def test_only_old_files_in_the_tables_own_places_are_orphans(path, tmp_path):
    table = replace(path, 1)
    orphans = put(path, ORPHAN, f"manifest/manifest-{UUID}-0", f"snapshot/.snapshot-2.{UUID}.tmp")
    others = put(path, "notes.txt", f"mine/{ORPHAN}", "schema/README", f"../../elsewhere/{ORPHAN}")
    (path / "bucket-1").symlink_to(tmp_path / "elsewhere/bucket-0")
    age(tmp_path)
    others += put(path, f"bucket-0/data-{UUID}-1.parquet")

    expected = headrace.CleanupSummary(0, orphans, 3)
    assert table.remove_orphan_files(dry_run=True) == table.remove_orphan_files() == expected
    assert [name for name in orphans + others if os.path.exists(name)] == others
    assert table.verify().problems == []


@pytest.mark.parametrize("branch", ["", "branch/branch-b/"])
def test_a_streams_note_stays_and_the_draft_of_one_is_an_orphan(path, branch):
    table = replace(path, 1)
    shutil.copytree(path / "schema", path / "branch/branch-b/schema")
    directory = f"{branch}headrace/commit-user-0123456789abcdef"
    (draft,) = put(path, f"{directory}/.note-{UUID}.{UUID}.tmp")
    (note,) = put(path, f"{directory}/note-{UUID}")
    age(path)

    assert table.remove_orphan_files().paths == [draft]
    assert os.path.exists(note)


def test_only_files_with_paimons_names_are_orphans(path):
    table = replace(path, 1, options={"data-file.prefix": "part-"})
    orphans = put(
        path,
        f"bucket-0/part-{UUID}-7.zst.orc",
        f"bucket-0/data-{UUID}-0.parquet.index",
        f"bucket-0/data-{UUID}-0.vector.lance",
        f"bucket-0/data-{UUID}-0.managed.blob",
        f"bucket-0/changelog-{UUID}-0.avro",
        f"bucket-0/compacted-changelog-{UUID}$0-10.cc-parquet",
        f"bucket-postpone/part--u-{UUID}-s-0-w-{UUID}-0.avro",
        f"index/btree-global-index-{UUID}.index",
        f"manifest/index-manifest-{UUID}",
        f"statistics/stat-{UUID}-0",
    )
    unknown = put(
        path,
        f"{ORPHAN}.bak",
        f"bucket-0/copy of data-{UUID}-0.parquet",
        "blob/mine.managed.blob",
        "bucket-0/data-mine.parquet",
        "index/README",
        f"manifest/manifest-{UUID}-0.future",
        f"manifest/lineage-{UUID}-0",
    )
    age(path)
    summary = table.remove_orphan_files()
    assert summary.paths == sorted(orphans)
    assert summary.kept.keys() == set(unknown) == set(filter(os.path.exists, orphans + unknown))
    assert all("delete it yourself" in reason for reason in summary.kept.values())


@pytest.mark.parametrize("value", ["{}", "file:/a/manifest/{}", "other,{}", '{{"files": ["{}"]}}'])
def test_a_file_that_a_snapshots_property_names_stays(path, value):
    table = replace(path, 2)
    (named,) = put(path, f"manifest/manifest-{UUID}-0")
    snapshot = path / "snapshot/snapshot-1"
    properties = {"properties": {"of.a.later.paimon": value.format(os.path.basename(named))}}
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | properties))
    table.create_tag("first", 1)
    age(path)
    assert table.remove_orphan_files().paths == []
    table.expire_snapshots(retain_max=1)
    assert table.remove_orphan_files().paths == []
    table.delete_tag("first")
    assert named in table.remove_orphan_files().paths


def test_a_young_file_stays_unless_the_writers_have_stopped(path):
    table = replace(path, 1)
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow({"v": [2]})
    messages = writer.prepare_commit()
    summary = table.remove_orphan_files(older_than="0 s")
    ((pending, reason),) = summary.kept.items()
    assert (summary.paths, "writers_stopped" in reason) == ([], True)
    planned = table.remove_orphan_files(older_than="0 s", writers_stopped=True, dry_run=True)
    assert planned.paths == [pending]
    builder.new_commit().commit(messages)
    assert values(path) == [1, 2]


@pytest.mark.parametrize("keys", [[], ["v"]], ids=["append", "keyed"])
def test_maintenance_with_no_age_beside_a_writer_loses_nothing(path, keys):
    headrace.write(path, {"v": [0]}, primary_keys=keys, options={"manifest.merge-min-count": 2})
    table = headrace.open_table(path)
    writer = threading.Thread(
        target=lambda: [headrace.write(path, {"v": [v]}) for v in range(1, 25)]
    )
    writer.start()
    while writer.is_alive():
        table.remove_orphan_files(older_than="0 s")
        table.expire_snapshots(retain_min=1, older_than="0 s")
    assert values(path) == list(range(25))
    assert table.verify().problems == []


def test_a_lasting_changelog_keeps_its_file_and_verify_looks_for_it(path):
    for key in range(2):
        headrace.write(
            path, {"v": [key]}, primary_keys="v", options={"changelog-producer": "input"}
        )
    (first,) = (
        file
        for file in path.glob("bucket-0/changelog-*")
        if pq.read_table(file)["v"][0].as_py() == 0
    )
    headrace.write(path, {"v": [2]})
    (path / "changelog").mkdir()
    (path / "snapshot/snapshot-1").rename(path / "changelog/changelog-1")
    table = headrace.open_table(path)
    table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert table.verify().problems == []
    first.unlink()
    assert table.verify().problems == [f"{first}: it is missing"]


@pytest.mark.parametrize(
    ("settings", "place"),
    [({"partition_keys": ["p"]}, "p=a"), ({"options": {"data-file.path-directory": "d"}}, "d")],
)
def test_tables_that_share_a_bucket_directory_spare_each_other(path, settings, place):
    headrace.write(path, {"p": ["a"], "v": [1]}, **settings)
    headrace.write(path / place, {"v": [2]})
    age(path)
    for cleaned, other in [(path, path / place), (path / place, path)]:
        summary = headrace.open_table(cleaned).remove_orphan_files()
        assert summary.paths == []
        assert [*summary.kept.values()] == [
            f"the table {other} keeps its files in the same directory"
        ]
    assert (values(path), values(path / place)) == ([1], [2])


def test_a_table_elsewhere_in_anothers_directory_is_cleaned_by_itself(path):
    replace(path, 1)
    inner = replace(path / "archive", 1)
    orphans = put(path / "archive", ORPHAN)
    age(path)
    assert headrace.open_table(path).remove_orphan_files() == headrace.CleanupSummary(0, [], 0)
    assert inner.remove_orphan_files().paths == orphans


def external(*roots, strategy="round-robin", **more):
    options = {"": ",".join(root.as_uri() for root in roots), ".strategy": strategy}
    options |= {f".{key.replace('_', '-')}": value for key, value in more.items()}
    return {f"data-file.external-paths{key}": value for key, value in options.items()}


def test_a_manifest_cannot_send_an_expiry_outside_the_table(path, tmp_path, files_in):
    replace(path, 1)
    table = replace(path, 2, options=external(tmp_path / "foreign"))
    table.expire_snapshots(retain_max=1)
    table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert len(files_in(tmp_path / "foreign")) == 2


def test_clean_spares_another_table_on_the_same_external_path(tmp_path):
    for value, name in enumerate("ab"):
        headrace.write(tmp_path / name, {"v": [value]}, options=external(tmp_path / "data"))
    age(tmp_path)
    summary = headrace.open_table(tmp_path / "b").remove_orphan_files()
    assert (summary.paths, [*summary.kept]) == ([], [str(tmp_path / "data")])
    assert "external_paths" in summary.kept[str(tmp_path / "data")]
    assert values(tmp_path / "a") == [0]


@pytest.mark.parametrize("place", ["data", "original/data", "original"])
@pytest.mark.parametrize("maintained", ["copy", "original"])
def test_a_table_and_its_copy_spare_each_other(tmp_path, place, maintained):
    headrace.write(tmp_path / "original", {"v": [1]}, options=external(tmp_path / place))
    (shared,) = (tmp_path / place).glob("bucket-0/*")
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    other = tmp_path / ("copy" if maintained == "original" else "original")
    headrace.write(other, {"v": [2]})
    headrace.write(tmp_path / maintained, {"v": [9]}, mode="overwrite")
    age(tmp_path)

    table = headrace.open_table(tmp_path / maintained)
    assert table.expire_snapshots(retain_max=1).snapshot_count == 1
    assert shared.exists()
    assert table.remove_orphan_files().paths == []
    # A copy reads files in the directory of its original only if the caller allows that.
    allowed = {"headrace.blob-sources": str(tmp_path / "original")}
    for directory, expected in ((other, [1, 2]), (tmp_path / maintained, [9])):
        rows = headrace.open_table(directory).copy(allowed).to_arrow()
        assert sorted(rows["v"].to_pylist()) == expected


def test_a_stored_option_cannot_send_clean_to_another_table(path, tmp_path):
    table, neighbour = replace(path, 1), tmp_path / "neighbour"
    replace(neighbour, 1)
    schema = path / "schema/schema-0"
    schema.write_text(json.dumps(json.loads(schema.read_text()) | {"options": external(neighbour)}))
    age(tmp_path)
    assert [*table.remove_orphan_files().kept] == [str(neighbour)]
    vouched = table.remove_orphan_files(external_paths=neighbour)
    assert [*vouched.kept] == [str(file) for file in neighbour.glob("bucket-0/*")]
    assert values(neighbour) == [1]


def test_an_external_path_in_another_tables_directory_is_refused(path, tmp_path):
    table, options = replace(path, 1), external(tmp_path / "neighbour/data")
    replace(tmp_path / "neighbour", 1)
    changes = [headrace.SchemaChange.set_option(*option) for option in options.items()]
    for attempt in (
        lambda: headrace.write(tmp_path / "new", {"v": [1]}, options=options),
        lambda: table.alter(changes),
        lambda: table.copy(options),
    ):
        with pytest.raises(
            headrace.InvalidArgumentError, match=r"directory of the table .*neighbour"
        ):
            attempt()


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
    age(outside)
    own = {"external_paths": [outside / "a", (outside / "b").as_uri()]}
    (orphan,) = table.remove_orphan_files(**own).paths
    assert forgotten.new_files[0].external_path == f"file://{orphan}"
    assert files_in(outside) == written

    table.copy({"target-file-row-num": 60}).compact()
    assert table.expire_snapshots(retain_max=1, **own).kept == {}
    assert len(files_in(outside)) == 1
    assert table.to_arrow().num_rows == 60
    check_is_sound_and_tidy(table, **own)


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
