"""Loads on a Ray cluster of two nodes, as pypaimon and Java read them."""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import datasketches
import numpy as np
import pyarrow as pa
import pytest

import headrace

from .changes import replayed
from .checks import assert_same_content, assert_same_rows
from .disk import data_files, snapshots
from .peers.ray_cluster import add_node
from .peers.wire import Wire
from .rows import numbered, to_arrow
from .schemas import array, define, define_evolving, define_keyed, map_of, not_null, vector
from .test_hive import IN_METASTORE, Shop, method_of, through
from .test_rest_faults import is_commit

COLUMNS = {"part": "BIGINT NOT NULL", "turn": "BIGINT"}
SCHEMAS = {
    "append": define(COLUMNS, ["part"]),
    "bucketed": define(COLUMNS, ["part"], {"bucket": "3", "bucket-key": "id"}),
    "fixed": define_keyed(COLUMNS, ["part"], {"bucket": "3"}),
    "dynamic": define_keyed(COLUMNS, ["part"], {"dynamic-bucket.target-row-num": "300"}),
}
SPREAD = {"scheduling_strategy": "SPREAD"}


@pytest.fixture(scope="module")
def ray(ray_cluster):
    import ray.data.expressions

    import headrace.ray  # noqa: F401

    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers cannot import it.
    return ray


