"""The option table and the rules of a schema, against what the other implementations declare."""

import json
import re
from pathlib import Path

import pytest

import headrace

from .peers.process import PeerError
from .schemas import define, define_evolving, define_keyed, map_of, not_null, row

# tests/types/options_test.cc holds this page to the option table.
PAGE = (Path(__file__).parents[2] / "docs/options.md").read_text().partition("<!-- Generated")[2]
CLASSIFIED = set(re.findall(r"^(?:\| )?`([^`]+)`", PAGE, re.MULTILINE))
LEFT_TO_OTHERS = set(re.findall(r"`([^`]+)`", PAGE.partition("## Left to other jobs")[2]))

COLUMNS = {"n": "INT", "s": "STRING"}
ROWS = [{"id": 1, "n": 2, "s": "+I"}]


def keys_of(option):
    """The older keys of the text formats, such as `header`, are only those of format tables."""
    older = option["older_keys"] if option["owner"] == "CoreOptions" else []
    return [key.replace("#", "*") for key in (option["key"], *older)]


def values_of(option):
    return ["true", "false"] if option["type"] == "Boolean" else option["choices"]


def test_every_key_of_java_is_classified(java):
    keys = {key for option in java.options() for key in keys_of(option)}
    assert len(keys) > 300
    assert keys - CLASSIFIED == set()


def test_every_key_of_spark_is_classified(spark):
    keys = set(spark.option_keys())
    assert "write.merge-schema" in keys
    assert keys - CLASSIFIED == set()


def test_what_java_cannot_parse_is_not_stored(newest_java, ours, new_table):
    table = new_table(ours, define_keyed(COLUMNS))
    for option in newest_java.options():
        # Java declares this list of columns as a number, and never reads it as one.
        if option["type"] in ("String", "Map") or option["key"] == "orc.column.encoding.direct":
            continue
        with pytest.raises(headrace.HeadraceError, match=re.escape(option["key"])):
            ours.alter(table, ("set", option["key"], "nonsense"))


def test_javas_defaults_stop_nothing(newest_java, ours, new_table):
    defaults = {o["key"]: o["default"] for o in newest_java.options() if values_of(o)}
    options = {key: value for key, value in defaults.items() if value is not None}
    assert ours.read(new_table(ours, define(COLUMNS, options=options), ROWS)) == ROWS


def test_the_switches_of_other_jobs_stop_no_write(newest_java, ours, new_table):
    table = new_table(ours, define_keyed(COLUMNS))
    options = {
        option["key"]: next(value for value in values_of(option) if value != option["default"])
        for option in newest_java.options()
        if option["key"] in {*LEFT_TO_OTHERS, "streaming-read-overwrite"} and values_of(option)
    }
    assert {"streaming-read-overwrite", "commit.force-compact"} < options.keys()
    store(table, options)
    ours.write(table, ROWS)
    assert ours.read(table) == ROWS


def test_what_java_holds_immutable_is_not_altered(java, ours, new_table):
    table = new_table(ours, define_keyed(COLUMNS), ROWS)
    immutable = [option for option in java.options() if option["immutable"]]
    assert len(immutable) > 15
    for option in immutable:
        value = next((v for v in values_of(option) if v != option["default"]), "2")
        refusal = f"'{re.escape(option['key'])}'.* cannot be changed"
        with pytest.raises(headrace.InvalidArgumentError, match=refusal):
            ours.alter(table, ("set", option["key"], "s" if option["type"] == "String" else value))


def store(table, options):
    """Adds options to the first schema, with no check by any implementation."""
    file = table / "schema/schema-0"
    schema = json.loads(file.read_text())
    file.write_text(json.dumps(schema | {"options": schema["options"] | options}))


APPEND = define(COLUMNS | {"r": row(a="INT"), "a.b": "INT"})
KEYED = define_keyed(COLUMNS)
WRITE_ONLY = define_keyed(COLUMNS, options={"write-only": "true"})
SUMMED = define_keyed(COLUMNS, options={"merge-engine": "aggregation"})
SHREDDED = define({"m": map_of(not_null("STRING"), "INT")})
ADAPTIVE = {"variant.shredding.inferenceMode": "adaptive"}

