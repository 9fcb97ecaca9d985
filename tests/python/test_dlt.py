"""dlt pipelines load into Paimon tables."""

import datetime as dt
import json
from decimal import Decimal

import dlt
import pyarrow as pa
import pytest
from dlt.load import Load
from dlt.pipeline.exceptions import PipelineStepFailed

import headrace
import headrace.dlt


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    """Its loads have a file for every two rows."""
    settings = {
        "RUNTIME__LOG_LEVEL": "CRITICAL",
        "DLT_DATA_DIR": str(tmp_path / "dlt"),
        "DATA_WRITER__FILE_MAX_ITEMS": "2",
        "DATA_WRITER__BUFFER_MAX_ITEMS": "2",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    # dlt would sleep for a second whenever it waits for jobs.
    monkeypatch.setattr(
        Load, "_run_loop_sleep_duration", property(lambda _: 0.01, lambda *_: None), raising=False
    )
    destination = headrace.dlt.paimon({"warehouse": tmp_path})
    return dlt.pipeline(
        "orders", str(tmp_path / "dlt"), destination=destination, dataset_name="shop"
    )


def run(pipeline, rows, disposition="append", refresh=None, **hints):
    resource = dlt.resource(iter(rows), name="orders", write_disposition=disposition, **hints)
    return pipeline.run(resource, refresh=refresh)


def rows_of(path, *columns):
    rows = headrace.open_table(path).to_arrow().sort_by("id").to_pylist()
    return [tuple(row[name] for name in columns) if columns else row["id"] for row in rows]


def numbered(*ids, **others):
    return [{"id": n, **others} for n in ids]


def commits_of(path):
    return len(list(path.glob("snapshot/snapshot-*")))


def test_the_files_of_a_load_are_one_snapshot_and_may_bring_columns(pipeline, path):
    at = dt.datetime(2026, 3, 5, 8, 0, 0, 123456, dt.UTC)
    info = run(pipeline, [*numbered(0, 1, 2, 3), {"id": 4, "at": at, "price": Decimal("1.5")}])
    jobs = [job.job_file_info for job in info.load_packages[0].jobs["completed_jobs"]]
    assert sum((job.table_name, job.file_format) == ("orders", "parquet") for job in jobs) > 1
    run(pipeline, [*numbered(5, 6), {"id": 7, "price": "free", "items": [{"n": 1}]}])

    assert commits_of(path) == 2
    assert [table.name for table in path.parent.iterdir()] == ["orders"]
    assert rows_of(path) == list(range(8))
    assert rows_of(path, "at", "price")[3:5] == [(None, None), (at, Decimal("1.5"))]
    text, items = rows_of(path, "price__v_text", "items")[7]
    assert (text, json.loads(items)) == ("free", [{"n": 1}])


def test_a_replace_leaves_only_its_own_rows_even_if_it_has_none(pipeline, path):
    columns = {"day": {"partition": True}}
    run(pipeline, numbered(1, 2, 3, day="mon"), "replace", columns=columns)
    run(pipeline, numbered(4, 5, 6, 7, 8, day="tue"), "replace", columns=columns)
    assert (rows_of(path), commits_of(path)) == ([4, 5, 6, 7, 8], 2)
    assert headrace.open_table(path).partition_keys == ["day"]
    run(pipeline, [], "replace", columns=columns)
    assert rows_of(path) == []


def test_a_merge_replaces_whole_rows_by_their_keys(pipeline, path):
    run(pipeline, numbered(1, 2, 3, a="old"), "merge", primary_key="id")
    run(pipeline, numbered(2, 3, 4, b="new"), "merge", primary_key="id")
    assert rows_of(path, "id", "a", "b") == [(1, "old", None)] + [
        (n, None, "new") for n in (2, 3, 4)
    ]


@pytest.mark.parametrize("refresh", ["drop_data", "drop_resources"])
def test_a_refresh_starts_over(pipeline, path, refresh):
    run(pipeline, numbered(1, old=True))
    run(pipeline, numbered(2), refresh=refresh)
    assert rows_of(path) == [2]
    assert ("old" in headrace.open_table(path).field_names) == (refresh == "drop_data")


def write_and_lose_the_answer(*arguments, **settings):
    headrace.write(*arguments, **settings)
    raise headrace.CommitUnknownError("no answer")


@pytest.mark.parametrize("form", [list, lambda rows: [pa.Table.from_pylist(rows)]])
def test_a_job_that_runs_again_after_its_commit_appends_nothing(pipeline, path, monkeypatch, form):
    monkeypatch.setattr(headrace.dlt, "write", write_and_lose_the_answer)
    run(pipeline, form(numbered(1, 2, 3)))
    run(pipeline, form(numbered(1)))
    assert rows_of(path) == [1, 1, 2, 3]


def test_a_job_that_runs_again_adds_nothing_to_an_aggregate(pipeline, path, monkeypatch):
    sums = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
    headrace.write(path, numbered(1, n=1), primary_keys=["id"], options=sums)
    monkeypatch.setattr(headrace.dlt, "write", write_and_lose_the_answer)
    run(pipeline, numbered(1, n=10), "merge", primary_key="id")
    assert rows_of(path, "n") == [(11,)]


def test_an_append_that_would_replace_rows_by_their_key_is_refused(pipeline, path):
    headrace.write(path, numbered(1, n=1), primary_keys=["id"])
    with pytest.raises(PipelineStepFailed, match="would not keep every row"):
        run(pipeline, numbered(1, n=2))
    assert rows_of(path, "n") == [(1,)]


def test_a_replace_that_is_refused_leaves_the_old_rows(pipeline, path):
    headrace.write(path, {"id": [1]}, column_types={"id": "TINYINT"})
    with pytest.raises(PipelineStepFailed, match=r"table 'orders': column 'id'.*'999'"):
        run(pipeline, numbered(2, 3, 4, 999), "replace")
    assert rows_of(path) == [1]


def test_a_merge_into_a_table_without_its_key_is_refused(pipeline, path):
    run(pipeline, numbered(1), "replace", primary_key="id")
    with pytest.raises(PipelineStepFailed, match=r"primary keys \[id\] differ"):
        run(pipeline, numbered(1), "merge", primary_key="id")
    assert rows_of(path) == [1]


@pytest.mark.parametrize(
    ("disposition", "hints", "message"),
    [
        ("merge", {}, "needs a primary_key"),
        ("merge", {"primary_key": "id", "merge_key": "n"}, "merge_key"),
        ("merge", {"primary_key": "id", "columns": {"n": {"hard_delete": True}}}, "hard_delete"),
        ("merge", {"primary_key": "id", "columns": {"n": {"dedup_sort": "desc"}}}, "dedup_sort"),
        ({"disposition": "merge", "strategy": "scd2"}, {"primary_key": "id"}, "scd2"),
        ({"disposition": "merge", "strategy": "insert-only"}, {"primary_key": "id"}, "insert-only"),
        ("append", {"max_table_nesting": 1}, "nested tables"),
    ],
)
def test_what_would_be_wrong_is_refused_by_name(pipeline, path, disposition, hints, message):
    with pytest.raises(PipelineStepFailed, match=message):
        run(pipeline, numbered(1, n=1, items=[{"a": 1}]), disposition, **hints)
    assert not path.exists()
