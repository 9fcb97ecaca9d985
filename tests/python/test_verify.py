"""What `verify` finds, and what it takes for sound."""

import json
import shutil
import struct
import threading
import uuid

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace

LEGIBLE = {"manifest.compression": "null", "file.compression": "none"}
# Files with values of one width then have one size, and no checksum.
SAME_SIZES = {"file.format": "avro", "file.compression": "null"}


def edit_avro(file, edit):
    """Returns the new size."""
    with file.open("rb") as source:
        reader = fastavro.reader(source)
        schema, records = reader.writer_schema, list(reader)
    edit(records)
    with file.open("wb") as sink:
        fastavro.writer(sink, schema, records)
    return file.stat().st_size


def edit_commit(path, entries=None, manifest=None, key="deltaManifestList"):
    """Edits what the latest commit added, and keeps the recorded sizes right."""

    def edit_list(manifests):
        (only,) = manifests
        if entries:
            only["_FILE_SIZE"] = edit_avro(path / "manifest" / only["_FILE_NAME"], entries)
        if manifest:
            manifest(only)

    file = path / f"snapshot/snapshot-{(path / 'snapshot/LATEST').read_text()}"
    snapshot = json.loads(file.read_text())
    snapshot[f"{key}Size"] = edit_avro(path / "manifest" / snapshot[key], edit_list)
    file.write_text(json.dumps(snapshot))


def swap(first, second):
    first_bytes, second_bytes = first.read_bytes(), second.read_bytes()
    first.write_bytes(second_bytes)
    second.write_bytes(first_bytes)


def row_of(number):
    """A binary row of one BIGINT."""
    return struct.pack(">i", 1) + struct.pack("<qq", 0, number)


def problems(path):
    return headrace.open_table(path).verify().problems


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


@pytest.mark.parametrize("tagged", [False, True])
def test_a_sum_that_overflows_is_found(path, tagged):
    options = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
    for n in (2**31 - 1, 1):
        frame = pa.table({"id": [1], "n": pa.array([n], pa.int32())})
        headrace.write(path, frame, primary_keys=["id"], options=options)
    if tagged:
        headrace.open_table(path).create_tag("t")
        headrace.write(path, frame, mode="overwrite")
    (problem,) = problems(path)
    assert problem.startswith("tag t: " * tagged + f"{path}/bucket-0: ")
    assert "2147483647 + 1 is no value of INT" in problem


def test_a_hash_index_that_lacks_keys_is_found(path):
    headrace.write(path, {"id": [1, 2], "v": [0, 0]}, primary_keys=["id"])
    (index,), (data,) = path.glob("index/*"), path.glob("bucket-0/*")
    index.write_bytes(index.read_bytes()[:4] + bytes(4))
    assert problems(path) == [f"{data}: the hash index lacks the key of row 1"]


def test_a_hash_index_with_keys_in_the_wrong_bucket_is_found(path):
    options = {"dynamic-bucket.target-row-num": 1}
    headrace.write(path, {"id": [1, 2], "v": [0, 0]}, primary_keys=["id"], options=options)
    swap(*path.glob("index/*"))
    assert problems(path) == [
        f"{file}: the hash index has the key of row 0 in bucket {1 - bucket}"
        for bucket, file in enumerate(sorted(path.glob("bucket-*/*")))
    ]


def test_rows_in_the_wrong_partition_are_found(path):
    headrace.write(path, {"p": [1, 2], "v": [0, 0]}, partition_keys=["p"], options=SAME_SIZES)
    files = sorted(path.glob("p=*/bucket-0/*"))
    swap(*files)
    assert problems(path) == [f"{file}: row 0 belongs in another partition" for file in files]


@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "keyed"])
def test_rows_in_the_wrong_bucket_are_found(path, keys):
    options = SAME_SIZES | {"bucket": 2, "bucket-key": "id", "bucket-function.type": "mod"}
    headrace.write(path, {"id": [2, 3], "v": [0, 0]}, primary_keys=keys, options=options)
    even, odd = sorted(path.glob("bucket-*/*"))
    swap(even, odd)
    assert problems(path) == [
        f"{even}: row 0 belongs in bucket 1",
        f"{odd}: row 0 belongs in bucket 0",
    ]


@pytest.mark.parametrize("key", [b"key-1", b"key-0"], ids=["repeated", "descending"])
def test_keys_out_of_order_are_found(path, key):
    options = SAME_SIZES | {"bucket": 1}
    frame = {"id": ["key-1", "key-2", "key-3"], "v": [0] * 3}
    headrace.write(path, frame, primary_keys=["id"], options=options)
    (file,) = path.glob("bucket-0/*")
    file.write_bytes(file.read_bytes().replace(b"key-2", key))
    assert problems(path) == [f"{file}: the key of row 1 is not above the one before"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"_MAX_KEY": row_of(1)}, "it has keys outside the range that its manifest gives"),
        ({"_MIN_KEY": row_of(2)}, "it has keys outside the range that its manifest gives"),
        ({"_MAX_SEQUENCE_NUMBER": 0}, "row 0 has a higher sequence number than its manifest gives"),
        ({"_DELETE_ROW_COUNT": 0}, "row 0 is a delete, but its manifest counts none"),
    ],
)
def test_an_entry_that_misleads_a_merge_is_found(path, change, message):
    headrace.write(path, {"id": [1, 2], "v": [0, 0]}, primary_keys=["id"], options=LEGIBLE)
    headrace.open_table(path).delete({"id": [1, 2]})
    edit_commit(path, lambda entries: entries[0]["_FILE"].update(change))
    assert [problem.split(": ", 1)[1] for problem in problems(path)] == [message]