def changes(kind, row_count=8000, seed=1):
    """Returns rows in which keys recur, and what the table holds after them."""
    is_keyed = bool(SCHEMAS[kind]["primaryKeys"])
    turns = np.arange(row_count)
    ids = np.random.default_rng(seed).integers(0, row_count // 4, row_count) if is_keyed else turns
    rows = pa.table({"id": ids, "part": ids % 2, "turn": turns + seed * row_count})
    return rows, list({row["id"]: row for row in rows.to_pylist()}.values())


def in_blocks(ray, rows, count=8):
    size = -(-rows.num_rows // count)
    return ray.data.from_arrow([rows.slice(at, size) for at in range(0, rows.num_rows, size)])


def place(table):
    return f"{table.parent.stem}.{table.name}", {"warehouse": str(table.parents[1])}


def write(dataset, table, **settings):
    return headrace.ray.write_paimon(dataset, *place(table), **settings)


def read(table, **settings):
    return headrace.ray.read_paimon(*place(table), **settings)


class Watched:
    """Stands for a builder and for what it makes, and tells `after` of each call."""

    def __init__(self, inner, after):
        self._inner, self._after = inner, after

    def __getattr__(self, name):
        def call(*arguments):
            result = getattr(self._inner, name)(*arguments)
            self._after(name)
            return Watched(result, self._after) if name.startswith("new_") else result

        return call


@pytest.fixture
def in_tasks(ray, monkeypatch):
    """Returns a function that has tasks call `action` after each call of the method `step`."""

    def watch(step, action):
        class Job(headrace.ray._job.Job):
            def task_builder(self):
                return Watched(super().task_builder(), lambda name: name == step and action())

        monkeypatch.setattr(headrace.ray._write, "Job", Job)

    return watch


def take_number(directory):
    """Returns 1 to the first caller in the cluster, 2 to the second, and so on."""
    for number in range(1, 1000):
        try:
            (directory / str(number)).mkdir()
            return number
        except FileExistsError:
            pass


@pytest.mark.parametrize("kind", SCHEMAS)
def test_both_nodes_write_one_snapshot(
    ray, in_tasks, ours, pypaimon, newest_java, new_table, tmp_path, kind
):
    table, (rows, expected) = new_table(ours, SCHEMAS[kind]), changes(kind)
    in_tasks("prepare_into", lambda: (tmp_path / ray.get_runtime_context().get_node_id()).touch())
    summary = write(in_blocks(ray, rows), table, concurrency=4, ray_remote_args=SPREAD)

    assert len(list(tmp_path.iterdir())) == 2
    assert [snapshot["id"] for snapshot in snapshots(table)] == [summary.snapshot_id] == [1]
    assert (summary.row_count, summary.file_count) == (len(expected), len(data_files(table)))
    for reader in (pypaimon, newest_java):
        assert_same_rows(reader.read(table), expected)
    places = {file.parent for file in data_files(table)}
    assert summary.file_count == len(places) * (8 if kind == "append" else 1)


def test_a_load_through_a_catalog(ray, newest_java, sqlite_options, monkeypatch):
    catalog = headrace.CatalogFactory.create(sqlite_options)
    rows, expected = changes("fixed")
    headrace.write("shop.events", rows[:1], catalog=catalog, primary_keys=["id"])

    class Job(headrace.ray._job.Job):
        def task_builder(self):
            assert self.table._native.identifier == ("shop", "events")  # Not opened by its path.
            return super().task_builder()

    monkeypatch.setattr(headrace.ray._write, "Job", Job)
    summary = headrace.ray.write_paimon(
        in_blocks(ray, rows), "shop.events", catalog=catalog, concurrency=2, ray_remote_args=SPREAD
    )
    assert summary.snapshot_id == 2
    assert_same_rows(headrace.ray.read_paimon("shop.events", sqlite_options).take_all(), expected)
    assert_same_rows(newest_java.read(Path(catalog.get_table("shop.events").table_path)), expected)
    with pytest.raises(TypeError, match="either catalog or catalog_options"):
        headrace.ray.read_paimon("shop.events", sqlite_options, catalog=catalog)


def load_by_name(ray, java, table, catalog_options, kind):
    """Loads a `CatalogTable` by the given options, and checks that Java and Ray find the rows."""
    rows, expected = changes(kind)
    summary = headrace.ray.write_paimon(
        in_blocks(ray, rows), table.name, catalog_options, concurrency=2, ray_remote_args=SPREAD
    )
    assert (summary.snapshot_id, summary.row_count) == (1, len(expected))
    assert_same_rows(java.read(table), expected)
    assert_same_rows(headrace.ray.read_paimon(table.name, catalog_options).take_all(), expected)
    return summary


@pytest.mark.parametrize("kind", ["append", "fixed"])
def test_a_load_is_one_commit_to_a_rest_server(ray, rest, rest_proxy, newest_java, kind):
    table, requests = rest.for_java(rest.new_name()), []
    newest_java.create(table, SCHEMAS[kind])
    rest_proxy.answer = lambda request: requests.append(request) or rest_proxy.forward(request)
    summary = load_by_name(ray, newest_java, table, rest_proxy.options, kind)

    [sent] = [json.loads(request.body)["snapshot"] for request in requests if is_commit(request)]
    held = rest.get(table.name, "/snapshot")["snapshot"]
    assert held["snapshot"]["deltaManifestList"] == sent["deltaManifestList"]
    assert (held["recordCount"], held["fileCount"]) == (summary.row_count, summary.file_count)


@pytest.mark.parametrize("kind", ["append", "fixed"])
def test_a_load_takes_hives_lock_once_and_adds_its_partitions(ray, hive_of, tmp_path, kind):
    hive, java = hive_of("4")
    shop, schema, calls = Shop(hive, f"file:{tmp_path}"), SCHEMAS[kind], []
    table = shop.for_java("events")
    java.create(table, schema | {"options": schema["options"] | IN_METASTORE})
    with Wire(hive.port) as wire:
        wire.judge = lambda request: calls.append(method_of(request))
        load_by_name(ray, java, table, shop.options | through(wire), kind)

    assert [call for call in calls if call in ("lock", "unlock")] == ["lock", "unlock"]
    assert sorted(partition["values"] for partition in hive.partitions(table.name)) == [
        ["0"],
        ["1"],
    ]


@pytest.mark.parametrize("kind", ["fixed", "dynamic"])
def test_keys_are_found_again_by_any_writer(ray, ours, newest_java, new_table, kind):
    table, latest = new_table(ours, SCHEMAS[kind]), {}
    for seed, concurrency in enumerate([3, None, 2, 5], 1):
        rows, expected = changes(kind, 1600 * seed, seed)
        if concurrency is None:
            newest_java.write(table, rows.to_pylist())
        else:
            write(in_blocks(ray, rows), table, concurrency=concurrency)
        latest |= {row["id"]: row for row in expected}
    assert_same_rows(newest_java.read(table), latest.values())
    newest_java.compact(table)
    assert_same_rows(ours.read(table), latest.values())


def test_the_order_is_that_of_the_dataset_and_not_of_its_tasks(ray, ours, new_table):
    def first_block_is_late(batch):
        time.sleep(2 * (batch["id"][0] == 0))
        return {"id": batch["id"] % 10, "part": batch["id"] * 0, "turn": batch["id"]}

    table = new_table(ours, SCHEMAS["fixed"])
    dataset = ray.data.range(400, override_num_blocks=4).map_batches(first_block_is_late)
    write(dataset, table, concurrency=2)
    assert sorted(row["turn"] for row in ours.read(table)) == list(range(390, 400))


@pytest.mark.parametrize(
    ("kind", "step"),
    [
        *((kind, s) for kind in ("append", "fixed") for s in ("write_whole", "prepare_into")),
        ("dynamic", "prepare_into"),
        ("dynamic", "shards_of"),
    ],
)
def test_a_killed_worker_loses_and_repeats_no_row(
    ray, in_tasks, ours, pypaimon, new_table, tmp_path, kind, step
):
    table, (rows, expected) = new_table(ours, SCHEMAS[kind]), changes(kind)
    in_tasks(step, lambda: take_number(tmp_path) == 2 and os.kill(os.getpid(), signal.SIGKILL))
    summary = write(in_blocks(ray, rows), table, concurrency=3)

    assert (tmp_path / "3").exists()
    assert len(snapshots(table)) == 1
    assert_same_rows(pypaimon.read(table), expected)
    if step == "prepare_into":
        assert len(data_files(table)) > summary.file_count
    headrace.open_table(table).remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert len(data_files(table)) == summary.file_count
    assert_same_rows(pypaimon.read(table), expected)


@pytest.mark.parametrize("kind", ["append", "dynamic"])
def test_a_failed_job_leaves_nothing(ray, in_tasks, ours, new_table, tmp_path, files_in, kind):
    def the_third_fails():
        if take_number(tmp_path) == 3:
            while not any(table.rglob("data-*")):
                time.sleep(0.05)
            raise OSError("the disk is full")

    table = new_table(ours, SCHEMAS[kind])
    in_tasks("new_write" if kind == "append" else "new_shard_write", the_third_fails)
    with pytest.raises(OSError, match="the disk is full"):
        write(in_blocks(ray, changes(kind)[0]), table, concurrency=1 if kind == "append" else 3)
    assert files_in(table) == ["schema/schema-0"]


def test_the_other_tasks_of_a_failed_job_write_nothing(
    ray, in_tasks, ours, new_table, tmp_path, monkeypatch
):
    def the_first_fails():
        if take_number(tmp_path) == 1:
            raise OSError("the disk is full")
        while not (tmp_path / "ended").exists():
            time.sleep(0.05)

    def discard_and_tell(job):
        discard(job)
        (tmp_path / "ended").touch()

    table, discard = new_table(ours, SCHEMAS["fixed"]), headrace.ray._job.Job.discard
    monkeypatch.setattr(headrace.ray._job.Job, "discard", discard_and_tell)
    in_tasks("new_shard_write", the_first_fails)
    with pytest.raises(OSError, match="the disk is full"):
        write(in_blocks(ray, changes("fixed")[0]), table, concurrency=3)
    assert (tmp_path / "3").exists()
    assert [entry.name for entry in table.iterdir()] == ["schema"]  # Not even an emptied bucket.


@pytest.mark.parametrize("kind", ["append", "fixed"])
def test_a_bad_value_is_named(ray, ours, new_table, kind):
    table, (rows, _) = new_table(ours, SCHEMAS[kind]), changes(kind)
    rows = rows.set_column(1, "part", pa.array([0] * 7999 + [None]))
    with pytest.raises(headrace.InvalidDataError, match=r"column .part."):
        write(in_blocks(ray, rows), table, concurrency=2)
    assert snapshots(table) == []


@pytest.mark.parametrize("kind", ["fixed", "dynamic"])
def test_a_job_that_a_rival_overtakes_comes_last(ray, in_tasks, ours, newest_java, new_table, kind):
    table, (rows, expected) = new_table(ours, SCHEMAS[kind]), changes(kind)
    rival = [row | {"turn": -1} for row in expected[:500]] + [{"id": -2, "part": 0, "turn": -1}]
    in_tasks("prepare_into", lambda: headrace.write(table, pa.Table.from_pylist(rival)))
    write(in_blocks(ray, rows), table, concurrency=2)
    assert_same_rows(newest_java.read(table), [*expected, rival[-1]])


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"deletion-vectors.enabled": "true", "changelog-producer": "lookup"}, ["part", "id"]),
        ({"changelog-producer": "full-compaction", "bucket": "2"}, ["part", "id"]),
        ({"bucket": "-2", "postpone.default-bucket-num": "2"}, ["part", "id"]),
        ({}, ["id"]),
    ],
    ids=["lookup", "full-compaction", "postponed", "cross-partition"],
)
def test_rows_show_when_the_job_returns(ray, ours, newest_java, new_table, options, key):
    schema = define_keyed(COLUMNS, ["part"], options) | {"primaryKeys": key}
    table, latest = new_table(ours, schema), {}
    for seed in (1, 2):
        rows, _ = changes("fixed", 2000, seed)
        if key == ["id"]:
            rows = rows.set_column(1, "part", pa.array(np.arange(2000) % 3))
        write(in_blocks(ray, rows), table, concurrency=2)
        latest |= {row["id"]: row for row in rows.to_pylist()}
        assert_same_rows(newest_java.read(table), latest.values())
    if "changelog-producer" in options:
        assert_same_rows(replayed(newest_java.stream(table)), latest.values())


