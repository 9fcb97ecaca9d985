"""Each engine and aggregate function gives Java's result for the same commits."""

from decimal import Decimal
from random import Random

import pytest

from .checks import assert_same_content
from .schemas import array, define_keyed, map_of

INSERTS = ("+I", "+U")
ALL_KINDS = ("+I", "+I", "+I", "+U", "-U", "-D")

# Each type and its values, which no order of sums or products takes out of range.
VALUES = {
    "int": ("INT", [-3, 0, 1, 2, 7]),
    "factor": ("BIGINT", [-1, 1, 1, 2, 3]),
    "sign": ("BIGINT", [-1, 1]),  # Retracting other factors can leave a 0 to divide by.
    "double": ("DOUBLE", [-1.5, 0.1, 0.3, 2.0]),
    "float": ("FLOAT", [-1.5, 2.0**-20, 0.75, 3.0]),
    "decimal": ("DECIMAL(20, 2)", [Decimal(text) for text in ("-0.50", "0.80", "1.25", "2.00")]),
    "text": ("STRING", ["a", "b", "Z", "é", "😀", "\uff5e"]),
    "words": ("STRING", ["a", "b;c", "c;a", "", " "]),
    "time": ("TIMESTAMP(6)", [-1_000_001, 0, 1, 1000]),
    "flag": ("BOOLEAN", [False, True]),
    "list": (array("INT"), [[], [1], [2, 1, 2], [3, None]]),
    "map": (
        map_of("STRING NOT NULL", "INT"),
        [
            [{"key": key, "value": len(keys) % 3 or None} for key in keys]
            for keys in ("", "a", "ba", "bcd")
        ],
    ),
}

RETRACTING = {
    "sum": ["int", "double", "float", "decimal"],
    "product": ["sign", "double", "float", "decimal"],
    "last_value": ["text"],
    "last_non_null_value": ["text", "list"],
    "collect": ["list"],
    "merge_map": ["map"],
}
OTHERS = {
    "min": ["int", "double", "decimal", "text", "time"],
    "max": ["int", "double", "decimal", "text", "time"],
    "first_value": ["text"],
    "first_non_null_value": ["text"],
    "bool_and": ["flag"],
    "bool_or": ["flag"],
    "listagg": ["text"],
}


def aggregated(functions, **settings):
    """Returns a column for each function and type, and the options that aggregate them."""
    columns, options = {}, {}
    for function, types in functions.items():
        for type_ in types:
            name = f"{function}_{type_}"
            columns[name] = type_
            for key, value in {"aggregate_function": function, **settings}.items():
                options[f"fields.{name}.{key.replace('_', '-')}"] = value
    return columns, options


def aggregation(functions, options=None, **settings):
    columns, own = aggregated(functions, **settings)
    return columns, {"merge-engine": "aggregation"} | own | (options or {})


def aggregating_group(functions):
    columns, options = aggregated(functions)
    group = {"fields.order.sequence-group": ",".join(columns)}
    return columns | {"order": "int"}, PARTIAL | options | group


PLAIN = {"a": "int", "b": "text", "c": "list", "s": "int", "t": "time", "u": "double"}
PARTIAL = {"merge-engine": "partial-update"}
GROUPS = PARTIAL | {"fields.s.sequence-group": "a", "fields.t,u.sequence-group": "b"}