def test_a_delete_that_no_vector_masks_is_found(path):
    options = LEGIBLE | {"deletion-vectors.enabled": True, "sequence.field": "v", "bucket": 1}
    headrace.write(path, {"id": [1], "v": [0]}, primary_keys=["id"], options=options)
    headrace.open_table(path).delete({"id": [1], "v": [1]})
    assert problems(path) == []

    file = path / f"snapshot/snapshot-{(path / 'snapshot/LATEST').read_text()}"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"indexManifest": None}))
    (problem,) = problems(path)
    assert "a delete that its manifest does not count, nor its vector mask" in problem


@pytest.mark.parametrize(
    "change",
    [
        {"_MIN_VALUES": row_of(2)},
        {"_MAX_VALUES": row_of(1)},
        {"_NULL_COUNTS": [0]},
        {"_NULL_COUNTS": [3]},
    ],
)
def test_statistics_that_hide_rows_from_a_filter_are_found(path, change):
    headrace.write(path, {"v": [1, 2, None]}, options=LEGIBLE)
    edit_commit(path, lambda entries: entries[0]["_FILE"]["_VALUE_STATS"].update(change))
    (problem,) = problems(path)
    assert "column 'v' has values that the statistics in its manifest rule out" in problem


def test_statistics_in_a_footer_that_hide_rows_are_found(path):
    headrace.write(path, {"v": [1, 0x0102030405]}, options=LEGIBLE)
    (file,) = path.glob("bucket-0/*")
    content = file.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    bent = content[footer:].replace(struct.pack("<q", 0x0102030405), struct.pack("<q", 2))
    file.write_bytes(content[:footer] + bent)
    (problem,) = problems(path)
    assert "column 'v' has values that the statistics in its footer rule out" in problem


def test_statistics_that_hide_a_manifest_are_found(path):
    headrace.write(path, {"p": [1, 2], "v": [0, 0]}, partition_keys=["p"], options=LEGIBLE)
    edit_commit(path, manifest=lambda meta: meta["_PARTITION_STATS"].update(_MAX_VALUES=row_of(1)))
    (problem,) = problems(path)
    assert "the statistics in its list rule out its entry of data-" in problem


def test_a_file_that_is_added_twice_is_found(path):
    headrace.write(path, {"v": [1]}, options=LEGIBLE)
    edit_commit(path, lambda entries: entries.extend(entries))
    (file,) = path.glob("bucket-0/*")
    assert problems(path) == [f"{file}: the manifests add it twice"]


def test_files_of_one_level_that_overlap_are_found(path):
    settings = {"primary_keys": ["id"], "options": LEGIBLE | {"bucket": 1}}
    for _ in range(2):
        headrace.write(path, {"id": [1], "v": [0]}, **settings)
        edit_commit(
            path,
            lambda entries: entries[0]["_FILE"].update(_LEVEL=3),
            lambda meta: meta.update(_MAX_LEVEL=3),
        )
    assert problems(path) == [f"{path}/bucket-0: the key ranges of its files of level 3 overlap"]


@pytest.fixture
def with_vectors(corpus, path):
    """A table that Java wrote with deletion vectors."""
    return shutil.copytree(corpus / "tables/parquet_pk_dv_index_not_in_data_no_external", path)


def test_a_damaged_deletion_vector_is_found(with_vectors):
    index = min(with_vectors.glob("index/*"))
    content = index.read_bytes()
    index.write_bytes(content[:-5] + bytes([content[-5] ^ 1]) + content[-4:])
    assert problems(with_vectors) == [
        f"{index}: a deletion vector is cut off, or its checksum is wrong"
    ]


def test_deletion_vectors_that_are_lost_are_found(with_vectors):
    file = with_vectors / "snapshot/snapshot-4"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"indexManifest": None}))
    (problem,) = problems(with_vectors)
    assert problem.endswith("so some keys show twice")


