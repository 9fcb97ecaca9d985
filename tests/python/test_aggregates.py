"""The aggregate functions of text, arrays, maps, bitmaps and sketches."""

import itertools
import math
import struct
import subprocess
import sys
import textwrap
from random import Random

import datasketches
import pyarrow as pa
import pytest

import headrace
from headrace import AtomicType, GenericRow, RowKind, SchemaChange

ITEM = pa.struct({"id": pa.int32(), "n": pa.int32(), "t": pa.string()})
ITEMS, TIMED = pa.list_(ITEM), pa.map_(pa.string(), ITEM)


def item(id_, n=None, t=None):
    return {"id": id_, "n": n, "t": t}


@pytest.fixture
def create(tmp_path):
    """Returns a function that creates a table in which `v` is aggregated, and `s` may order it."""
    numbers = itertools.count()

    def create(function, type_, settings=None, is_grouped=False, **own):
        options = {"merge-engine": "aggregation", "bucket": 1, "rowkind.field": "kind"}
        for key, value in {"aggregate_function": function, **own}.items():
            options[f"fields.v.{key.replace('_', '-')}"] = value
        if is_grouped:
            options |= {"merge-engine": "partial-update", "fields.s.sequence-group": "v"}
        field = type_ if isinstance(type_, pa.Field) else pa.field("v", type_)
        schema = pa.schema([("k", pa.int64()), field, ("s", pa.int64()), ("kind", pa.string())])
        path = tmp_path / f"shop.db/t{next(numbers)}"
        options |= settings or {}
        headrace.write(path, schema.empty_table(), primary_keys=["k"], options=options)
        return headrace.open_table(path)

    return create


def batch(table, values, **others):
    columns = {"k": [1] * len(values), "v": values, "s": [0] * len(values)}
    return pa.table(columns | {"kind": ["+I"] * len(values)} | others, schema=table.arrow_schema)


def write(table, values, **others):
    with table.transaction() as tx:
        tx.write(batch(table, values, **others))


def values_of(table):
    return table.to_arrow()["v"].to_pylist()


def bitmap32(*numbers):
    """The portable format, for sorted numbers below 65,536."""
    return struct.pack(f"<IIHHI{len(numbers)}H", 12346, 1, 0, len(numbers) - 1, 16, *numbers)


def bitmap64(*numbers, high=0):
    """A tree of one leaf, for the sorted low 16 bits of numbers that share the rest."""
    leaf = struct.pack("<BQBHB", 1, 1, 4, 0, 0) + high.to_bytes(6, "big") + bytes(8)
    slots = struct.pack(f"<IBIBBI{len(numbers)}H", 1, 0xFE, 1, 1, 2, len(numbers), *numbers)
    return leaf + slots + struct.pack("<QII", 1, 0, 0)


def hll(*numbers, lg_k=12):
    sketch = datasketches.hll_sketch(lg_k, datasketches.tgt_hll_type.HLL_4)
    for number in numbers:
        sketch.update(number)
    return sketch.serialize_compact()


def theta(*numbers):
    sketch = datasketches.update_theta_sketch()
    for number in numbers:
        sketch.update(number)
    return sketch.compact().serialize()


SETS = {"rbm32": bitmap32, "rbm64": bitmap64, "hll_sketch": hll, "theta_sketch": theta}
KEYED = {"nested_key": "id"}