CASES = {
    "deduplicate": (PLAIN, {}, ALL_KINDS),
    "ignore-delete": (PLAIN, {"ignore-delete": "true"}, ALL_KINDS),
    "ignore-update-before": (PLAIN, {"ignore-update-before": "true"}, ALL_KINDS),
    "sequence-field": (PLAIN, {"sequence.field": "t,b"}, ALL_KINDS),
    "descending": (
        PLAIN,
        {"sequence.field": "b,u", "sequence.field.sort-order": "descending"},
        ALL_KINDS,
    ),
    "partial": (PLAIN, PARTIAL, INSERTS),
    "partial-sequence-field": (PLAIN, PARTIAL | {"sequence.field": "s"}, INSERTS),
    "partial-removing": (
        PLAIN,
        PARTIAL | {"partial-update.remove-record-on-delete": "true"},
        ALL_KINDS,
    ),
    "groups": (PLAIN, GROUPS, ALL_KINDS),
    "groups-removing": (
        PLAIN,
        GROUPS | {"partial-update.remove-record-on-sequence-group": "s"},
        ALL_KINDS,
    ),
    "groups-aggregating": (*aggregating_group(RETRACTING | OTHERS), INSERTS),
    "groups-retracting": (*aggregating_group(RETRACTING), ALL_KINDS),
    "aggregation": (*aggregation(RETRACTING | OTHERS), INSERTS),
    "retracting": (*aggregation(RETRACTING), ALL_KINDS),
    "ignore-retract": (*aggregation(RETRACTING | OTHERS, ignore_retract="true"), ALL_KINDS),
    "aggregation-removing": (
        *aggregation(RETRACTING | OTHERS, {"aggregation.remove-record-on-delete": "true"}),
        ("+I", "+I", "+U", "-D"),
    ),
    "default-function": (
        {"a": "int", "b": "decimal", "s": "int"},
        {
            "merge-engine": "aggregation",
            "fields.default-aggregate-function": "sum",
            "sequence.field": "s",
        },
        ALL_KINDS,
    ),
    "integer-product": (*aggregation({"product": ["factor"]}), INSERTS),
    "delimiter": (*aggregation({"listagg": ["words"]}, list_agg_delimiter=";"), INSERTS),
    "distinct": (
        *aggregation(
            {"listagg": ["words"], "collect": ["list"]}, distinct="true", list_agg_delimiter=";"
        ),
        INSERTS,
    ),
}

NOT_IN_PAIMON_1 = {
    **dict.fromkeys(["partial-removing", "groups-removing"], "any record revives a removed row"),
    **dict.fromkeys(["delimiter", "distinct"], "listagg keeps blank text"),
    "descending": "its write buffer sorts text upwards all the same",
}


def random_change(random, columns, kinds):
    values = {name: random.choice([*VALUES[type_][1], None]) for name, type_ in columns.items()}
    return {"id": random.randrange(40), **values, "_KIND": random.choice(kinds)}


@pytest.mark.parametrize("case", CASES)
def test_the_same_commits_give_javas_rows(java, ours, new_table, case):
    if java.is_version_1 and case in NOT_IN_PAIMON_1:
        pytest.skip(f"Paimon 1 differs from 2: {NOT_IN_PAIMON_1[case]}")
    columns, options, kinds = CASES[case]
    types = {name: VALUES[type_][0] for name, type_ in columns.items()}
    # Results depend on which records are merged first, so neither may compact by itself.
    schema = define_keyed(types, options=options | {"bucket": "1", "write-only": "true"})
    table, reference = new_table(ours, schema), new_table(java, schema)
    random = Random(case)

    def read(reader, source):
        rows = reader.read(source)
        # Java's distinct collection is a hash set.
        for row in rows if case == "distinct" else ():
            row["collect_list"] = row["collect_list"] and sorted(row["collect_list"], key=repr)
        return rows

    for step in ("write", "write", "write", "compact", "write"):
        changes = [random_change(random, columns, kinds) for _ in range(70)]
        for writer, target in ((ours, table), (java, reference)):
            if step == "write":
                writer.write_changes(target, changes)
            else:
                writer.compact(target)
        expected = read(java, reference)
        for reader, source in ((ours, table), (java, table), (ours, reference)):
            assert_same_content(read(reader, source), expected)


def test_each_fills_in_the_columns_that_the_other_left_out(java, ours, new_table):
    schema = define_keyed({"a": "INT", "b": "STRING", "c": "INT"}, options=PARTIAL)
    table = new_table(java, schema, [{"id": 1, "a": 1, "b": None, "c": 1}])
    ours.write_columns(table, [{"id": 1, "b": "x"}, {"id": 2, "b": "y"}])
    java.write(table, [{"id": 2, "a": 2, "b": None, "c": None}])
    expected = [{"id": 1, "a": 1, "b": "x", "c": 1}, {"id": 2, "a": 2, "b": "y", "c": None}]
    for reader in (java, ours):
        assert_same_content(reader.read(table), expected)