def test_a_refused_commit_takes_its_files_along(ray, in_tasks, ours, new_table):
    schema = define_keyed(COLUMNS, ["part"], {"commit.max-retries": "0"})
    table, rival = new_table(ours, schema), {"id": [0], "part": [0], "turn": [-1]}
    in_tasks("prepare_into", lambda: headrace.write(table, rival))
    with pytest.raises(headrace.CommitConflictError):
        write(in_blocks(ray, changes("dynamic")[0]), table)
    assert ours.read(table) == pa.table(rival).to_pylist()
    assert (
        headrace.open_table(table).remove_orphan_files(older_than="0 s", writers_stopped=True).paths
        == []
    )


@pytest.mark.parametrize("kind", SCHEMAS)
def test_an_overwrite_replaces_the_partitions_with_rows(ray, ours, pypaimon, new_table, kind):
    old = changes(kind, 400)[1]
    table = new_table(ours, SCHEMAS[kind], old)
    new = [{"id": id_, "part": 0, "turn": -1} for id_ in range(0, 80, 2)]
    summary = write(in_blocks(ray, pa.Table.from_pylist(new)), table, overwrite=True, concurrency=2)
    replaced = [(one.before.name, one.new_row_count) for one in summary.replaced_partitions]
    assert replaced == [("part=0", len(new))]
    assert [snapshot["commitKind"] for snapshot in snapshots(table)] == ["APPEND", "OVERWRITE"]
    assert_same_rows(pypaimon.read(table), new + [row for row in old if row["part"] == 1])


