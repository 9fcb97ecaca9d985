"""Mirrors that are killed and started again, as Java sees them."""

import random
import signal
import subprocess
import sys
import time
from datetime import date, timedelta

import headrace

from .peers.sql import PASSWORD, USER, Postgresql
from .test_manual import ROOT, example, replaced

EVENT_COUNT = 1_000_000
EVENTS_PER_COMMIT = EVENT_COUNT // 40


def write_events(file, rng):
    """Writes a history of `EVENT_COUNT` changes, and returns the rows that it leaves, by id."""
    source = {}
    tail = '"source":{"db":"shop","schema":"public","table":"orders"},"ts_ms":1767225600000}\n'
    for step in range(EVENT_COUNT):
        id_, chance = int(rng.random() * 40_000), rng.random()
        exists = source.pop(id_, None) is not None
        if exists and chance < 0.2:
            file.write(f'{{"op":"d","before":{{"id":{id_}}},"after":null,{tail}null\n')
            continue
        before = "null"
        if exists and chance < 0.3 and id_ + 1 not in source:
            before, id_ = f'{{"id":{id_}}}', id_ + 1
        note = f"note {step}" if step > EVENT_COUNT * 0.97 else None
        source[id_] = (id_, step % 3, step, note)
        late = f',"note":"{note}"' if note else ""
        after = f'{{"id":{id_},"day":{step % 3},"step":{step}{late}}}'
        file.write(f'{{"op":"{"u" if exists else "c"}","before":{before},"after":{after},{tail}')
    return source


def test_a_change_stream_that_is_killed_leaves_its_source(newest_java, command, path, tmp_path):
    rng = random.Random(1)
    with (tmp_path / "events").open("w") as file:
        source = write_events(file, rng)
    load = [command, "write", path, "-", "--format", "debezium-json", "--add-columns"]
    load += ["--primary-key", "id", "--partition-key", "day", "--source-type", "day=Date"]
    load += ["--commit-user", "mirror", "--commit-rows", str(EVENTS_PER_COMMIT)]

    codes = []
    while 0 not in codes:
        with (
            (tmp_path / "events").open() as events,
            subprocess.Popen(load, stdin=events, stdout=subprocess.PIPE) as process,
        ):
            times = [time.monotonic()]
            for _ in range(rng.randrange(1, 5)):
                process.stdout.readline()
                times.append(time.monotonic())
            # The kill comes anywhere in a commit's cycle, however fast the machine is.
            time.sleep(rng.random() * (times[-1] - times[-2]))
            process.kill()
        codes.append(process.returncode)
        assert process.returncode in (0, -signal.SIGKILL)
    assert len(codes) > 3

    rows = newest_java.read(path)
    assert sorted((r["id"], r["day"], r["step"], r["note"]) for r in rows) == sorted(
        source.values()
    )
    table = headrace.open_table(path)
    # No commit was made twice. The new column may have ended one early.
    appends = [s for s in table.list_snapshots() if s.commit_kind == "APPEND"]
    assert 40 <= len(appends) <= 41
    assert table.verify().problems == []


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_manual_mirrors_postgresql(newest_java, command, tmp_path):
    page = "docs/mirroring.md"
    path = tmp_path / "warehouse/shop.db/orders"
    rng = random.Random(2)

    def random_changes():
        id_, other = rng.randrange(5000), rng.randrange(10**5, 10**9)
        return f"""
            UPDATE orders SET total = total + 0.01, day = day + 1 WHERE id % 50 = {id_ % 50};
            UPDATE orders SET id = {other}, customer = NULL WHERE id = {id_};
            DELETE FROM orders WHERE id = {id_ + 1};
            INSERT INTO orders VALUES ({other + 1}, 'é''', 1.5, '2026-01-02')"""

    def is_idle():
        return not database.run(f"SELECT 1 FROM pg_stat_activity WHERE usename = '{USER}'")

    def has_caught_up(process, position):
        assert process.poll() is None
        slots = f"pg_replication_slots WHERE confirmed_flush_lsn >= '{position}'"
        return database.run(f"SELECT 1 FROM {slots}")

    with Postgresql() as database:
        database.run(f"ALTER USER {USER} SUPERUSER")
        database.run(example(page, "sql", "PUBLICATION"))
        # The first customer is so long that an update does not log it again.
        database.run("""
            INSERT INTO orders SELECT n, 'c' || n, n, '2026-01-01' FROM generate_series(0, 5000) n;
            UPDATE orders SET customer = (SELECT string_agg(md5(n::text), '')
                                          FROM generate_series(1, 999) n) WHERE id < 50""")
        create = example(page, "sh", "headrace create warehouse/shop.db/orders")
        create = replaced(create, "headrace", str(command))
        subprocess.run(["bash", "-ec", create], cwd=tmp_path, check=True)
        address = f"host=127.0.0.1 port={database.port} user={USER} password='{PASSWORD}'"
        script = (ROOT / "examples/mirror_postgresql.py").read_text()
        script = replaced(script, "dbname=shop", f"{address} dbname=postgres")
        script = replaced(script, "time.sleep(5)", "time.sleep(0.05)")
        # These die at the worst moments: just before and just after each kind of commit.
        kill = "__import__('signal').raise_signal(9)"
        for step, fatal_step in [
            ("headrace.write(PATH, rows)", kill),
            ("headrace.write(PATH, rows)", f"headrace.write(PATH, rows); {kill}"),
            ("commit.commit(messages, end)", kill),
            ("commit.commit(messages, end)", f"commit.commit(messages, end); {kill}"),
        ]:
            dying = replaced(script, step, fatal_step)
            with subprocess.Popen([sys.executable, "-c", dying], cwd=tmp_path) as process:
                while process.poll() is None:
                    database.run(random_changes())
            assert process.returncode == -signal.SIGKILL
            wait_for(is_idle)

        with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as process:
            try:
                for _ in range(5):
                    database.run(random_changes())
                ((position,),) = database.run("SELECT pg_current_wal_insert_lsn()")
                database.run("CREATE TABLE other (id int)")
                wait_for(lambda: has_caught_up(process, position))
            finally:
                process.kill()
        expected = database.run("SELECT id, coalesce(customer, '-'), total, day FROM orders")

    def as_text(row):
        day = date(1970, 1, 1) + timedelta(row["day"])
        return str(row["id"]), row["customer"] or "-", str(row["total"]), str(day)

    assert sorted(map(as_text, newest_java.read(path))) == sorted(expected)
