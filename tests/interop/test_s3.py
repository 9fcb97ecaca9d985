"""Tables on a real S3 server."""

import json
import subprocess
import sys
import traceback
import uuid

import pyarrow as pa
import pytest

import headrace
from headrace import BlobDescriptor

from .checks import assert_same_rows
from .peers.minio import ACCESS_KEY, REGION, SECRET_KEY
from .rows import numbered

ROWS = numbered("v", "abcabc")
EVOLVING = {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}
ODD_TEXTS = ["a/b", "x=1", "50%", "%2F", "a b", "a+b", "é☃", "a?b#c", "a&b;c", "..", "<'\">", None]


def frame(rows):
    return pa.Table.from_pylist(rows)


def blobs(values):
    return pa.table({"id": range(len(values)), "b": pa.array(values, pa.large_binary())})


def create_blob_table(bucket, options=None):
    catalog = headrace.CatalogFactory.create({"warehouse": f"{bucket.uri}/lake"} | bucket.options)
    catalog.create_database("interop", True)
    schema = headrace.Schema.from_pyarrow_schema(
        blobs([b""]).schema, options=EVOLVING | (options or {})
    )
    catalog.create_table("interop.table", schema)


def flags(options):
    return [f"--storage-option={key}={value}" for key, value in options.items()]


@pytest.fixture
def assert_holds(bucket, pypaimon):
    def check(rows):
        assert_same_rows(bucket.open().to_arrow().to_pylist(), rows)
        assert_same_rows(pypaimon.read(bucket.table, storage=bucket.options), rows)
        assert bucket.open().verify().problems == []

    return check


@pytest.mark.parametrize("prefix", ["", "/lake", "/a lake/é=1+1"])
def test_a_catalog(bucket, prefix):
    catalog = headrace.CatalogFactory.create({"warehouse": bucket.uri + prefix} | bucket.options)
    schema = headrace.Schema.from_pyarrow_schema(frame(ROWS).schema)
    catalog.create_database("shop", False)
    assert catalog.list_databases() == ["shop"]
    for name in ("shop.orders", "shop.orders2"):
        catalog.create_table(name, schema)
        with catalog.get_table(name).transaction() as transaction:
            transaction.write(frame(ROWS))
    with pytest.raises(headrace.TableAlreadyExistException):
        catalog.create_table("shop.orders", schema)
    with pytest.raises(headrace.UnsupportedError):
        catalog.rename_table("shop.orders", "shop.sales")

    catalog.drop_table("shop.orders")
    assert catalog.list_tables("shop") == ["orders2"]
    assert catalog.get_table("shop.orders2").to_arrow().to_pylist() == ROWS
    catalog.drop_database("shop", cascade=True)
    assert catalog.list_databases() == bucket.objects() == []


@pytest.mark.parametrize("format_", ["parquet", "orc", "avro"])
def test_appends_and_an_overwrite(bucket, assert_holds, format_):
    bucket.write(frame(ROWS[:3]), partition_keys=["v"], options={"file.format": format_})
    bucket.write(frame(ROWS[3:]))
    assert_holds(ROWS)
    new = numbered("v", "a", start=10)
    bucket.write(frame(new), mode="overwrite")
    assert_holds([row for row in ROWS if row["v"] != "a"] + new)


@pytest.mark.parametrize("format_", ["lance", "vortex"])
def test_the_formats_of_other_packages(bucket, format_):
    bucket.write(frame(ROWS), options={"file.format": format_})
    assert bucket.open().to_arrow().to_pylist() == ROWS
    assert bucket.open().verify().problems == []
    assert len(bucket.objects(f".{format_}")) == 1


@pytest.mark.parametrize("buckets", ["2", "-1"], ids=["fixed", "dynamic"])
def test_a_keyed_table(bucket, assert_holds, buckets):
    bucket.write(frame(ROWS), primary_keys=["id"], options={"bucket": buckets})
    bucket.write(frame(numbered("v", "xyz", start=4)))
    assert_holds(numbered("v", "abcaxyz"))
    bucket.open().compact()
    assert_holds(numbered("v", "abcaxyz"))


def test_partition_values_with_odd_characters(bucket, assert_holds):
    rows = numbered("v", ODD_TEXTS)
    bucket.write(frame(rows), partition_keys=["v"])
    assert bucket.objects("/v=a%2Fb/bucket-0/")
    assert bucket.open().remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert_holds(rows)

    bucket.open().new_batch_write_builder().new_commit().truncate_table()
    bucket.open().expire_snapshots(retain_max=1)
    assert bucket.objects("/data-") == []


