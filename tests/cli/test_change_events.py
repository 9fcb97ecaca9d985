"""`--format debezium-json` and `canal-json`: which rows the events leave."""

import csv
import gzip
import json
import random
import signal
import subprocess

import pytest

import headrace

DEBEZIUM = ["--format", "debezium-json"]
CANAL = ["--format", "canal-json"]


def lines(*events):
    return "".join((e if isinstance(e, str) else json.dumps(e)) + "\n" for e in events)


def change(op, before=None, after=None, table="orders"):
    source = {"db": "shop", "schema": "public", "table": table}
    return {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1}


def insert(**row):
    return change("c", after=row)


def described(event, **columns):
    fields = [{"field": name, "type": "int32"} | more for name, more in columns.items()]
    return {"schema": {"fields": [{"field": "after", "fields": fields}]}, "payload": event}


def canal(type_, data=None, old=None, **others):
    types = {"id": "bigint(20)", "n": "int", "day": "varchar(10)"}
    event = {"data": data, "old": old, "type": type_, "isDdl": data is None, "pkNames": ["id"]}
    return event | {"database": "shop", "table": "orders", "mysqlType": types} | others


@pytest.fixture
def orders(create_keyed):
    create_keyed("id BIGINT", "n INT")


@pytest.fixture
def load(path, save):
    """Returns a function that applies events in this process, which is quicker than the command."""

    def load(flags, *events, **arguments):
        return headrace.write_files(path, save(lines(*events)), format=flags[1], **arguments)

    return load


@pytest.fixture
def table(path):
    """Returns a function that gives the rows at `path` as sorted tuples."""
    return lambda: sorted(
        tuple(row.values()) for row in headrace.open_table(path).to_arrow().to_pylist()
    )


@pytest.fixture(params=[[], ["--commit-rows", 2]], ids=["one commit", "followed"])
def apply(request, run, path):
    def apply(flags, *events, code=0):
        return run("write", path, "-", *flags, *request.param, input=lines(*events), code=code)

    return apply


def reasons(file):
    with file.open(newline="") as rejects:
        return {int(row["line"]): row["reason"] for row in csv.DictReader(rejects)}


def test_debezium_events_of_every_kind(apply, table, types):
    apply(
        [*DEBEZIUM, "--primary-key", "id"],
        {"ts_ms": 1},
        *(change("r", after={"id": id_, "n": 0}) for id_ in range(1, 6)),
        {"status": "BEGIN", "id": "7", "event_count": None, "data_collections": None},
        change("u", None, {"id": 1, "n": 1}),
        change("u", {"id": 2, "n": None}, {"id": 20, "n": 2}),
        change("u", {"id": 3, "n": 0}, {"id": 3, "n": None}),
        change("d", {"id": 4, "n": 0}),
        "null",
        "",
        {"schema": None, "payload": None},
        {"schema": None, "payload": change("d", {"id": 5})},
        {"op": "m", "message": {"prefix": "a", "content": "Yg=="}},
        insert(id=5, n=5),
    )
    assert table() == [(1, 1), (3, None), (5, 5), (20, 2)]
    assert types() == {"id": "BIGINT NOT NULL", "n": "BIGINT"}


def test_canal_events_of_every_kind(apply, table, types):
    def row(id_, n):
        return {"id": str(id_), "n": n}

    apply(
        CANAL,
        canal("CREATE", sql="create table orders (id bigint primary key, n int)"),
        canal("INSERT", [row(id_, "0") for id_ in range(1, 6)]),
        # The second row takes the key that the first has left.
        canal(
            "UPDATE",
            [row(9, "0"), row(1, "2"), row(3, None)],
            [{"id": "1"}, {"id": "2", "n": "0"}, {"n": "0"}],
        ),
        canal("QUERY", sql="delete from orders where id in (4, 5)", isDdl=False),
        canal("DELETE", [row(4, "0"), row(5, "0")]),
        canal("ALTER", sql="alter table orders add x int"),
    )
    assert table() == [(1, 2), (3, None), (9, 0)]
    assert types() == {"id": "BIGINT NOT NULL", "n": "INT"}