@pytest.mark.parametrize("options", [{}, {"bucket": "2", "bucket-key": "id"}])
def test_a_dataset_with_no_rows(ray, ours, new_table, options):
    table = new_table(ours, define({"v": "INT"}, options=options), numbered("v", [1]))
    nothing = ray.data.range(4).filter(expr=ray.data.expressions.col("id") < 0)
    assert write(nothing, table).snapshot_id is None
    assert write(nothing, table, overwrite=True).snapshot_id == 2
    assert (ours.read(table), read(table).count(), read(table).columns()) == ([], 0, ["id", "v"])


def test_blobs_vectors_and_shredded_maps(ray, ours, pypaimon, newest_java, new_table):
    columns = {
        "b": "BLOB",
        "v": not_null(vector("FLOAT", 2)),
        "m": map_of("STRING NOT NULL", "INT"),
    }
    options = {"vector.file.format": "parquet", "fields.m.map.storage-layout": "shared-shredding"}
    schema = define_evolving(columns, options=options)
    rows = [
        {"id": n, "b": bytes([n]) * n, "v": [n / 2, 1.0], "m": [{"key": f"k{n % 7}", "value": n}]}
        for n in range(64)
    ]
    table = new_table(ours, schema)
    write(in_blocks(ray, to_arrow(rows, schema)), table)
    for reader in (pypaimon, newest_java):
        assert_same_content(reader.read(table), rows)
    assert sorted(row["b"] for row in read(table).take_all()) == [row["b"] for row in rows]