def test_the_other_spellings(bucket):
    options = {
        "fs.s3.endpoint": bucket.options["s3.endpoint"],
        "fs.s3.region": REGION,
        "fs.s3.accessKeyId": ACCESS_KEY,
        "fs.s3.accessKeySecret": SECRET_KEY,
    }
    headrace.write(bucket.table.replace("s3:", "s3a:"), frame(ROWS), storage_options=options)
    assert bucket.open().to_arrow().to_pylist() == ROWS


def test_blob_files(bucket, assert_holds):
    values = [b"x", None, b"", bytes(range(256)) * 999]
    create_blob_table(bucket)
    bucket.write(blobs(values))
    assert_holds(numbered("b", values))

    lazy = bucket.open().copy({"blob-as-descriptor": "true"})
    descriptor = lazy.to_arrow()["b"][3].as_py()
    assert BlobDescriptor.deserialize(descriptor).uri in bucket.objects(".blob")
    assert headrace.Blob.from_bytes(descriptor, lazy.file_io).to_data() == values[3]


def test_blob_sources_must_be_allowed(bucket, assert_holds):
    def described(key):
        bucket.put(f"{bucket.uri}/{key}", b"0123456789")
        return blobs([BlobDescriptor(f"{bucket.uri}/{key}", 2, 3).serialize()])

    allowed = {"headrace.blob-sources": f"{bucket.uri}/media"}
    create_blob_table(bucket)
    for key, options in [("media/cat", {}), ("media2/cat", allowed)]:
        with pytest.raises(headrace.HeadraceError, match=r"headrace\.blob-sources"):
            bucket.write(described(key), options=options)
    bucket.write(described("media/cat"), options=allowed)
    assert_holds(numbered("b", [b"234"]))


def test_blobs_in_external_storage(bucket, assert_holds):
    options = {
        "blob-descriptor-field": "b",
        "blob-external-storage-field": "b",
        "blob-external-storage-path": f"{bucket.uri}/copies",
    }
    create_blob_table(bucket, options)
    bucket.write(blobs([b"cat", None, b"dog"]))
    assert bucket.open().remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert bucket.objects(".blob") == bucket.objects("/copies/") != []
    assert_holds(numbered("b", [b"cat", None, b"dog"]))


def test_a_local_table_with_its_data_on_s3(bucket, path):
    options = {
        "data-file.external-paths": f"{(path.parent / 'unused').as_uri()},{bucket.uri}/cold",
        "data-file.external-paths.strategy": "specific-fs",
        "data-file.external-paths.specific-fs": "s3",
    }
    rows = numbered("v", ODD_TEXTS)
    headrace.write(
        path, frame(rows), partition_keys=["v"], options=options, storage_options=bucket.options
    )
    table, written = headrace.open_table(path, storage_options=bucket.options), bucket.objects()
    assert len(written) == len(rows)
    assert_same_rows(table.to_arrow().to_pylist(), rows)

    builder = table.new_batch_write_builder()
    with builder.new_write() as write:
        write.write_arrow(frame(rows))
        builder.new_commit().abort(write.prepare_commit())
    assert bucket.objects() == written
    builder.new_commit().truncate_table()
    table.expire_snapshots(retain_max=1, external_paths=[f"{bucket.uri}/cold"])
    assert bucket.objects() == []


def test_expire_clean_and_verify(bucket, assert_holds):
    for row in ROWS[:3]:
        bucket.write(frame([row]), mode="overwrite")
    table = bucket.open()
    table.create_tag("first", 1)
    name = f"bucket-0/data-{uuid.UUID(int=1)}-0.parquet"
    orphan, foreign = f"{bucket.table}/{name}", f"{bucket.table}2/{name}"
    for uri in (orphan, foreign):
        bucket.put(uri, b"x")

    before = bucket.objects()
    planned = table.expire_snapshots(retain_max=1, dry_run=True)
    assert bucket.objects() == before
    assert table.expire_snapshots(retain_max=1) == planned
    assert planned.snapshot_count == 2
    assert table.remove_orphan_files().paths == []
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == [orphan]
    assert bucket.get(foreign) == b"x"
    bucket.delete(foreign)
    assert table.to_arrow(tag_name="first").to_pylist() == ROWS[:1]
    assert_holds(ROWS[2:3])

    lost, cut = bucket.objects("/data-")
    bucket.delete(lost)
    bucket.put(cut, b"x")
    assert [problem.partition(": ")[0] for problem in table.verify().problems] == [lost, cut]


