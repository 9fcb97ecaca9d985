"""Lance and Vortex files, which go through their makers' packages."""

import math
import os
import struct
import subprocess
import sys
import textwrap
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headrace

each_format = pytest.mark.parametrize("format_", ["lance", "vortex"])

SCALARS = [
    (pa.bool_(), st.booleans()),
    (pa.int8(), st.integers(-128, 127)),
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.float32(), st.floats(width=32)),
    (pa.float64(), st.floats()),
    (pa.string(), st.text()),
    (pa.binary(), st.binary()),
    (pa.decimal128(4, 2), st.decimals("-99.99", "99.99", places=2)),
    (pa.decimal128(38, 0), st.integers(1 - 10**38, 10**38 - 1).map(Decimal)),
    (pa.date32(), st.dates()),
    (pa.timestamp("us"), st.datetimes(max_value=datetime(9999, 12, 30))),
    (pa.list_(pa.int16(), 2), st.lists(st.integers(-9, 9), min_size=2, max_size=2)),
]


def nullable(name, type_, values):
    """Lance holds no null ROW, so those alone are NOT NULL."""
    may_be_null = not pa.types.is_struct(type_)
    return pa.field(name, type_, may_be_null), st.none() | values if may_be_null else values


def array_of(kind):
    item, values = nullable("item", *kind)
    return pa.list_(item), st.lists(values, max_size=4)


def row_of(kinds):
    fields = [nullable(f"f{i}", *kind) for i, kind in enumerate(kinds)]
    values = st.fixed_dictionaries({field.name: cells for field, cells in fields})
    return pa.struct([field for field, _ in fields]), values


KINDS = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: inner.map(array_of) | st.lists(inner, min_size=1, max_size=3).map(row_of),
    max_leaves=4,
)


@st.composite
def sliced_tables(draw):
    row_type, values = row_of(draw(st.lists(KINDS, min_size=1, max_size=3)))
    rows = draw(st.lists(values, min_size=2, max_size=12))
    table = pa.Table.from_pylist(rows, pa.schema(list(row_type)))
    return table.slice(draw(st.integers(0, len(rows) - 1)))


def create(path, format_, schema, options=None):
    catalog = headrace.CatalogFactory.create({"warehouse": str(path.parent.parent)})
    catalog.create_database(path.parent.stem, True)
    options = {"file.format": format_} | (options or {})
    name = f"{path.parent.stem}.{path.name}"
    catalog.create_table(name, headrace.Schema.from_pyarrow_schema(schema, options=options))
    return catalog.get_table(name)


def write(path, format_, data, **arguments):
    headrace.write(path, data, options={"file.format": format_}, **arguments)
    return headrace.open_table(path)


def data_files(path):
    return sorted(path.rglob("data-*"))


def run_python(script, *arguments, scratch):
    """Runs a script with a directory of its own for temporary files, and returns its output."""
    scratch.mkdir()
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=60,
        env=os.environ | {"TMPDIR": str(scratch)},
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@each_format
@settings(max_examples=30)
@given(data=sliced_tables())
def test_random_tables_come_back_unchanged(tmp_path_factory, format_, data):
    table = write(tmp_path_factory.mktemp("random") / "shop.db/orders", format_, data)
    assert repr(table.to_arrow().to_pylist()) == repr(data.to_pylist())


@each_format
def test_zeros_keep_their_sign_in_long_runs(path, format_):
    values = [0.0] * 3000 + [-0.0] * 3000 + [math.nan, None, 1.5] * 1000
    table = write(path, format_, pa.table({"x": pa.array(values, pa.float64())}))
    assert repr(table.to_arrow()["x"].to_pylist()) == repr(values)


@each_format
def test_slices_of_rows_within_rows(path, format_):
    inner = pa.field("inner", pa.struct({"s": pa.string()}), nullable=False)
    schema = pa.schema([pa.field("r", pa.struct([inner, ("n", pa.int32())]), nullable=False)])
    rows = [{"r": {"inner": {"s": str(i)}, "n": i}} for i in range(25)]
    create(path, format_, schema, {"target-file-row-num": "10"})
    headrace.write(path, pa.Table.from_pylist(rows, schema))

    assert len(data_files(path)) == 3
    assert headrace.open_table(path).to_arrow().to_pylist() == rows


@each_format
def test_decimals_with_the_alignment_of_an_ipc_file(path, format_):
    expected = pa.array(map(Decimal, range(20_000)), pa.decimal128(20, 0))
    buffer = pa.array([bytes(8) + expected.buffers()[1].to_pybytes()]).buffers()[2].slice(8)
    shifted = pa.Array.from_buffers(expected.type, len(expected), [None, buffer])

    assert buffer.address % 16 == 8
    assert write(path, format_, pa.table({"d": shifted})).to_arrow() == pa.table({"d": expected})