def test_numpy_embeddings_become_vectors(ray, ours, new_table):
    table = new_table(ours, define({"v": vector("FLOAT", 3)}))
    embed = lambda batch: {"id": batch["id"], "v": np.ones((len(batch["id"]), 3), "float32")}  # noqa: E731
    write(ray.data.range(6).map_batches(embed), table)
    assert_same_rows(ours.read(table), numbered("v", [[1.0] * 3] * 6))


def test_views_are_shuffled(ray, ours, new_table, monkeypatch):
    # Under pytest alone, Ray refuses to store views.
    monkeypatch.setattr("ray._private.arrow_serialization.is_in_test", lambda: False)
    view, rows = pa.string_view(), [{"id": n, "s": "s" * n, "a": [str(n)]} for n in range(40)]
    data = pa.Table.from_pylist(rows, pa.schema({"id": pa.int64(), "s": view, "a": pa.list_(view)}))
    table = new_table(ours, define_keyed({"s": "STRING", "a": array("STRING")}))
    write(in_blocks(ray, data), table, concurrency=2)
    assert_same_rows(ours.read(table), rows)


@pytest.mark.parametrize("is_repeatable", [True, False])
def test_a_node_dies_with_its_blocks(ray, ray_cluster, ours, new_table, monkeypatch, is_repeatable):
    def with_keys(batch):
        ids = batch["id"] if is_repeatable else np.random.default_rng().permutation(batch["id"])
        return {"id": ids, "part": ids * 0, "turn": ids}

    def cut_and_lose_the_node(*arguments):
        pieces = cut_all(*arguments)
        ray_cluster.remove_node(doomed, allow_graceful=False)
        return pieces

    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    doomed, cut_all = add_node(ray_cluster, cpus=2), headrace.ray._shuffle._cut_all
    monkeypatch.setattr(headrace.ray._shuffle, "_cut_all", cut_and_lose_the_node)
    there = NodeAffinitySchedulingStrategy(doomed.node_id, soft=True)
    context = ray.data.DataContext.get_current()
    monkeypatch.setattr(context, "scheduling_strategy", there)
    dataset = ray.data.range(100_000, override_num_blocks=2).map_batches(with_keys)
    table, settings = new_table(ours, SCHEMAS["fixed"]), {"scheduling_strategy": there}
    if is_repeatable:
        write(dataset, table, concurrency=2, ray_remote_args=settings)
        assert sorted(ours.open(table).to_arrow()["id"].to_pylist()) == list(range(100_000))
    else:
        with pytest.raises(headrace.InvalidDataError, match="got other keys"):
            write(dataset, table, concurrency=2, ray_remote_args=settings)
        assert snapshots(table) == []


@pytest.mark.parametrize("keys", [[], ["id"]])
def test_a_warehouse_on_s3(ray, bucket, pypaimon, keys):
    rows, expected = changes("fixed" if keys else "append")
    bucket.write(rows[:0], primary_keys=keys)
    where = "interop.table", {"warehouse": f"{bucket.uri}/lake"} | bucket.options
    headrace.ray.write_paimon(in_blocks(ray, rows), *where, concurrency=3)
    assert len(bucket.objects("snapshot-")) == 1
    assert_same_rows(pypaimon.read(bucket.table, storage=bucket.options), expected)
    assert_same_rows(headrace.ray.read_paimon(*where).take_all(), expected)