def test_the_command(bucket, run, tmp_path):
    def command(verb, *arguments, **settings):
        return run(verb, bucket.table, *arguments, *flags(bucket.options), **settings).stdout

    source = tmp_path / "rows.csv"
    source.write_text("id,v\n0,a\n")
    command("write", source, "--primary-key", "id")
    command("write", "-", input="id,v\n1,b\n")
    for verb in ("info", "compact", "expire", "clean", "verify"):
        assert SECRET_KEY not in command(verb)
    assert command("read", "--format", "csv").replace('"', "").split() == ["id,v", "0,a", "1,b"]


@pytest.mark.parametrize("place", ["environment", "file"])
def test_keys_from_the_chain(bucket, run, monkeypatch, tmp_path, place):
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    if place == "file":
        lines = ["[loader]", *(f"{name} = {value}" for name, value in keys.items())]
        (tmp_path / "aws-credentials").write_text("\n".join(lines))
        keys = {"aws_profile": "loader"}
    for name, value in keys.items():
        monkeypatch.setenv(name.upper(), value)
    run("write", bucket.table, "-", input="id,v\n0,a\n")
    assert bucket.open().to_arrow().to_pylist() == ROWS[:1]


FORKING_SCRIPT = """
import json, multiprocessing, sys
import headrace

def write(id_):
    headrace.write(sys.argv[1], {"id": [id_]}, storage_options=json.loads(sys.argv[2]))

write(0)
for id_ in (1, 2):
    child = multiprocessing.get_context("fork").Process(target=write, args=[id_], daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0, child.exitcode
write(3)
"""


def test_a_forked_child_writes_and_the_script_exits_cleanly(bucket):
    command = [sys.executable, "-c", FORKING_SCRIPT, bucket.table, json.dumps(bucket.options)]
    subprocess.run(command, check=True, timeout=60)
    assert bucket.open().to_arrow()["id"].to_pylist() == [0, 1, 2, 3]


def test_no_object_holds_a_secret(bucket):
    bucket.write(frame(ROWS), options={"manifest.compression": "null"})
    bucket.open().create_tag("first")
    bucket.open().alter([headrace.SchemaChange.set_option("owner", "us")])
    with pytest.raises(headrace.InvalidArgumentError):
        bucket.open().alter([headrace.SchemaChange.set_option("s3.secret-key", SECRET_KEY)])
    stored = b"".join(map(bucket.get, bucket.objects()))
    assert SECRET_KEY.encode() not in stored
    assert ACCESS_KEY.encode() not in stored
    assert SECRET_KEY not in repr(bucket.open()) + repr(bucket.open().file_io)


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("s3.secret-key", 1),
        ("s3.session-token", 1),
        ("s3.secret-kee", 1),
        ("s3.path.style.access", 2),
    ],
)
def test_no_error_shows_a_wrong_secret(bucket, run, key, code):
    options = bucket.options | {key: "hunter2"}
    with pytest.raises(headrace.HeadraceError) as caught:
        headrace.write(bucket.table, frame(ROWS), storage_options=options)
    shown = "".join(traceback.format_exception(caught.value))
    shown += run("read", bucket.table, *flags(options), code=code).stderr
    assert "hunter2" not in shown
    assert SECRET_KEY not in shown
    assert bucket.objects() == []


def test_no_error_shows_a_misplaced_secret(bucket, command):
    for arguments in (
        [bucket.table.replace("://", "://user:hunter2@")],
        [bucket.table.replace("://", "://user:hunter2/more@")],
        [bucket.table, "--storage-option", "s3.secret-key:hunter2"],
        [bucket.table, "--storage-option", "s3.secret-key", "hunter2"],
    ):
        full = [command, "read", *arguments, *flags(bucket.options)]
        result = subprocess.run(full, capture_output=True, text=True, timeout=60)
        assert result.returncode != 0
        assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("verb", "flag"), [("reed", "--storage-option"), ("read", "--storage-options")]
)
def test_no_usage_error_shows_a_secret(run, path, verb, flag):
    assert "hunter2" not in run(verb, path, flag, "s3.secret-key=hunter2", code=2).stderr


def test_branches_rollbacks_and_upkeep(bucket, assert_holds):
    def append(row, **options):
        headrace.write(bucket.table, frame([row]), options=options, storage_options=bucket.options)

    append(ROWS[0], **{"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1})
    table = bucket.open()
    table.create_tag("start", time_retained="0 s")
    table.create_branch("audit", "start")
    with pytest.raises(headrace.BranchAlreadyExistException):
        table.create_branch("audit")
    for row in ROWS[1:4]:
        append(row, branch="audit")
    table.fast_forward("audit")
    table.drop_branch("audit")
    table.rollback_to(3)
    summary = table.maintain()
    assert (summary.expired_tags, summary.cleanup.snapshot_count) == (["start"], 2)
    assert table.list_branches() == []
    assert_holds(ROWS[:3])
