"""Tables in which rows show only once they are compacted."""

import json

import pytest

import headrace
from headrace import SchemaChange

ROWS = {"k": [1, 2, 3], "v": [1, 2, 3]}
SUM = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}
HIDING = {
    "postponed": {"bucket": -2, "postpone.batch-write-fixed-bucket": False},
    "vectors": {"deletion-vectors.enabled": True, "write-only": True},
    "first-row": {"merge-engine": "first-row", "write-only": True},
}


def values_of(path):
    return headrace.open_table(path).to_arrow().sort_by("k").to_pydict()


@pytest.mark.parametrize("kind", HIDING)
def test_the_summary_and_info_count_rows_that_wait(path, run, kind):
    summary = headrace.write(path, ROWS, primary_keys=["k"], options=HIDING[kind])
    assert (summary.row_count, summary.hidden_count, values_of(path)["k"]) == (3, 3, [])
    assert json.loads(run("info", path, "--json").stdout)["hidden_count"] == 3
    assert "compact" in run("info", path).stdout

    run("compact", path)
    assert values_of(path) == ROWS
    assert json.loads(run("info", path, "--json").stdout)["hidden_count"] == 0


def test_the_command_says_that_its_rows_wait(path, run, tmp_path):
    (tmp_path / "rows.csv").write_text("k,v\n4,4\n")
    headrace.write(path, ROWS, primary_keys=["k"], options=HIDING["vectors"])
    result = run("write", path, tmp_path / "rows.csv")
    assert "compact" in result.stdout + result.stderr


@pytest.mark.parametrize("options", [{"bucket": -2}, {"deletion-vectors.enabled": True}])
def test_by_default_no_row_waits(path, options):
    assert headrace.write(path, ROWS, primary_keys=["k"], options=options).hidden_count == 0
    assert values_of(path) == ROWS


@pytest.mark.parametrize(
    ("method", "count"),
    [("new_batch_write_builder", 3), ("new_postpone_fixed_bucket_write_builder", 4)],
)
def test_only_the_plain_builder_postpones(path, method, count):
    headrace.write(path, ROWS, primary_keys=["k"], options={"bucket": -2})
    builder = getattr(headrace.open_table(path), method)()
    with builder.new_write() as writer:
        writer.write_row([4, 4])
        builder.new_commit().commit(writer.prepare_commit())
    assert len(values_of(path)["k"]) == count


def test_other_tables_have_no_builder_for_postponed_buckets(path):
    headrace.write(path, ROWS, primary_keys=["k"])
    with pytest.raises(ValueError, match="'bucket' is not -2"):
        headrace.open_table(path).new_postpone_fixed_bucket_write_builder()


def test_a_sum_that_a_lookup_has_merged_is_counted_once(path):
    options = SUM | {"changelog-producer": "lookup", "bucket": 1}
    headrace.write(
        path, {"k": range(50_000), "v": [1] * 50_000}, primary_keys=["k"], options=options
    )
    for _ in range(3):
        headrace.write(path, {"k": [0], "v": [1]})
    assert values_of(path)["v"][:2] == [4, 1]

    table, unset = headrace.open_table(path), [SchemaChange.remove_option("changelog-producer")]
    with pytest.raises(headrace.HeadraceError, match="compact"):
        table.alter(unset)
    table.compact()
    table.alter(unset)
    assert values_of(path)["v"][:2] == [4, 1]


def test_a_handle_from_before_lookups_does_not_count_a_sum_twice(path):
    headrace.write(path, ROWS, primary_keys=["k"], options=SUM)
    old = headrace.open_table(path)
    old.alter([SchemaChange.set_option("changelog-producer", "lookup")])
    headrace.write(path, ROWS)
    with pytest.raises(headrace.InvalidStateError, match="open the table again"):
        old.to_arrow()


def prepare_postponed(table, rows):
    with table.new_batch_write_builder().new_write() as writer:
        writer.write_arrow(rows)
        return writer.prepare_commit()


def test_rows_that_a_load_places_show_in_every_bucket(path):
    options = {"bucket": -2, "postpone.default-bucket-num": 4, "deletion-vectors.enabled": True}
    headrace.write(path, {"k": [0]}, primary_keys=["k"], options=options)
    table = headrace.open_table(path)
    table.new_batch_write_builder().new_commit().commit(
        prepare_postponed(table, {"k": range(1, 99)})
    )
    headrace.write(path, {"k": [99]})
    assert values_of(path)["k"] == list(range(100))


def test_postponed_rows_keep_the_order_of_expired_commits(path):
    headrace.write(path, ROWS, primary_keys=["k"], options={"bucket": -2})
    table = headrace.open_table(path)
    prepared = [prepare_postponed(table, {"k": [k], "v": [v]}) for k, v in [(2, 2), (1, 9), (1, 8)]]
    for messages in reversed(prepared):
        table.new_batch_write_builder().new_commit().commit(messages)
    table.expire_snapshots(retain_min=1, retain_max=1)
    table.compact()
    assert values_of(path)["v"] == [9, 2, 3]


def test_a_rename_follows_into_the_options_of_compactions(path):
    options = {
        "changelog-producer": "lookup",
        "changelog-producer.row-deduplicate": True,
        "changelog-producer.row-deduplicate-ignore-fields": "v",
        "record-level.expire-time": "1 d",
        "record-level.time-field": "v",
    }
    headrace.write(path, ROWS, primary_keys=["k"], options=options)
    renamed = headrace.open_table(path).alter([SchemaChange.rename_column("v", "w")])
    assert [key for key in options if renamed.options[key] == "w"] == [
        key for key in options if options[key] == "v"
    ]
