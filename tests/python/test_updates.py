"""Writing some of the columns, and updating columns by row id."""

import random

import pyarrow as pa
import pytest

import headrace
from headrace import AtomicType, CommitConflictError, InvalidDataError, SchemaChange, VectorType

BLOB = pa.large_binary()
COLUMNS = {"id": pa.int64(), "label": pa.string(), "score": pa.float64(), "image": BLOB}


def prepare(table, changes):
    return table.new_batch_write_builder().new_update().update_by_arrow_with_row_id(changes)


def commit(table, messages):
    table.new_batch_write_builder().new_commit().commit(messages)


@pytest.fixture
def table(create_evolving, path):
    """Two files of three rows, whose ids are also their row ids."""
    table = create_evolving(COLUMNS, {"target-file-row-num": 3, "vector.file.format": "parquet"})
    headrace.write(path, {"id": range(6), "label": list("abcdef"), "image": [b"old"] * 6})
    return table


def test_a_write_type_leaves_columns_to_be_added_later(table):
    builder = table.new_batch_write_builder()
    writer = builder.new_write().with_write_type(["image", "id"])
    writer.write_row([b"new", 6])
    writer.write_arrow({"id": [7]})
    for refused in (
        lambda: writer.write_row({"label": "x"}),
        lambda: writer.write_arrow({"label": ["x"]}),
    ):
        with pytest.raises(InvalidDataError, match="'label' is not in the write type"):
            refused()
    messages = writer.prepare_commit()
    assert [file.write_cols for file in messages[0].new_files] == [["id"], ["image"]]
    commit(table, messages)
    commit(table, prepare(table, {"_ROW_ID": [7], "label": ["late"]}))
    assert table.to_arrow().slice(6).to_pylist() == [
        {"id": 6, "label": None, "score": None, "image": b"new"},
        {"id": 7, "label": "late", "score": None, "image": None},
    ]
    with pytest.raises(headrace.InvalidArgumentError, match="not in a sidecar"):
        builder.new_write().with_write_type(["image"])


def test_without_data_evolution_a_write_type_stores_nulls(path):
    headrace.write(path, {"day": ["mon"], "a": [1], "b": [2]}, partition_keys="day")
    table = headrace.open_table(path)
    builder = table.new_batch_write_builder()
    writer = builder.new_write().with_write_type(["b", "day"])
    writer.write_row([3, "mon"])
    commit(table, writer.prepare_commit())
    assert table.to_arrow().to_pylist()[1] == {"day": "mon", "a": None, "b": 3}
    with pytest.raises(headrace.InvalidArgumentError, match=r"'day'.*partition key"):
        builder.new_write().with_write_type(["b"])
    with pytest.raises(headrace.InvalidArgumentError, match=r"data-evolution\.enabled"):
        prepare(table, {"_ROW_ID": [0], "a": [1]})


def test_embeddings_are_added_without_touching_the_images(table, path):
    table = table.alter([SchemaChange.add_column("v", VectorType(True, AtomicType("FLOAT"), 2))])
    ids = table.to_arrow(["_ROW_ID"])["_ROW_ID"]
    images = {file: file.read_bytes() for file in path.glob("*/*.blob")}
    for file in images:
        file.unlink()
    messages = prepare(table, {"_ROW_ID": ids, "v": [[i, -i] for i in range(6)]})
    assert [(f.write_cols, f.first_row_id) for m in messages for f in m.new_files] == [
        (["v"], 0),
        (["v"], 3),
    ]
    commit(table, messages)
    for file, content in images.items():
        file.write_bytes(content)
    assert table.to_arrow(["image", "v"]).to_pydict() == {
        "image": [b"old"] * 6,
        "v": [[i, -i] for i in range(6)],
    }


