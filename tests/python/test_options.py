"""Which options a caller may give, store, override and change."""

import json

import pytest

import headrace
from headrace import AtomicType
from headrace import SchemaChange as Change

FRAME = {"id": [1, 2], "v": [10, 20], "t": [1, 1]}
STOPPED = "headrace.stream-writer-stopped"
SUM = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}
GROUP = {"merge-engine": "partial-update", "fields.t.sequence-group": "v"}


@pytest.fixture
def create(path):
    def create(options=None):
        headrace.write(path, FRAME, primary_keys=["id"], options=options)
        return headrace.open_table(path)

    return create


def stored_options(path):
    return json.loads(max(path.glob("schema/*")).read_text())["options"]


def store(path, options):
    """As another engine would."""
    file = path / "schema/schema-0"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"options": options}))


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("deletion-vectors.enable", "deletion-vectors.enabled"),
        ("changelog-produce", "changelog-producer"),
        ("Merge_Engine", "merge-engine"),
        ("scan.snapshot_id", "scan.snapshot-id"),
        ("sink.paralelism", "sink.parallelism"),
        ("fields.v.agregate-function", "fields.v.aggregate-function"),
        ("parquet.blocksize", "parquet.block.size"),
    ],
)
def test_a_misspelt_option_is_refused_with_the_near_key(create, path, key, meant):
    refused = pytest.raises(headrace.InvalidArgumentError, match=f"'{key}'.*did you mean '{meant}'")
    with refused:
        create({key: "5"})
    assert not path.exists()
    table = create()
    with refused:
        create({key: "5"})
    with refused:
        table.copy({key: "5"})
    with refused:
        table.alter([Change.set_option(key, "5")])


def test_a_misspelt_option_that_a_table_has_is_warned_of_and_can_be_removed(create, path):
    create()
    store(path, {"target-file-sise": "1 mb"})
    with pytest.warns(UserWarning, match="did you mean 'target-file-size'") as caught:
        headrace.write(path, FRAME)
    assert caught[0].filename == __file__
    headrace.open_table(path).alter([Change.remove_option("target-file-sise")])
    assert stored_options(path) == {}


def test_keys_of_other_engines_and_of_the_user_are_stored_and_stop_nothing(create, path):
    options = {
        "write.native.enabled": "true",
        "commit.native.enabled": "true",
        "streaming-read-overwrite": "true",
        "scan.mode": "latest",
        "sink.parallelism": "4",
        "parquet.filter.columnindex.enabled": "false",
        "owner": "me",
    }
    assert create(options).to_arrow().to_pydict() == FRAME
    assert stored_options(path) == options


def test_a_bad_value_that_another_engine_stored_for_itself_stops_no_new_column(create, path):
    create()
    store(path, {"sink.parallelism": "many"})
    headrace.write(path, {"id": [3], "new": [1]}, add_columns=True)
    assert headrace.open_table(path).field_names == ["id", "v", "t", "new"]


def test_a_caller_only_option_is_neither_stored_nor_taken_from_a_table(create, path):
    table = create({STOPPED: True})
    assert stored_options(path) == {}
    with pytest.raises(headrace.InvalidArgumentError, match=f"'{STOPPED}' is never stored"):
        table.alter([Change.set_option(STOPPED, True)])
    assert (
        table.copy({STOPPED: True}).alter([Change.update_comment("c")]).options[STOPPED] == "true"
    )
    assert stored_options(path) == {}
    (path / "schema/schema-1").unlink()
    store(path, {STOPPED: "true"})
    assert headrace.open_table(path).options == {}


def test_altering_an_option_brings_no_deleted_row_back(create):
    key = "aggregation.remove-record-on-delete"
    table = create(SUM | {key: "true"})
    table.delete({"id": [1]})
    for change in (Change.set_option(key, False), Change.remove_option(key)):
        with pytest.raises(headrace.InvalidArgumentError, match=f"'{key}'.*cannot be changed"):
            table.alter([change])
    assert table.to_arrow().to_pydict() == {"id": [2], "v": [20], "t": [1]}