def test_several_writes_roll_into_several_lance_files_of_one_snapshot(path):
    schema = pa.schema({"id": pa.int64(), "text": pa.string()})
    table = create(path, "lance", schema, {"target-file-size": "256kb"})
    builder = table.new_batch_write_builder()
    writer, commit = builder.new_write(), builder.new_commit()
    ids = range(40_000)
    texts = [f"{id_:040}" for id_ in ids]
    for start in ids[::10_000]:
        first, second = slice(start, start + 5000), slice(start + 5000, start + 10_000)
        writer.write_pandas(pd.DataFrame({"id": ids[first], "text": texts[first]}))
        writer.write_arrow(pa.table([ids[second], texts[second]], schema))
    commit.commit(writer.prepare_commit())
    writer.close()
    commit.close()

    assert table.snapshot_manager().get_latest_snapshot().id == 1
    assert len(data_files(path)) > 2
    assert {file.suffix for file in data_files(path)} == {".lance"}
    assert table.to_arrow().sort_by("id").to_pydict() == {"id": list(ids), "text": texts}


def test_lance_files_are_of_version_2_0(path):
    write(path, "lance", {"id": [1]})
    [file] = data_files(path)
    # The footer spells that version as 0.3.
    assert struct.unpack("<HH4s", file.read_bytes()[-8:]) == (0, 3, b"LANC")


@each_format
def test_a_long_file_is_read_in_order_in_many_batches(path, format_):
    data = pa.table({"id": range(150_000)})
    batches = list(write(path, format_, data).to_arrow_batch_reader())

    assert len(data_files(path)) == 1
    assert max(map(len, batches)) < 20_000
    assert pa.Table.from_batches(batches) == data


@each_format
def test_a_file_with_none_of_the_chosen_columns_still_has_its_rows(path, format_):
    added = headrace.SchemaChange.add_column("note", headrace.AtomicType("STRING"))
    table = write(path, format_, {"id": [1, 2, 3]}).alter([added])
    assert table.to_arrow(["note"]).to_pydict() == {"note": [None] * 3}


@each_format
def test_column_names_are_not_parsed(path, format_):
    names = ["a", "`a`", "a`b", "a b", "*", "é", *(["a.b"] if format_ == "vortex" else [])]
    table = write(path, format_, {name: [i] for i, name in enumerate(names)})
    for i, name in enumerate(names):
        assert table.to_arrow([name]).to_pydict() == {name: [i]}


@each_format
def test_paths_are_not_taken_for_urls(tmp_path, format_):
    parts = ["a/b", "a%2Fb", "50%", "x=1", "a b", "#", "?q", "é語", "a:b", "\x01", "..", None]
    path = tmp_path / "a%20b #?é" / "shop.db" / "orders"
    data = pa.table({"id": range(len(parts)), "part": parts})
    assert write(path, format_, data, partition_keys=["part"]).to_arrow().sort_by("id") == data


@pytest.mark.parametrize(
    ("format_", "name", "type_"),
    [
        ("lance", "odd", pa.map_(pa.string(), pa.int32())),
        ("lance", "odd", pa.list_(pa.timestamp("us", "UTC"))),
        ("lance", "odd.name", pa.int32()),
        ("vortex", "odd", pa.map_(pa.string(), pa.int32())),
        # Its reader takes a null inner ROW for a null outer one.
        ("vortex", "odd", pa.struct({"only": pa.struct({"x": pa.int32()})})),
    ],
    ids=str,
)
def test_columns_that_a_library_cannot_hold_are_refused(path, format_, name, type_):
    with pytest.raises(headrace.UnsupportedError, match=name):
        create(path, format_, pa.schema({name: type_}))
    assert not path.exists()


@pytest.mark.parametrize(
    ("format_", "values"),
    [
        pytest.param("lance", [{"x": 1}, None], id="lance-null-row"),
        pytest.param("lance", [[{"x": 1}, None]], id="lance-null-row-in-an-array"),
        pytest.param("vortex", [datetime(9999, 12, 31)], id="vortex-last-day"),
        pytest.param("vortex", [[datetime.max]], id="vortex-last-day-in-an-array"),
        pytest.param("vortex", ["x" * (2**20 - 15)], id="vortex-long-text"),
    ],
)
def test_values_that_a_library_would_lose_are_refused(path, format_, values):
    data = pa.table({"odd": values})
    create(path, format_, data.schema)
    with pytest.raises(headrace.InvalidDataError, match="odd"):
        headrace.write(path, data)
    assert data_files(path) == []