LAYOUTS = {
    "dynamic buckets": ["--primary-key", "id"],
    "fixed buckets": ["--primary-key", "id", "--option", "bucket=3"],
    "postponed buckets": ["--primary-key", "id", "--option", "bucket=-2"],
    "deletion vectors": ["--primary-key", "id", "--option", "deletion-vectors.enabled=true"],
    "keys cross partitions": ["--primary-key", "id", "--partition-key", "day"],
    "partition in key": ["--primary-key", "id", "--primary-key", "day", "--partition-key", "day"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("flags", [DEBEZIUM, CANAL], ids=lambda flags: flags[1])
def test_random_changes_leave_the_rows_of_the_source(run, path, table, flags, layout):
    rng = random.Random(layout)
    source, events = {}, []
    for step in range(600):
        old = source.pop(rng.randrange(40), None)
        new = None
        if old is None or rng.random() < 0.7:
            free = [id_ for id_ in range(40) if id_ not in source]
            id_ = old["id"] if old and rng.random() < 0.7 else rng.choice(free)
            new = source[id_] = {"id": id_, "n": step + 1, "day": rng.choice("abc")}
        if flags == DEBEZIUM:
            events.append(change("u" if old and new else "c" if new else "d", old, new))
        elif old and new:
            events.append(canal("UPDATE", [new], [{k: v for k, v in old.items() if v != new[k]}]))
        else:
            events.append(canal("INSERT" if new else "DELETE", [new or old]))
        if step == 330:
            events.append(change("t") if flags == DEBEZIUM else canal("TRUNCATE"))
            source.clear()
    run("write", path, "-", *flags, *LAYOUTS[layout], "--commit-rows", 97, input=lines(*events))
    assert table() == sorted(tuple(row.values()) for row in source.values())


def test_files_and_a_truncation_are_one_commit(orders, path, save, table):
    headrace.write(path, {"id": [1, 2], "n": [0, 0]})
    first = save(lines(insert(id=3, n=0), change("t")), "1.jsonl")
    second = save(gzip.compress(lines(insert(id=2, n=1)).encode()), "2.jsonl.gz")
    summary = headrace.write_files(path, [first, second], format="debezium-json")
    assert summary.snapshot_id == 2
    assert table() == [(2, 1)]


def test_one_key_in_two_spellings_is_one_key(create_keyed, apply, table):
    create_keyed("id DECIMAL(4, 1)", "n INT")
    row = '{{"op": "{}", "{}": {{"id": {}, "n": 1}}}}'.format
    apply(DEBEZIUM, row("d", "before", "1.0"), row("c", "after", "1"))
    assert table() == [(1, 1)]


def test_an_event_is_never_split_between_commits(run, path):
    events = [canal("INSERT", [{"id": str(n + i)} for i in range(3)]) for n in (10, 20)]
    done = run("write", path, "-", *CANAL, "--commit-rows", 1, input=lines(*events))
    assert [int(line.split()[1]) for line in done.stdout.splitlines()] == [3, 3]


def test_events_do_not_wait_for_more_and_an_interrupt_ends_the_input(orders, command, path, table):
    load = [command, "write", path, "-", *DEBEZIUM, "--commit-seconds", "0.05"]
    with subprocess.Popen(load, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(lines(insert(id=1), insert(id=2))[:-9].encode())
        process.stdin.flush()
        assert b"1 row" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert table() == [(1, None)]


def test_a_null_is_not_replaced_by_a_default(orders, run, path):
    run("alter", path, "--default", "n=7")
    said = run("write", path, "-", *DEBEZIUM, input=lines(insert(id=1, n=None)), code=4).stderr
    assert "column 'n': the table's default" in said
    event = lines(canal("INSERT", [{"id": "1", "n": "-1"}]))
    said = run("write", path, "-", *CANAL, "--null=-1", input=event, code=4).stderr
    assert "column 'n': the table's default" in said


def test_a_rejected_event_is_set_aside_whole(create_keyed, apply, table, tmp_path):
    create_keyed("id BIGINT", "n INT NOT NULL")
    apply(
        [*CANAL, "--rejects", tmp_path / "rejects"],
        canal("INSERT", [{"id": "1", "n": "1"}, {"id": "2", "n": "2"}]),
        canal("INSERT", [{"id": "3", "n": "3"}, {"id": "4", "n": "four"}]),
        canal("UPDATE", [{"id": "5", "n": None}], [{"id": "1"}]),
        canal("DELETE", [{"id": "2"}, {"id": "two"}]),
        canal("UPDATE", [{"id": "6", "n": "6"}], [{"id": "one"}]),
        "nonsense",
        canal("INSERT", [{"id": "7", "n": "7"}]),
    )
    assert table() == [(1, 1), (2, 2), (7, 7)]
    assert list(reasons(tmp_path / "rejects")) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("flags", "event", "message"),
    [
        (DEBEZIUM, {"id": 1, "n": 1}, "no change event of Debezium"),
        (DEBEZIUM, change("x"), "the 'op' 'x' is none of"),
        (DEBEZIUM, change("d"), "needs an object in 'before'"),
        (DEBEZIUM, change("c", after='{"id": 1}'), "needs an object in 'after'"),
        (DEBEZIUM, change("d", {"n": 1}), "the old row has no value in the key column 'id'"),
        (DEBEZIUM, insert(n=1), "the new row has no value in the key column 'id'"),
        (DEBEZIUM, insert(id=1, x=1), "column 'x' is not in the table; `add_columns` adds it"),
        (DEBEZIUM, "{", "each event must be on one line"),
        (CANAL, insert(id=1), "no change event of Canal"),
        (CANAL, canal("INSERT", sql="insert into orders values (1)"), "binlog_format=ROW"),
        (CANAL, canal("UPDATE", [{"id": "1"}], []), "'old' has 0 rows for the 1"),
        (
            CANAL,
            canal("UPDATE", [{"id": "2"}, {"id": "1"}], [{"id": "1"}, {"id": "2"}]),
            "leaves the key that an earlier row of the event has taken",
        ),
        (CANAL, canal("ERASE", sql="DROP TABLE orders"), "drops or renames"),
        (CANAL, canal("ALTER", sql="ALTER TABLE orders DROP\n PARTITION p"), "removes rows"),
    ],
)
def test_a_bad_event_is_named(orders, load, flags, event, message):
    with pytest.raises(headrace.InvalidDataError, match="line 2: ") as refusal:
        load(flags, "null", event)
    assert message in str(refusal.value)


@pytest.mark.parametrize("text", [lines(insert(id=1))[:-9], "nu"])
def test_an_event_that_is_cut_off_is_not_set_aside(orders, run, path, tmp_path, text):
    flags = [*DEBEZIUM, "--rejects", tmp_path / "rejects"]
    done = run("write", path, "-", *flags, input=text, code=4)
    assert "ends within the event at line 1" in done.stderr


@pytest.mark.parametrize(
    "event",
    [
        change("u", None, {"id": 1, "day": 20455, "n": 1}),
        change("d", {"id": 1, "day": 0, "n": None}),
        change("d", {"id": 1, "day": None, "n": None}),
        # The source's default stands in for `n`.
        change("d", {"id": 1, "day": 0, "n": 7}) | {"source": {"connector": "postgresql"}},
        described(change("d", {"id": 1, "day": 0, "n": 7}), n={"default": 7}),
    ],
)
def test_a_partition_in_the_key_needs_whole_old_rows(create_keyed, load, event):
    create_keyed("id INT", "day DATE", "n INT", partition_keys=["day"])
    with pytest.raises(headrace.InvalidDataError, match="old value of column 'day'"):
        load(DEBEZIUM, event)


@pytest.mark.parametrize(
    "option",
    [
        "merge-engine=partial-update",
        "merge-engine=first-row",
        "merge-engine=aggregation",
        "sequence.field=n",
        "ignore-delete=true",
        "rowkind.field=day",
        "changelog-producer=input",
    ],
)
def test_a_table_that_would_differ_from_its_source_is_refused(load, path, option):
    key, value = option.split("=")
    with pytest.raises(headrace.InvalidArgumentError, match=f"its '{key}'"):
        load(CANAL, canal("INSERT", [{"id": "1", "n": "1", "day": "+I"}]), options={key: value})
    assert not path.exists()


def test_a_missing_table_is_noticed_before_any_event(apply):
    assert "there is no table" in apply([*DEBEZIUM, "--no-create"], code=5).stderr


def test_the_key_must_tell_rows_apart(apply, path):
    assert "--primary-key" in apply(DEBEZIUM, insert(id=1), code=2).stderr
    done = apply([*CANAL, "--primary-key", "n"], canal("INSERT", [{"id": "1", "n": "1"}]), code=2)
    assert "column 'id' is in the primary key of the source" in done.stderr
    assert not path.exists()


def test_the_events_of_several_tables_are_not_mixed(orders, run, path, table):
    text = lines(insert(id=1), change("t", table="items"), change("c", None, {"x": 1}, "items"))
    said = run("write", path, "-", *DEBEZIUM, input=text, code=4).stderr
    assert "'shop.public.orders' and 'shop.public.items'; --source-table" in said
    done = run("write", path, "-", *DEBEZIUM, "--source-table", "ders", input=text)
    assert "no event is of the --source-table" in done.stderr
    assert table() == []
    run("write", path, "-", *DEBEZIUM, "--source-table", "public.orders", input=text)
    assert table() == [(1, None)]


def test_tables_of_one_name_are_not_merged(orders, load):
    other = canal("TRUNCATE", database="test")
    with pytest.raises(headrace.InvalidDataError, match=r"'shop\.orders' and 'test\.orders'"):
        load(CANAL, canal("INSERT", [{"id": "1"}]), other, source_table="orders")


def test_a_resumed_load_knows_its_source_table(orders, load):
    arguments = {"commit_user": "job", "add_columns": True}
    load(DEBEZIUM, insert(id=1), **arguments)
    with pytest.raises(headrace.InvalidDataError, match="events of the tables"):
        load(DEBEZIUM, insert(id=1), change("d", {"id": 1}, table="items"), **arguments)


DRIFT = {"options": {"headrace.allow-schema-drift": True}}


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER TABLE orders ADD x int DEFAULT 1",
        "alter table `shop`.`orders` add (x int, y int not null)",
        "ALTER TABLE orders ADD COLUMN x int AS (n + 1)",
        "/* a, b */ ALTER TABLE orders ADD INDEX i (id, n), -- it's old\n DROP COLUMN n",
        "ALTER TABLE orders COMMENT 'it\\'s', RENAME COLUMN n TO m",
        "ALTER TABLE orders CHANGE n m int",
        "ALTER TABLE orders /*!50100 MODIFY n tinyint */",
        "ALTER IGNORE TABLE orders ADD UNIQUE (n)",
        "TRUNCATE TABLE orders",
        "DROP TABLE orders",
    ],
)
@pytest.mark.parametrize("flags", [DEBEZIUM, CANAL], ids=lambda flags: flags[1])
def test_a_statement_that_may_change_rows_is_refused(orders, load, table, flags, sql):
    row = insert(id=1) if flags == DEBEZIUM else canal("INSERT", [{"id": "1"}])
    statement = {"ddl": sql} if flags == DEBEZIUM else canal("CINDEX", sql=sql)
    load(flags, statement, row)
    with pytest.raises(headrace.InvalidDataError, match=r"line 1: the statement .* may change"):
        load(flags, statement)
    with pytest.warns(match="line 1: the statement .* is not applied"):
        load(flags, statement, **DRIFT)
    assert table() == [(1, None)]


