"""The cursors of PostgreSQL's driver are input."""

import datetime as dt
import uuid
from decimal import Decimal

import psycopg2
import psycopg2.extras
import pytest

import headrace

from .peers.sql import PASSWORD, USER, Postgresql

COUNT = 300
QUERY = f"""
    SELECT n AS id, CASE WHEN n > 200 THEN round(n / 8.0, n / 100 + 1) END AS price,
           to_timestamp(n) AS at, lpad(n::text, 32, '0')::uuid AS uid, '\\x00ff'::bytea AS data,
           ARRAY[n, NULL] AS list, jsonb_build_object('n', n) AS doc, 0.1::real AS ratio
    FROM generate_series(1, {COUNT}) n ORDER BY n"""
ROWS = [
    {
        "id": n,
        "price": Decimal(n) / 8 if n > 200 else None,
        "at": dt.datetime.fromtimestamp(n, dt.UTC),
        "uid": str(uuid.UUID(f"{n:032}")),
        "data": b"\x00\xff",
        "list": [n, None],
        "doc": {"n": n},
        "ratio": 0.1,
    }
    for n in range(1, COUNT + 1)
]


@pytest.fixture(scope="module")
def connection():
    with Postgresql() as server:
        opened = psycopg2.connect(
            host="127.0.0.1", port=server.port, dbname="postgres", user=USER, password=PASSWORD
        )
        psycopg2.extras.register_uuid(conn_or_curs=opened)
        yield opened
        opened.close()


@pytest.mark.parametrize("name", [None, "on_the_server"])
@pytest.mark.parametrize(
    "factory",
    [
        None,
        psycopg2.extras.DictCursor,
        psycopg2.extras.RealDictCursor,
        psycopg2.extras.NamedTupleCursor,
    ],
)
def test_every_kind_of_cursor_gives_the_same_table(path, connection, name, factory):
    for _ in ("new", "existing"):
        with connection.cursor(name, cursor_factory=factory) as cursor:
            cursor.execute(QUERY)
            headrace.write(path, cursor)
    table = headrace.open_table(path)
    assert table.to_arrow().to_pylist() == ROWS * 2
    assert str(table.fields[1].type) == "DECIMAL(38, 4)"