@pytest.mark.parametrize("cpus", [1, 2])
def test_a_task_keeps_to_its_cpus_and_memory(ray, in_tasks, ours, new_table, tmp_path, cpus):
    def count_threads():
        names = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
        (tmp_path / "threads").write_text(str(names.count("headrace\n")))

    table = new_table(ours, define_keyed(COLUMNS, options={"bucket": "1"}))
    in_tasks("prepare_into", count_threads)
    # Its own environment gets the task a process that no other has left threads in.
    fresh = {"runtime_env": {"env_vars": {"TABLE": table.name}}}
    grant = {"num_cpus": cpus, "memory": 2 << 20}
    write(in_blocks(ray, changes("fixed", 400_000)[0]), table, ray_remote_args=grant | fresh)
    assert int((tmp_path / "threads").read_text()) in ([0] if cpus == 1 else [1, 2])
    assert len(data_files(table)) > 4  # Each is a flush of the buffer.


@pytest.mark.parametrize("kind", ["append", "dynamic"])
def test_reading(ray, ours, newest_java, new_table, kind):
    (first, old), (second, new) = changes(kind, 400), changes(kind, 2000, seed=2)
    table = new_table(newest_java, SCHEMAS[kind], first.to_pylist(), second.to_pylist())
    newest_java.create_tag(table, "old", 1)
    everything = newest_java.read(table)
    by_turn = lambda rows: sorted(rows, key=lambda row: row["turn"])  # noqa: E731
    assert by_turn(read(table, override_num_blocks=3).take_all()) == by_turn(everything)
    assert read(table).count() == len(everything)
    assert_same_rows(read(table, snapshot_id=1).take_all(), old)
    assert_same_rows(read(table, tag_name="old").take_all(), old)
    assert len(read(table, limit=7).take_all()) == 7

    conditions = headrace.open_table(table).new_read_builder().new_predicate_builder()
    late = read(table, filter=conditions.greater_or_equal("turn", 4000), projection=["id"])
    assert_same_rows(late.take_all(), [{"id": row["id"]} for row in new])


def test_arguments_that_would_bend_rows_are_refused(ray, ours, new_table):
    keyed, dataset = new_table(ours, SCHEMAS["fixed"]), ray.data.range(1)
    with pytest.raises(headrace.InvalidArgumentError, match="one writer for each bucket"):
        write(dataset, keyed, hash_fixed_precluster="off")
    with pytest.raises(headrace.InvalidArgumentError, match="concurrency is 0"):
        write(dataset, keyed, concurrency=0)

    blobs = new_table(ours, define_evolving({"b": "BLOB"}))
    with pytest.raises(headrace.InvalidDataError, match="column 'b' holds Python objects"):
        write(ray.data.from_items([{"id": 1, "b": Path("photo.jpg")}]), blobs)


@pytest.mark.parametrize("kind", ["append", "fixed"])
def test_a_checkpoint_cannot_skip_the_rows_of_a_failed_job(ray, ours, new_table, tmp_path, kind):
    from ray.data.checkpoint import CheckpointConfig

    table = new_table(ours, SCHEMAS[kind])
    dataset = ray.data.range(400).map_batches(lambda batch: batch | {"part": batch["id"] % 2})
    dataset.context.checkpoint_config = CheckpointConfig("id", str(tmp_path))
    with pytest.raises(headrace.InvalidArgumentError, match="checkpoint_config = None"):
        write(dataset, table)
    assert (snapshots(table), list(tmp_path.iterdir())) == ([], [])
    dataset.context.checkpoint_config = None
    assert write(dataset, table).row_count == 400