def test_other_statements_pass(orders, load, table):
    actions = [
        "ADD x varchar(9) DEFAULT NULL COMMENT 'not null, drop it' AFTER n",
        "ADD `default` enum('a', 'b') NULL, ADD UNIQUE KEY k (n), DROP INDEX i",
        "ALTER COLUMN type SET DEFAULT 1, RENAME KEY k TO j, AUTO_INCREMENT = 5",
    ]
    statements = [canal("ALTER", sql=f"ALTER TABLE orders {action}") for action in actions]
    statements.append(canal("ALTER", sql="ALTER TABLE items DROP n", table="items"))
    load(CANAL, canal("INSERT", [{"id": "1"}]), *statements)
    assert table() == [(1, None)]


def test_a_row_must_have_the_columns_of_older_rows(orders, load, table):
    dropped = pytest.raises(headrace.InvalidDataError, match="the row lacks column 'n'")
    with dropped:
        load(DEBEZIUM, insert(id=1, n=1), insert(id=2))
    load(DEBEZIUM, *(insert(id=id_) for id_ in range(200)), insert(id=200, n=1))
    with dropped:
        load(DEBEZIUM, change("u", None, {"id": 200}))
    with dropped:
        load(CANAL, canal("UPDATE", [{"id": "200"}], mysqlType={"id": "int"}))
    load(CANAL, canal("INSERT", [{"id": "201"}]))
    load(DEBEZIUM, insert(id=202), **DRIFT)
    assert table()[200:] == [(200, 1), (201, None), (202, None)]
    load(DEBEZIUM, insert(id=1, n=1), change("t"), insert(id=2))
    assert table() == [(2, None)]