@pytest.mark.parametrize(
    ("function", "options", "values", "result"),
    [
        ("nested_update", {}, [[item(1), None], None, [item(1)]], [item(1), item(1)]),
        ("nested_update", {"count_limit": 2}, [[item(n)] for n in (1, 2, 3)], [item(1), item(2)]),
        (
            "nested_update",
            KEYED,
            [[item(2, 1)], [item(1, 1), item(None, 1)], [item(2), item(None, 2)]],
            [item(2), item(1, 1), item(None, 2)],
        ),
        (
            "nested_update",
            KEYED | {"nested_key_null_strategy": "ignore"},
            [[item(None)], [item(1)], [item(None)]],
            [item(1)],
        ),
        (
            "nested_update",
            KEYED | {"nested_sequence_field": "n"},
            [[item(1, 5, "a")], [item(1, 5, "b")], [item(1, 4, "c"), item(1, None, "d")]],
            [item(1, 5, "b")],
        ),
        (
            "nested_update",
            KEYED | {"count_limit": 2},
            [[item(1)], [item(2), item(3)], [item(4), item(5)], [item(1, 9)]],
            [item(1, 9), item(2)],
        ),
        (
            "nested_partial_update",
            KEYED,
            [[item(1, 1)], [item(2), item(1, None, "a")], [item(1, 2)]],
            [item(1, 2, "a"), item(2)],
        ),
        (
            "merge_map_with_keytime",
            {},
            [{"a": item(1, 0, "2")}, {"a": item(2, 0, "10")}, {"a": item(3, 0, "2"), "b": item(4)}],
            [("a", item(1, 0, "2"))],
        ),
        (
            "merge_map_with_keytime",
            {},
            [{"a": item(1, 0, "9"), "b": item(1, 0, "9")}, {}, {"a": None}, {"a": item(2, 0, "1")}],
            [("b", item(1, 0, "9")), ("a", item(2, 0, "1"))],
        ),
        ("rbm32", {}, [bitmap32(9), None, bitmap32(1, 9), bitmap32(5)], bitmap32(1, 5, 9)),
        ("rbm64", {}, [bitmap64(9, high=7), b"\0", bitmap64(1, high=7)], bitmap64(1, 9, high=7)),
        ("theta_sketch", {}, [theta(1), theta(), theta(1, 2), theta(3)], theta(1, 2, 3)),
    ],
)
def test_a_result_is_the_same_wherever_the_commits_end(create, function, options, values, result):
    type_ = pa.binary() if function in SETS else TIMED if "map" in function else ITEMS
    for ends in itertools.product([False, True], repeat=len(values) - 1):
        table = create(function, type_, {"num-sorted-run.compaction-trigger": 3}, **options)
        bounds = [0, *itertools.compress(itertools.count(1), ends), len(values)]
        for begin, end in itertools.pairwise(bounds):
            write(table, values[begin:end])
        assert values_of(table) == [result], ends
        table.compact()
        assert values_of(table) == [result], ends


def test_hll_sketches_are_united_at_their_lowest_precision(create):
    table = create("hll_sketch", pa.binary())
    write(table, [hll(*range(6000)), hll(*range(4000, 9000), lg_k=10)])
    write(table, [hll(*range(8000, 10_000), lg_k=14)])
    united = datasketches.hll_sketch.deserialize(*values_of(table))
    assert united.lg_config_k == 10
    assert united.get_estimate() == pytest.approx(10_000, rel=0.1)


@pytest.mark.parametrize(
    ("options", "left"), [({}, [item(1, 2), item(2, 2)]), (KEYED, [item(2, 2)])]
)
def test_a_retraction_removes_equal_rows_or_those_of_its_keys(create, options, left):
    table = create("nested_update", ITEMS, **options)
    write(table, [[item(1, 1), item(1, 1), item(1, 2)]])
    write(table, [[item(1, 1)], [item(2, 2)]], kind=["-U", "+U"])
    assert values_of(table) == [left]


@pytest.mark.parametrize("function", SETS)
def test_a_set_takes_no_retraction(create, function):
    with pytest.raises(headrace.InvalidDataError, match=f"'{function}' takes no retraction"):
        write(create(function, pa.binary()), [SETS[function](1)], kind=["-U"])


@pytest.mark.parametrize("function", ["rbm32", "rbm64"])
def test_a_required_bitmap_starts_again_after_a_delete(create, function):
    column = pa.field("v", pa.binary(), nullable=False)
    table = create(function, column, {"aggregation.remove-record-on-delete": True})
    write(table, [SETS[function](1)])
    write(table, [SETS[function](1), SETS[function](2)], kind=["-D", "+I"])
    assert values_of(table) == [SETS[function](2)]


def joined_distinctly(held, text, delimiter):
    def tokens(whole):
        return whole.split(delimiter) if delimiter else [whole]

    for token in tokens(text):
        if token.strip() and token not in tokens(held):
            held += delimiter + token
    return held


@pytest.mark.parametrize("delimiter", [",", "||", "|a|", ""])
def test_distinct_text_is_split_anew_after_each_token_and_late_record(create, delimiter):
    random = Random(delimiter)
    table = create("listagg", pa.string(), None, True, distinct=True, list_agg_delimiter=delimiter)
    parts = ["a", "b", "|", " ", delimiter, delimiter]
    records, expected = [], []
    for key in range(300):
        held, newest = None, 0
        for _ in range(8):
            text = "".join(random.choices(parts, k=random.randrange(5))) + random.choice("ab|")
            sequence = random.randrange(4)
            records.append((key, text, sequence))
            pair = (held, text) if sequence >= newest else (text, held)
            held = text if held is None else joined_distinctly(*pair, delimiter)
            newest = max(newest, sequence)
        expected.append(held)
    keys, texts, sequences = zip(*records, strict=True)
    write(table.copy({"write-only": "true"}), texts, k=keys, s=sequences)
    assert values_of(table) == expected