@pytest.mark.parametrize(
    ("options", "key", "value"),
    [
        ({}, "ignore-delete", "true"),
        ({}, "deduplicate.ignore-delete", "true"),
        ({"deduplicate.ignore-delete": "true"}, "ignore-delete", "false"),
        ({}, "sequence.field", "t"),
        ({"sequence.field": "t"}, "sequence.field.sort-order", "descending"),
        (SUM, "fields.v.aggregate-function", "max"),
        (SUM, "fields.t.aggregate-function", "sum"),
        (SUM, "fields.default-aggregate-function", "sum"),
        (SUM, "fields.v.ignore-retract", "true"),
        (GROUP, "fields.t.sequence-group", ""),
        (GROUP, "partial-update.remove-record-on-sequence-group", "t"),
        ({"merge-engine": "partial-update"}, "fields.t.sequence-group", "v"),
        ({"merge-engine": "partial-update"}, "partial-update.remove-record-on-delete", "true"),
    ],
)
def test_no_option_by_which_stored_rows_merge_is_altered_or_overridden(create, options, key, value):
    table = create(options)
    named = key.removeprefix("deduplicate.")
    with pytest.raises(headrace.InvalidArgumentError, match=f"'{named}'.*cannot be changed"):
        table.alter([Change.set_option(key, value)])
    with pytest.raises(headrace.InvalidArgumentError, match=f"'{named}'.*cannot be overridden"):
        table.copy({key: value})
    with pytest.raises(headrace.InvalidArgumentError, match=f"'{named}'.*cannot be overridden"):
        create({key: value})


@pytest.mark.parametrize(
    ("options", "key"),
    [
        (SUM, "fields.v.aggregate-function"),
        (GROUP, "fields.t.sequence-group"),
        ({"ignore-delete": "true"}, "ignore-delete"),
        ({"ignore-update-before": "true"}, "ignore-update-before"),
        ({"dynamic-bucket.initial-buckets": "2"}, "dynamic-bucket.initial-buckets"),
    ],
)
def test_a_fixed_option_is_not_removed(create, options, key):
    with pytest.raises(headrace.InvalidArgumentError, match=f"'{key}'.*cannot be changed"):
        create(options).alter([Change.remove_option(key)])


def test_an_option_that_shows_rows_elsewhere_is_not_switched_off(create, path):
    create()
    store(path, {"type": "format-table"})
    table = headrace.open_table(path)
    with pytest.raises(headrace.InvalidArgumentError, match=r"'type'.*cannot be changed"):
        table.alter([Change.remove_option("type")])
    with pytest.raises(headrace.InvalidArgumentError, match=r"'type'.*cannot be overridden"):
        table.copy({"type": "table"})


def test_a_new_column_takes_merge_options_until_it_is_written(create, path):
    table = create(SUM).alter([Change.add_column("n", AtomicType("BIGINT"))])
    table.alter([Change.set_option("fields.n.aggregate-function", "sum")])
    for _ in range(2):
        headrace.write(path, {"id": [1], "n": [4]})
    assert headrace.open_table(path).to_arrow()["n"].to_pylist() == [8, None]
    with pytest.raises(headrace.InvalidArgumentError, match="cannot be changed"):
        table.alter([Change.set_option("fields.n.aggregate-function", "max")])


def test_a_sequence_group_grows_by_a_new_column_and_a_renamed_one_keeps_its_function(create):
    options = GROUP | {"fields.v.aggregate-function": "sum"}
    changes = [
        Change.add_column("n", AtomicType("INT")),
        Change.rename_column("v", "w"),
        Change.set_option("fields.t.sequence-group", "w,n"),
    ]
    assert create(options).alter(changes).options["fields.w.aggregate-function"] == "sum"


def test_a_table_that_takes_no_deletes_may_begin_to_ignore_them(create):
    table = create({"merge-engine": "partial-update"})
    table = table.alter([Change.set_option("ignore-delete", True)])
    table.delete({"id": [1]})
    assert table.to_arrow().to_pydict() == FRAME


def test_a_choice_in_another_case_is_no_change(create):
    table = create({"merge-engine": "Aggregation"}).copy({"merge-engine": "aggregation"})
    assert table.to_arrow().to_pydict() == FRAME