@pytest.mark.parametrize("column", [{"default": 7}, {"optional": False}])
def test_a_new_column_that_older_rows_have_too_is_refused(load, table, column):
    old = described(insert(id=1), id={"optional": False})
    new = described(insert(id=2, n=7), id={"optional": False}, n=column)
    filled = pytest.raises(headrace.InvalidDataError, match="new column 'n' has a default")
    with filled:
        load(DEBEZIUM, old, new, primary_keys=["id"])
    load(DEBEZIUM, old, primary_keys=["id"], **DRIFT)
    with filled, pytest.warns(match="a new column is null"):
        load(DEBEZIUM, new, add_columns=True)
    with pytest.warns(match="a new column is null"):
        load(DEBEZIUM, new, add_columns=True, **DRIFT)
    load(DEBEZIUM, new)
    assert table() == [(1, None), (2, 7)]


def test_a_column_is_added_at_its_first_value(orders, run, path, table, types):
    events = [insert(id=id_, n=0, late=None) for id_ in range(5000)]
    events.append(insert(id=1, n=1, late=1.5))
    run("write", path, "-", *DEBEZIUM, "--add-columns", "--commit-rows", 900, input=lines(*events))
    assert types()["late"] == "DOUBLE"
    assert table()[:3] == [(0, 0, None), (1, 1, 1.5), (2, 0, None)]
    assert len(table()) == 5000


def test_a_dry_run_shows_the_table_and_writes_nothing(run, path, save):
    file = save(lines(canal("INSERT", [{"id": str(id_), "n": "2"} for id_ in range(20)])))
    shown = json.loads(run("write", path, file, *CANAL, "--dry-run", "--json").stdout)
    assert shown["rows"] == [{"id": id_, "n": 2} for id_ in range(10)]
    assert not path.exists()
    run("create", path, "--like", file, *CANAL)
    assert headrace.open_table(path).primary_keys == ["id"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*DEBEZIUM, "--overwrite"], "which rows to replace"),
        ([*DEBEZIUM, "--partition", "n=1"], "in which partition"),
        ([*DEBEZIUM, "--separator", ";"], "only for CSV"),
        ([*DEBEZIUM, "--date-order", "dmy"], "--date-order"),
        ([*DEBEZIUM, "--source-type", "n=Micros"], "MicroTimestamp"),
        ([*CANAL, "--source-type", "n=Date"], "only for debezium-json"),
        (["--source-table", "orders"], "change events"),
        (["--commit-user", "job"], "committed as it comes"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(orders, run, path, flags, message):
    assert message in run("write", path, "-", *flags, input="", code=2).stderr