def test_changelogs_that_flink_has_joined_are_sound_and_needed(path):
    options = LEGIBLE | {"bucket": 2, "bucket-function.type": "mod", "changelog-producer": "input"}
    headrace.write(path, {"id": [0, 1], "v": [0, 0]}, primary_keys=["id"], options=options)
    parts = sorted(path.glob("bucket-*/changelog-*"))
    first, second = (part.stat().st_size for part in parts)
    stem = f"compacted-changelog-{uuid.UUID(int=1)}$0-{first}"
    joined = path / f"bucket-0/{stem}.cc-parquet"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    for part in parts:
        part.unlink()

    def rename(entries):
        for entry in entries:
            place = f"-{first}-{second}" if entry["_BUCKET"] else ""
            entry["_FILE"]["_FILE_NAME"] = f"{stem}{place}.cc-parquet"

    edit_commit(path, rename, key="changelogManifestList")
    table = headrace.open_table(path)
    assert table.verify().problems == []
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    joined.write_bytes(joined.read_bytes()[:-1])
    size = first + second
    assert table.verify().problems == [
        f"{joined}: it has {size - 1} bytes instead of at least {size}"
    ]
    headrace.write(path, {"id": [2], "v": [0]})
    assert str(joined) in table.expire_snapshots(retain_max=1).paths


def test_a_merge_that_is_not_supported_is_no_damage(path):
    options = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}
    headrace.write(path, {"id": [1], "v": [1]}, primary_keys=["id"], options=options)
    schema = path / "schema/schema-0"
    schema.write_text(schema.read_text().replace('"sum"', '"median"'))
    report = headrace.open_table(path).verify()
    assert report.problems == []
    (skipped,) = report.skipped
    assert "'median' is not supported" in skipped


def test_a_sound_table_is_sound_beside_an_expiry(path):
    for id_ in range(20):
        headrace.write(path, {"id": [id_]}, mode="overwrite")
    table, found = headrace.open_table(path), []
    expiry = threading.Thread(
        target=lambda: [table.expire_snapshots(retain_max=n) for n in range(19, 0, -1)]
    )
    expiry.start()
    while expiry.is_alive():
        found += table.verify().problems
    assert found == []


NESTED = {
    "column": {"value": ["a", "b"]},
    "field": {"c": [{"other": 1, "value": "a"}] * 2},
    "field in a list": {"c": [[{"other": 1, "value": "a"}]] * 2},
}


@pytest.mark.parametrize("place", NESTED)
@pytest.mark.parametrize("format_", ["parquet", "orc", "avro"])
def test_a_column_that_a_file_lacks_is_damage_and_not_nulls(path, format_, place):
    options = {"file.format": format_, "file.compression": "null" if format_ == "avro" else "none"}
    headrace.write(path, {"id": [1, 2]} | NESTED[place], options=options)
    (file,) = path.glob("bucket-0/*")
    file.write_bytes(file.read_bytes().replace(b"value", b"walue"))
    with pytest.raises(headrace.CorruptTableError, match="lacks") as caught:
        headrace.open_table(path).to_arrow()
    assert str(file) in str(caught.value)
    assert "'value'" in str(caught.value)
    assert problems(path) == [str(caught.value)]


@pytest.mark.parametrize("format_", ["lance", "vortex"])
def test_a_column_that_a_plugins_file_lacks_is_damage(path, format_):
    pytest.importorskip(format_)
    headrace.write(path, {"id": [1], "walue": ["a"]}, options={"file.format": format_})
    schema = path / "schema/schema-0"
    schema.write_text(schema.read_text().replace("walue", "value"))
    with pytest.raises(headrace.CorruptTableError, match="column 'value': the file lacks it"):
        headrace.open_table(path).to_arrow()


@pytest.mark.parametrize("format_", ["parquet", "orc"])
def test_a_slot_that_a_shredded_map_lacks_is_damage(path, format_):
    options = LEGIBLE | {"file.format": format_, "fields.m.map.storage-layout": "shared-shredding"}
    column = pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64()))
    headrace.write(path, pa.table({"m": column}), options=options)
    (file,) = path.glob("bucket-0/*")
    file.write_bytes(file.read_bytes().replace(b"__col_0", b"__cul_0"))
    with pytest.raises(headrace.CorruptTableError, match="lacks its field '__col_0'"):
        headrace.open_table(path).to_arrow()


@pytest.mark.parametrize(
    "change", [{"_FILE_NAME": "000000_0.parquet"}, {"_WRITE_COLS": ["id"]}], ids=["hive", "partial"]
)
def test_a_file_may_lack_columns_that_its_writer_never_had(path, change):
    options = LEGIBLE | {"metadata.stats-mode": "none"}
    headrace.write(path, {"p": ["a"], "id": [1], "v": [2]}, partition_keys=["p"], options=options)
    (old,) = path.glob("p=a/bucket-0/*")
    old.unlink()
    new = old.with_name(change.get("_FILE_NAME", old.name))
    pq.write_table(pa.table({"id": [1]}), new)
    edit_commit(
        path, lambda entries: entries[0]["_FILE"].update(change, _FILE_SIZE=new.stat().st_size)
    )
    assert headrace.open_table(path).to_arrow().to_pylist() == [{"p": "a", "id": 1, "v": None}]
    assert problems(path) == []
