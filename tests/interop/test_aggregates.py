"""Nested tables, timed maps, bitmaps and sketches are merged as Java merges them.

As in test_merge_engines.py, the reference is a table in which Java has merged nothing before it is
read.
"""

from pathlib import Path
from random import Random

import pytest

from .checks import assert_same_content
from .peers.java import VERSIONS
from .peers.process import OracleProcess, peers_directory
from .schemas import array, define_keyed, map_of, row
from .test_merge_engines import ALL_KINDS, INSERTS, write_unmerged

NESTED = array(row(a="INT", b="STRING", n="INT", t="STRING"))
TIMED = map_of("STRING NOT NULL", row(n="INT", t="STRING", u="STRING"))
TIMES = ["1", "10", "9", "😀", "\uff5e", None]

# The function of each column, and its options.
RETRACTING = {
    "appended": ("nested_update", {}),
    "first_rows": ("nested_update", {"count-limit": "4"}),
    "keyed": ("nested_update", {"nested-key": "a, b"}),
    "whole_keys": ("nested_update", {"nested-key": "a,b", "nested-key-null-strategy": "ignore"}),
    "newest": ("nested_update", {"nested-key": "a", "nested-sequence-field": "n,b"}),
    "first_keys": ("nested_update", {"nested-key": "a", "count-limit": "2"}),
}
OTHERS = {
    "partial": ("nested_partial_update", {"nested-key": "a"}),
    "timed": ("merge_map_with_keytime", {}),
    "timed_by_name": ("merge_map_with_keytime", {"ts-field": "t"}),
}
EVERY = RETRACTING | OTHERS
# Which keys a late record pushes beyond the limit depends on the order of Java's hash table.
GROUPED = {name: column for name, column in EVERY.items() if name != "first_keys"}
CASES = {
    "inserts": (EVERY, {}, INSERTS),
    "only-limits": ({name: EVERY[name] for name in ("first_rows", "first_keys")}, {}, INSERTS),
    "retractions": (RETRACTING, {}, ALL_KINDS),
    "ignore-retract": (EVERY, {f"fields.{c}.ignore-retract": "true" for c in EVERY}, ALL_KINDS),
    "sequence-field": (EVERY, {"sequence.field": "s"}, INSERTS),
    "group": (
        GROUPED,
        {"merge-engine": "partial-update", "fields.s.sequence-group": ",".join(GROUPED)},
        INSERTS,
    ),
}


def options_of(columns):
    options = {"merge-engine": "aggregation", "bucket": "1"}
    for name, (function, own) in columns.items():
        for key, value in ({"aggregate-function": function} | own).items():
            options[f"fields.{name}.{key}"] = value
    return options


def random_value(random, type_):
    def nested():
        return {
            "a": random.choice([0, 1, 2, 3, None]),
            "b": random.choice(["x", "y", None]),
            "n": random.choice([1, 2, None]),
            "t": random.choice(["p", None]),
        }

    def timed():
        return {"n": random.randrange(99), "t": random.choice(TIMES), "u": random.choice(TIMES)}

    def or_null(make):
        return make() if random.random() < 0.9 else None

    count = random.randrange(4)
    if type_ is NESTED:
        return or_null(lambda: [or_null(nested) for _ in range(count)])
    keys = random.sample("abcd", count)
    return or_null(lambda: [{"key": key, "value": or_null(timed)} for key in keys])


@pytest.mark.parametrize("case", CASES)
def test_the_same_changes_give_javas_nested_rows(newest_java, ours, new_table, case):
    java, random = newest_java, Random(case)
    columns, options, kinds = CASES[case]
    types = {name: TIMED if name.startswith("timed") else NESTED for name in columns}
    options = options_of(columns) | options | {"num-sorted-run.compaction-trigger": "3"}
    schema = define_keyed(types | {"s": "INT"}, options=options)
    table = new_table(ours, schema)
    reference = new_table(java, schema | {"options": options | {"write-only": "true"}})

    def read(reader, source):
        rows = reader.read(source)
        for name in (name for name, (_, own) in columns.items() if "nested-key" in own):
            for one in rows:
                one[name] = one[name] and sorted(one[name], key=repr)
        return rows

    for step in ("write", "write", "write", "compact"):
        if step == "write":
            changes = [
                {
                    "id": random.randrange(25),
                    "s": random.randrange(9),
                    "_KIND": random.choice(kinds),
                }
                | {name: random_value(random, type_) for name, type_ in types.items()}
                for _ in range(45)
            ]
            ours.write_changes(table, changes)
            write_unmerged(java, reference, changes)
        else:
            ours.compact(table)
        expected = read(java, reference)
        for reader, source in ((ours, reference), (ours, table), (java, table)):
            assert_same_content(read(reader, source), expected)


class SerializedSets(OracleProcess):
    def __init__(self, scratch):
        jars = peers_directory() / f"java-{VERSIONS[0]}/lib/*"
        program = Path(__file__).with_name("SerializedSets.java")
        super().__init__(["java", "-XX:TieredStopAtLevel=1", "-cp", jars, program], scratch)

    def make(self, function, added, removed=()):
        return bytes.fromhex(
            self._call("make", "", function=function, added=added, removed=removed)
        )

    def describe(self, function, value):
        return self._call("describe", "", function=function, hex=value.hex())


@pytest.fixture(scope="module")
def sets(newest_java, tmp_path_factory):
    with SerializedSets(tmp_path_factory.mktemp("sets")) as process:
        yield process


def random_numbers(random, shape):
    """Between them, the shapes give each kind of container, and each kind of node in rbm64."""
    start = random.choice([0, 65_000, -70_000, 2**40, -(2**63)])
    match shape % 6:
        case 0:
            return [start + random.randrange(9) for _ in range(random.randrange(3))]
        case 1:
            return list(range(start, start + random.randrange(3000)))
        case 2:
            return [start + number for number in random.sample(range(20_000), 5000)]
        case 3:
            return [random.randrange(-(2**63), 2**63) for _ in range(random.choice([3, 30, 200]))]
        case _:
            count = random.choice([2, 4, 5, 9, 16, 17, 48, 49, 256])
            return [start + (byte << 16) for byte in random.sample(range(256), count)]


@pytest.mark.parametrize("function", ["rbm32", "rbm64", "hll_sketch", "theta_sketch"])
def test_each_unites_what_the_other_has_united(newest_java, ours, new_table, sets, function):
    java, random = newest_java, Random(function)
    options = options_of({"v": (function, {})}) | {"write-only": "true"}
    table = new_table(ours, define_keyed({"v": "BYTES"}, options=options))
    numbers = {id_: set() for id_ in range(12)}

    def write(writer, count):
        rows = [{"id": 0, "v": None}]
        for id_ in [*numbers] * count:
            added = random_numbers(random, id_)
            removed = added[:: random.choice([2, 3, 99])] if function == "rbm64" else []
            numbers[id_] |= set(added) - set(removed)
            rows.append({"id": id_, "v": sets.make(function, added, removed)})
        writer.write(table, rows)

    def described(reader):
        return {one["id"]: sets.describe(function, one["v"]) for one in reader.read(table)}

    for writer, compactor in ((ours, ours), (java, java), (ours, ours)):
        write(java, 1)
        write(writer, 2)
        expected = described(java)
        for id_, held in numbers.items():
            whole = sets.describe(function, sets.make(function, sorted(held)))
            assert expected[id_] == (whole if "rbm" in function else pytest.approx(whole, rel=0.05))
        assert described(ours) == expected
        compactor.compact(table)
        assert described(java) == expected