@pytest.mark.parametrize("seed", range(8))
def test_random_appends_and_updates_match_a_list_of_rows(create_evolving, path, tmp_path, seed):
    rng = random.Random(seed)
    makers = {
        "n": (pa.int64(), lambda: rng.randrange(100)),
        "text": (pa.string(), lambda: "t" * rng.randrange(9)),
        "v": (pa.list_(pa.float32(), 2), lambda: [rng.randrange(9), 0.5]),
        "w": (pa.list_(pa.int32(), 1), lambda: [rng.randrange(9)]),
        "one": (BLOB, lambda: rng.randbytes(rng.randrange(60))),
        "out": (BLOB, lambda: rng.randbytes(rng.randrange(9))),
        "many": (pa.list_(BLOB), lambda: [rng.randbytes(3), None][: rng.randrange(3)]),
    }
    types = {"part": pa.int32()} | {name: type_ for name, (type_, _) in makers.items()}
    options = {
        "file.format": ["parquet", "orc", "avro"][seed % 3],
        "vector.file.format": ["parquet", "avro"][seed % 2],
        "target-file-row-num": 25,
        "blob.target-file-size": "300",
        "vector.target-file-size": "100",
        "blob-descriptor-field": "out",
        "blob-external-storage-field": "out",
        "blob-external-storage-path": tmp_path / "outside",
    }
    table = create_evolving(types, options, partition_keys=["part"])

    def cells():
        return {name: make() if rng.random() < 0.8 else None for name, (_, make) in makers.items()}

    def frame(rows, names):
        return pa.Table.from_pylist(rows, pa.schema((n, types.get(n, pa.int64())) for n in names))

    model = []
    for _ in range(12):
        names = rng.sample(list(makers), rng.randint(1, len(makers)))
        if not model or rng.random() < 0.3:
            rows = [cells() | {"part": rng.randrange(2)} for _ in range(rng.randint(1, 70))]
            writer = table.new_batch_write_builder().new_write().with_write_type(["part", *names])
            writer.write_arrow(frame(rows, ["part", *names]))
            commit(table, writer.prepare_commit())
            rows.sort(key=lambda row, first=rows[0]["part"]: row["part"] != first)
            model += [row | dict.fromkeys(set(makers) - set(names)) for row in rows]
        else:
            ids = rng.sample(range(len(model)), rng.choice([1, len(model) // 2 + 1, len(model)]))
            rows = [cells() | {"_ROW_ID": id_} for id_ in (sorted(ids) if seed % 2 else ids)]
            commit(table, prepare(table, frame(rows, ["_ROW_ID", *names])))
            for row in rows:
                model[row["_ROW_ID"]] |= {name: row[name] for name in names}
        found = table.to_arrow([*types, "_ROW_ID"]).to_pylist()
        assert {row.pop("_ROW_ID"): row for row in found} == dict(enumerate(model))

    builder = table.new_read_builder()
    builder.with_filter(builder.new_predicate_builder().less_than("n", 30))
    found = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    assert found.num_rows == sum(row["n"] is not None and row["n"] < 30 for row in model)


def test_row_ids_can_be_filtered(table):
    builder = table.new_read_builder().with_projection(["label"])
    builder.with_filter(builder.new_predicate_builder().equal("_ROW_ID", 4))
    (split,) = builder.new_scan().plan().splits()
    assert (split.row_count, builder.new_read().to_arrow([split]).to_pylist()) == (
        3,
        [{"label": "e"}],
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"_ROW_ID": [1, 1], "label": ["x", "y"]}, "1 twice"),
        ({"_ROW_ID": [0, 6], "label": ["x", "y"]}, "6, which no row"),
        ({"_ROW_ID": [-1], "label": ["x"]}, "-1, which no row"),
        ({"_ROW_ID": [0, None], "label": ["x", "y"]}, "'_ROW_ID', row 1"),
        ({"label": ["x"]}, "'_ROW_ID' is missing"),
        ({"_ROW_ID": [0], "id": [0.5]}, "'id', row 0"),
        ({"_ROW_ID": [0], "lable": ["x"]}, "'lable'"),
        ({"_ROW_ID": [0]}, "needs a column"),
    ],
)
def test_a_bad_update_is_refused_and_leaves_no_file(table, path, files_in, changes, message):
    before = files_in(path)
    with pytest.raises(headrace.HeadraceError, match=message):
        prepare(table, changes)
    assert files_in(path) == before


