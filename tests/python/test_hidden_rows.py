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
    headrace.write(path, {"k": range(50_000), "v": [1] * 50_000}, primary_keys=["k"], options=options)
    for _ in range(3):
        headrace.write(path, {"k": [0], "v": [1]})
    assert values_of(path)["v"][:2] == [4, 1]

    table, unset = headrace.open_table(path), [SchemaChange.remove_option("changelog-producer")]
    with pytest.raises(headrace.HeadraceError, match="compact"):
        table.alter(unset)
    table.compact()
    table.alter(unset)
    assert values_of(path)["v"][:2] == [4, 1]