@each_format
def test_the_largest_values_that_are_not_refused(path, format_):
    data = pa.table(
        {
            "at": [datetime(9999, 12, 30, 22, 0, 0, 999_999), datetime.min] * 2,
            "day": [date.max, date.min] * 2,
            "text": ["x" * (2**20 - 16), ""] * 2,
            "bytes": [b"z" * 2**21, b""] * 2,
        }
    )
    assert write(path, format_, data).to_arrow() == data


@each_format
@pytest.mark.parametrize("damage", ["cut", "emptied", "overwritten"])
def test_a_damaged_file_is_named(path, format_, damage):
    table = write(path, format_, {"text": [f"row {i}" for i in range(1000)]})
    [file] = data_files(path)
    content = file.read_bytes()
    overwritten = content[:-200] + b"\xff" * 192 + content[-8:]
    file.write_bytes({"cut": content[:-20], "emptied": b"", "overwritten": overwritten}[damage])

    with pytest.raises(headrace.CorruptTableError, match=file.name):
        table.to_arrow()


@each_format
def test_the_command_writes_and_reads(run, path, tmp_path, format_):
    source = tmp_path / "orders.csv"
    source.write_text("id,item\n1,tea\n2,café\n", encoding="utf-8")
    run("write", path, source, "--option", f"file.format={format_}")

    assert [file.suffix for file in data_files(path)] == [f".{format_}"]
    assert headrace.open_table(path).to_arrow()["item"].to_pylist() == ["tea", "café"]
    assert "café" in run("read", path).stdout


@each_format
@pytest.mark.parametrize(
    "stand_in",
    ["None", "types.SimpleNamespace(__version__='0.1.0')", "types.SimpleNamespace()"],
    ids=["missing", "too-old", "another-package"],
)
def test_an_unfit_extra_is_reported_when_it_is_needed(path, tmp_path, format_, stand_in):
    write(path, format_, {"id": [1]})
    script = f"""
        import sys, types
        sys.modules["{format_}"] = {stand_in}
        import headrace

        old = headrace.open_table(sys.argv[1])
        catalog = headrace.CatalogFactory.create({{"warehouse": sys.argv[2]}})
        catalog.create_table("shop.new", old.schema())
        builder = catalog.get_table("shop.new").new_batch_write_builder()
        for step in (builder.new_write, old.to_arrow):
            try:
                step()
            except headrace.UnsupportedError as error:
                print(error)
        """
    output = run_python(script, path, tmp_path, scratch=tmp_path / "scratch")
    assert output.count(f"pip install 'headrace[{format_}]'") == 2


def test_other_formats_import_neither_library(path, tmp_path):
    script = """
        import sys, headrace
        headrace.write(sys.argv[1], {"id": [1]})
        headrace.open_table(sys.argv[1]).to_arrow()
        print(sorted({"lance", "vortex"} & set(sys.modules)))
        """
    assert run_python(script, path, scratch=tmp_path / "scratch") == "[]\n"


@each_format
@pytest.mark.parametrize("ending", ["del writer", "pass"])
def test_an_unfinished_writer_leaves_nothing(path, tmp_path, format_, ending):
    create(path, format_, pa.schema({"id": pa.int64()}), {"target-file-row-num": "20000"})
    # Enough files that some are being written when the script ends.
    script = f"""
        import sys, headrace, numpy, pyarrow
        writer = headrace.open_table(sys.argv[1]).new_batch_write_builder().new_write()
        writer.write_arrow(pyarrow.table({{"id": numpy.arange(1_010_000)}}))
        {ending}
        """
    run_python(script, path, scratch=tmp_path / "scratch")
    assert data_files(path) == []
    assert list((tmp_path / "scratch").iterdir()) == []


@each_format
def test_the_interpreter_exits_with_a_read_unfinished(path, tmp_path, format_):
    write(path, format_, {"id": range(100_000)})
    script = """
        import sys, headrace
        reader = headrace.open_table(sys.argv[1]).to_arrow_batch_reader()
        print(reader.read_next_batch()["id"][0])
        """
    assert run_python(script, path, scratch=tmp_path / "scratch") == "0\n"


def test_vortex_works_in_a_forked_child_only_until_the_parent_has_used_it(path, tmp_path):
    create(path, "vortex", pa.schema({"id": pa.int64()}))
    script = """
        import os, signal, sys, headrace, vortex

        def write_in_a_child():
            if os.fork() == 0:
                signal.alarm(20)
                try:
                    headrace.write(sys.argv[1], {"id": [1]})
                    print("written", flush=True)
                except headrace.UnsupportedError as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()

        write_in_a_child()
        headrace.open_table(sys.argv[1]).to_arrow()
        write_in_a_child()
        """
    before, after = run_python(script, path, scratch=tmp_path / "scratch").splitlines()
    assert before == "written"
    assert "forked" in after