# The last option of each is the one that our refusal names.
UNOPENABLE = [
    (APPEND, {"streaming-read-overwrite": "true"}),
    (APPEND, {"table-read.sequence-number.enabled": "true"}),
    (APPEND, {"changelog-producer": "input"}),
    (APPEND, {"changelog.num-retained.min": "0"}),
    (APPEND, {"changelog.num-retained.max": "9"}),
    (APPEND, {"snapshot.num-retained.max": "9"}),
    (APPEND, {"manifest-sort.enabled": "true"}),
    (APPEND, {"record-level.time-field": "absent"}),
    (APPEND, {"record-level.time-field": "s"}),
    (APPEND, {"variant.shredding.maxInferBufferRow": "0"}),
    (APPEND, {"variant.shredding.minFieldCardinalityRatio": "2"}),
    (APPEND, ADAPTIVE | {"variant.shredding.adaptive.retentionRatio": "0.5"}),
    (APPEND, {"fields.a.b.stats-mode": "full"}),
    (APPEND, {"fields.r.pk-btree.index.options": "{}"}),
    (APPEND, {"data-file.external-paths.weights": "heavy"}),
    (APPEND, {"global-index.external-path": "/indexes"}),
    (APPEND, {"consumer-id": ""}),
    (APPEND, {"pk-btree.index.columns": ""}),
    (APPEND, {"scan.timestamp": ""}),
    (APPEND, {"stream-scan-mode": "compact-bucket-table"}),
    (KEYED, {"sequence.field": ""}),
    (APPEND, {"fieldset": "mine"}),
    (APPEND, {"fields.n.map.storage-layout": "default"}),
    (APPEND, {"data-evolution.nested-field.enabled": "true"}),
    (SHREDDED, {"fields.m.map.storage-layout": "shared-shredding", "file.format": "avro"}),
    (KEYED, {"bucket": "1", "manifest-sort.enabled": "true", "manifest-sort.partition-field": "n"}),
    (KEYED, {"row-tracking.enabled": "true"}),
    (KEYED, {"merge-engine": "partial-update", "fields.n, s.sequence-group": ""}),
    (SUMMED, {"fields.id.aggregate-function": "total"}),
    (SUMMED, {"sequence.field": "n", "fields.n.aggregate-function": "max"}),
    (WRITE_ONLY, {"changelog-producer": "lookup", "streaming-read-overwrite": "true"}),
    (WRITE_ONLY, {"merge-engine": "first-row", "deletion-vectors.enabled": "true"}),
    (WRITE_ONLY, {"deletion-vectors.enabled": "true", "changelog-producer": "full-compaction"}),
]


@pytest.mark.parametrize(("schema", "options"), UNOPENABLE, ids=[str(o) for _, o in UNOPENABLE])
def test_a_table_that_java_cannot_open_is_not_made(newest_java, ours, new_table, schema, options):
    named = re.escape([*options][-1])
    with pytest.raises(headrace.HeadraceError, match=named):
        new_table(ours, schema | {"options": schema["options"] | options})
    table = new_table(ours, schema)
    with pytest.raises(headrace.HeadraceError, match=named):
        ours.alter(table, *(("set", key, value) for key, value in options.items()))

    assert newest_java.read(table) == []
    store(table, options)
    with pytest.raises(PeerError):
        newest_java.read(table)


@pytest.mark.parametrize(
    "options",
    [{"data-file.path-directory": ""}, {"scan.tag-name": "none"}, {"scan.snapshot-id": "9"}],
)
def test_a_table_that_pypaimon_cannot_open_is_not_made(pypaimon, ours, new_table, options):
    with pytest.raises(headrace.InvalidArgumentError, match=re.escape(*options)):
        new_table(ours, define(COLUMNS, options=options))
    table = new_table(ours, define(COLUMNS), ROWS)
    store(table, options)
    with pytest.raises(PeerError):
        pypaimon.read(table)


def test_a_table_whose_files_may_hold_parts_of_a_row_is_refused(newest_java, ours, new_table):
    key = "data-evolution.nested-field.enabled"
    rows = [{"id": 1, "r": {"a": 1, "b": 2}}]
    table = new_table(newest_java, define_evolving({"r": row(a="INT", b="INT")}), rows)
    opened_before = ours.open(table)
    newest_java.alter(table, ("set", key, "true"))
    newest_java.write(table, rows)

    for use in (
        lambda: ours.read(table),
        lambda: ours.write(table, rows),
        lambda: ours.update(table, [{"_ROW_ID": 0, "r": None}]),
        lambda: ours.open(table, {key: "false"}),
        lambda: ours.alter(table, ("unset", key)),
        opened_before.to_arrow,
    ):
        with pytest.raises(headrace.HeadraceError, match=key):
            use()


def test_a_table_without_the_copies_of_its_key_is_read_and_written(java, ours, new_table):
    table = new_table(
        java, define_keyed(COLUMNS, options={"data-file.thin-mode": "true", "bucket": "1"}), ROWS
    )
    rows = [{"id": 0, "n": 0, "s": "new"}, *ROWS]
    ours.write(table, rows[:1])
    assert ours.read(table) == java.read(table) == rows