def test_distinct_numbers_are_equal_as_in_java(create):
    table = create("collect", pa.list_(pa.float64()), distinct=True)
    write(table, [[math.nan, 0.0], [-0.0, math.nan, 0.0]])
    assert repr(values_of(table)) == "[[nan, 0.0, -0.0]]"


COUNT = 30_000
WORDS = [str(number) for number in range(COUNT)]
ROWS = [item(number, 0, "t") for number in range(COUNT)]


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize(
    ("function", "type_", "options", "parts"),
    [
        ("listagg", pa.string(), {}, WORDS),
        ("listagg", pa.string(), {"distinct": True}, WORDS),
        ("merge_map", pa.map_(pa.string(), pa.string()), {}, [(word, word) for word in WORDS]),
        ("merge_map_with_keytime", TIMED, {}, list(zip(WORDS, ROWS, strict=True))),
        ("nested_update", ITEMS, {}, ROWS),
        ("nested_update", ITEMS, KEYED, ROWS),
    ],
)
def test_a_key_takes_many_records_in_order_or_late(
    create, function, type_, options, parts, is_late
):
    table = create(function, type_, {"write-only": True}, is_late, **options)
    values = parts if function == "listagg" else [[part] for part in parts]
    write(table, values[::-1] if is_late else values, s=range(COUNT, 0, -1))
    assert values_of(table) == [",".join(parts) if function == "listagg" else parts]


def test_a_key_takes_many_records_beyond_its_count_limit(create):
    table = create("nested_update", ITEMS, nested_key="id", count_limit=2)
    write(table, [[item(COUNT - 5)]])
    write(table, [[row] for row in ROWS])
    assert values_of(table) == [[ROWS[-5], ROWS[0]]]