def test_an_update_type_picks_columns_that_must_be_there(table):
    update = table.new_batch_write_builder().new_update().with_update_type(["score"])
    with pytest.raises(InvalidDataError, match="'score' is missing"):
        update.update_by_arrow_with_row_id({"_ROW_ID": [0], "label": ["x"]})
    commit(
        table, update.update_by_arrow_with_row_id({"_ROW_ID": [0], "label": ["x"], "score": [1]})
    )
    assert table.to_arrow(["label", "score"]).to_pylist()[0] == {"label": "a", "score": 1}


@pytest.mark.parametrize("column", ["label", "image"])
def test_updates_conflict_only_over_the_same_column_of_the_same_file(table, column):
    value = {"label": "x", "image": b"x"}[column]
    first, neighbour, elsewhere = (
        prepare(table, {"_ROW_ID": [i], column: [value]}) for i in (0, 2, 3)
    )
    other_column = prepare(table, {"_ROW_ID": [0], "score": [1.5]})
    with pytest.raises(CommitConflictError, match="two updates in this commit"):
        commit(table, first + neighbour)
    commit(table, first)
    with pytest.raises(
        CommitConflictError, match=f"updated column '{column}' among the row ids 0 to 2"
    ):
        commit(table, neighbour)
    table.new_batch_write_builder().new_commit().abort(neighbour)
    commit(table, elsewhere + other_column)

    found = table.to_arrow()
    assert [i for i, cell in enumerate(found[column].to_pylist()) if cell == value] == [0, 3]
    assert found["score"][0].as_py() == 1.5


def test_an_update_survives_an_append_but_not_an_overwrite(table, path):
    first, second = (prepare(table, {"_ROW_ID": [i], "label": ["x"]}) for i in (0, 3))
    headrace.write(path, {"id": [6]})
    commit(table, first)
    headrace.write(path, {"id": [7]}, mode="overwrite")
    with pytest.raises(CommitConflictError, match="replaced the row ids 3 to 5"):
        commit(table, second)
    assert table.to_arrow(["id", "_ROW_ID"]).to_pylist() == [{"id": 7, "_ROW_ID": 7}]


def test_row_ids_that_a_compaction_stored_are_read(corpus):
    table = headrace.open_table(corpus / "tables/parquet_append_table_row_tracking_with_compact")
    before, after = (table.to_arrow([*table.field_names, "_ROW_ID"], id_) for id_ in (3, 4))
    assert after.sort_by("_ROW_ID") == before.sort_by("_ROW_ID")
    assert len(set(after["_ROW_ID"].to_pylist())) == 4


def test_an_update_through_a_pinned_handle_conflicts_with_all_since(table):
    pinned = table.copy({"scan.snapshot-id": 1})
    commit(table, prepare(table, {"_ROW_ID": [0], "label": ["theirs"]}))
    with pytest.raises(CommitConflictError, match="snapshot 2"):
        commit(pinned, prepare(pinned, {"_ROW_ID": [0], "label": ["ours"]}))
    commit(pinned, prepare(pinned, {"_ROW_ID": [0], "score": [1]}))
    assert table.to_arrow(["label", "score"]).to_pylist()[0] == {"label": "theirs", "score": 1}


def test_an_update_under_an_older_type_is_refused(create_evolving, path):
    old = create_evolving({"s": pa.struct({"a": pa.int32()})})
    old.alter([SchemaChange.add_column(["s", "z"], AtomicType("INT"))])
    headrace.write(path, {"s": [{"a": 2, "z": 20}, {"a": 3, "z": 30}]})
    with pytest.raises(CommitConflictError, match=r"'s'.*has changed"):
        commit(old, prepare(old, {"_ROW_ID": [0], "s": [{"a": 1}]}))