@pytest.mark.parametrize("kind", ["append", "fixed"])
def test_skipped_errors_cannot_empty_a_table(ray, ours, new_table, kind):
    old = [{"id": 1, "part": 0, "turn": 0}]
    table = new_table(ours, SCHEMAS[kind], old)
    dataset = ray.data.range(4)  # It lacks a column, so every block fails to be written.
    dataset.context.max_errored_blocks = -1
    with pytest.raises(headrace.InvalidArgumentError, match=r"max_errored_blocks = 0.*materialize"):
        write(dataset, table, overwrite=True)
    assert (len(snapshots(table)), ours.read(table)) == (1, old)


def test_earlier_steps_may_skip_errors_once_they_are_materialized(ray, ours, new_table):
    table = new_table(ours, define({"v": "INT"}))
    dataset = ray.data.range(2, override_num_blocks=2).map(lambda r: r | {"v": 1 // int(r["id"])})
    dataset.context.max_errored_blocks = -1
    dataset = dataset.materialize()
    dataset.context.max_errored_blocks = 0
    write(dataset, table)
    assert ours.read(table) == [{"id": 1, "v": 1}]


def test_skipped_errors_cannot_shorten_a_read(ray, ours, new_table, monkeypatch):
    table = new_table(ours, define({"v": "INT"}), numbered("v", [1]))
    dataset = read(table)
    data_files(table)[0].unlink()
    dataset.context.max_errored_blocks = -1
    with pytest.raises(headrace.InvalidArgumentError, match="fail to be read"):
        dataset.take_all()
    monkeypatch.setattr(ray.data.DataContext.get_current(), "max_errored_blocks", 1)
    with pytest.raises(headrace.InvalidArgumentError, match="fail to be read"):
        read(table)


@pytest.mark.parametrize(
    ("kind", "is_in_ray_data"), [("append", True), ("append", False), ("fixed", False)]
)
def test_a_retried_error_loses_and_repeats_no_row(
    ray, in_tasks, ours, new_table, tmp_path, kind, is_in_ray_data
):
    def the_second_fails():
        if take_number(tmp_path) == 2:
            raise OSError("try again")

    table, (rows, expected) = new_table(ours, SCHEMAS[kind]), changes(kind)
    in_tasks("write_whole", the_second_fails)
    dataset = in_blocks(ray, rows)
    dataset.context.retried_map_errors, dataset.context.max_map_retries = is_in_ray_data, 1
    retries = {"retry_exceptions": not is_in_ray_data}
    summary = write(dataset, table, concurrency=2, ray_remote_args=retries)
    assert (tmp_path / "3").exists()
    assert_same_rows(ours.read(table), expected)
    assert len(data_files(table)) == summary.file_count


def test_workers_follow_descriptors_only_under_the_catalogs_sources(ray, ours, new_table, tmp_path):
    (tmp_path / "cat").write_bytes(b"cat")
    rows = pa.table({"id": [1], "b": [headrace.BlobDescriptor(tmp_path / "cat").serialize()]})
    table = new_table(ours, define_evolving({"b": "BLOB"}))
    with pytest.raises(headrace.InvalidDataError, match="look like a blob descriptor"):
        write(ray.data.from_arrow(rows), table)
    name, catalog = place(table)
    catalog["headrace.blob-sources"] = str(tmp_path)
    headrace.ray.write_paimon(ray.data.from_arrow(rows), name, catalog)
    assert ours.read(table) == [{"id": 1, "b": b"cat"}]


def test_the_manuals_examples_run(ray, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/ray.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert headrace.open_table("warehouse/shop.db/events").to_arrow().num_rows == 1001


def test_workers_unite_sketches(ray, ours, new_table):
    options = {"merge-engine": "aggregation", "fields.v.aggregate-function": "theta_sketch"}
    table = new_table(ours, define_keyed({"v": "BYTES"}, options=options))
    sketches = [datasketches.update_theta_sketch() for _ in range(8)]
    for number, sketch in enumerate(sketches):
        sketch.update(number % 5)
    rows = pa.table({"id": [1] * 8, "v": [sketch.compact().serialize() for sketch in sketches]})
    write(in_blocks(ray, rows), table)
    (united,) = read(table).take_all()
    assert datasketches.compact_theta_sketch.deserialize(united["v"]).get_estimate() == 5