def patched(value, position, byte):
    return value[:position] + bytes([byte]) + value[position + 1 :]


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        *((function, bad) for function in SETS for bad in (b"", b"no set of any kind")),
        *((function, make(1, 2, 3)[:-1]) for function, make in SETS.items()),
        ("rbm32", bitmap32(2, 1)),
        ("rbm64", bitmap64(2, 1)),
        ("rbm64", struct.pack("<QI", 1, 0) + bitmap32(1)),  # The portable 64-bit format.
        ("rbm64", bytes(8)),
        ("rbm64", patched(bitmap64(1), 19, 1)),  # The leaf names a slot that is not there.
        ("hll_sketch", theta(1, 2)),
        ("hll_sketch", patched(hll(*range(99), lg_k=4), 40, 0xFF)),  # Overflows with no values.
        ("hll_sketch", patched(hll(1), 6, 200) + bytes(800)),  # A list longer than any can be.
        ("theta_sketch", hll(1, 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_bytes_that_are_no_set_are_refused_and_the_writer_goes_on(create, function, bad):
    table, good = create(function, pa.binary()), SETS[function](1)
    with table.transaction() as tx:
        with pytest.raises(headrace.InvalidDataError, match=r"column 'v', row 2.*bytes are not"):
            tx.write(batch(table, [SETS[function](2), None, bad]))
        with pytest.raises(headrace.InvalidDataError, match=r"row 0: column 'v'.*bytes are not"):
            tx.write_row(GenericRow([1, bad, 0, "+I"], table.fields, RowKind.INSERT))
        tx.write(batch(table, [good]))
    assert values_of(table) == [good]


def test_a_damaged_64_bit_bitmap_is_refused_or_can_be_merged(create):
    source = create("rbm64", pa.binary())
    write(source, [bitmap64(1, 2, 3, 4, high=high) for high in (*range(5), 0x100, 0x10000)])
    (whole,) = values_of(source)
    damaged = [patched(whole, at, byte) for at in range(len(whole)) for byte in (0, 2, 0xFF)]
    table, refusals = create("rbm64", pa.binary()), 0
    with table.transaction() as tx:
        for value in damaged:
            try:
                tx.write(batch(table, [value]))
            except headrace.InvalidDataError:
                refusals += 1
    assert len(damaged) // 3 < refusals < len(damaged)
    (united,) = values_of(table)
    write(table, [whole])
    assert values_of(table) == [united]


@pytest.mark.parametrize("format_", ["parquet", "orc"])
@pytest.mark.parametrize("function", ["nested_update", "nested_partial_update"])
def test_a_null_nested_key_is_refused_under_the_strategy_error(create, function, format_):
    settings = {"file.format": format_}
    table = create(function, ITEMS, settings, nested_key="id", nested_key_null_strategy="error")
    with table.transaction() as tx:
        with pytest.raises(headrace.InvalidDataError, match=r"column 'v', row 1.*nested key"):
            tx.write(batch(table, [[item(2)], [item(3), item(None)]]))
        tx.write(batch(table, [[item(None)], None, [None, item(1)]]).slice(1))
    assert values_of(table) == [[item(1)]]


@pytest.mark.parametrize(
    ("function", "type_", "options", "message"),
    [
        ("nested_update", pa.list_(pa.int32()), {}, "does not take"),
        ("merge_map_with_keytime", pa.map_(pa.string(), pa.string()), {}, "does not take"),
        ("rbm32", pa.string(), {}, "does not take"),
        ("nested_update", ITEMS, {"nested_key": "id,x"}, "nested-key"),
        ("nested_update", ITEMS, {"nested_sequence_field": "n"}, "needs the option"),
        ("nested_update", ITEMS, {"nested_key_null_strategy": "merge"}, "needs the option"),
        ("nested_update", ITEMS, {"count_limit": -1}, "count-limit"),
        ("nested_partial_update", ITEMS, {}, "needs the option"),
        ("merge_map_with_keytime", TIMED, {"ts_field": "n"}, "no text field"),
    ],
)
def test_options_that_do_not_fit_are_refused(create, function, type_, options, message):
    with pytest.raises(headrace.InvalidArgumentError, match=message):
        create(function, type_, **options)


def test_nested_options_follow_their_column_and_keep_their_fields(create):
    table = create("nested_update", ITEMS, nested_key="id", nested_sequence_field="n")
    write(table, [[item(1, 2, "new")]])
    write(table, [[item(1, 1, "old")]])
    for change, message in [
        (SchemaChange.rename_column(["v", "element", "id"], "x"), "nested-key' names it"),
        (SchemaChange.drop_column(["v", "element", "n"]), "sequence-field' names it"),
        (SchemaChange.update_column_type(["v", "element", "n"], AtomicType("STRING")), "names it"),
        (SchemaChange.set_option("fields.v.nested-key", "t"), "has rows"),
        (SchemaChange.set_option("fields.v.count-limit", "1"), "has rows"),
    ]:
        with pytest.raises(headrace.InvalidArgumentError, match=message):
            table.alter([change])
    table = table.alter([SchemaChange.rename_column("v", "w")])
    assert table.to_arrow()["w"].to_pylist() == [[item(1, 2, "new")]]
    assert "nested" not in str(table.alter([SchemaChange.drop_column("w")]).schema().options)


def test_the_last_field_stays_the_time_unless_it_is_named(create):
    table = create("merge_map_with_keytime", TIMED)
    write(table, [{"a": item(1, 0, "2")}])
    write(table, [{"a": item(2, 0, "1")}])
    add = SchemaChange.add_column(["v", "value", "note"], AtomicType("STRING"))
    with pytest.raises(headrace.InvalidArgumentError, match=r"fields\.v\.ts-field"):
        table.alter([add])
    table = table.alter([SchemaChange.set_option("fields.v.ts-field", "t"), add])
    assert values_of(table) == [[("a", item(1, 0, "2") | {"note": None})]]


def test_without_the_extra_a_table_is_made_but_no_sketch_is_written_or_merged(create, tmp_path):
    table = create("hll_sketch", pa.binary())
    write(table, [hll(1)])
    write(table, [hll(2)])
    script = f"""
        import sys
        sys.modules["datasketches"] = None
        import headrace

        old = headrace.open_table(sys.argv[1] + "/shop.db/t0")
        catalog = headrace.CatalogFactory.create({{"warehouse": sys.argv[1]}})
        catalog.create_table("shop.new", old.schema())
        rows = {{"k": [1], "v": [{hll(1)!r}], "kind": ["+I"]}}
        write = lambda: headrace.write(sys.argv[1] + "/shop.db/new", rows)
        for step in (write, old.to_arrow, old.compact):
            try:
                step()
            except headrace.UnsupportedError as error:
                print(error)
        """
    command = [sys.executable, "-c", textwrap.dedent(script), tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.stdout.count("pip install 'headrace[sketches]'") == 3, result.stderr
    assert values_of(headrace.open_table(tmp_path / "shop.db/new")) == []


def test_the_command_unites_sketches(create, run, tmp_path):
    table = create("theta_sketch", pa.binary())
    write(table, [theta(1)])
    write(table, [theta(2)])
    run("compact", tmp_path / "shop.db/t0")
    (split,) = table.new_read_builder().new_scan().plan().splits()
    assert (split.row_count, values_of(table)) == (1, [theta(1, 2)])
