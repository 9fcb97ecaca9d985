"""`alter`."""

import json

import pytest

import headrace


@pytest.fixture(autouse=True)
def table(run, path):
    run("create", path, "id INT NOT NULL, `a.b=c` INT, address ROW<city STRING>")
    headrace.write(path, {"id": [1], "a.b=c": [2], "address": [{"city": "Oslo"}]})


def test_changes_are_made_in_their_order_as_one_schema(run, path, types, rows):
    result = run(
        *("alter", path, "--json"),
        *("--rename-column", "`a.b=c`=n", "--add-column", "`a.b=c`=DECIMAL(9, 2)"),
        *("--add-column", "address.zip=STRING", "--type", "id=BIGINT", "--move-column", "n=first"),
        *("--drop-column", "`a.b=c`", "--add-column", "note=STRING"),
        *("--move-column", "note=after:n"),
    )
    assert [column["name"] for column in json.loads(result.stdout)["columns"]] == list(types())
    assert types()["id"] == "BIGINT NOT NULL"
    assert rows() == {
        "n": [2],
        "note": [None],
        "id": [1],
        "address": [{"city": "Oslo", "zip": None}],
    }
    assert sorted(file.name for file in path.glob("schema/*")) == ["schema-0", "schema-1"]


def test_options_comments_and_defaults_are_set_and_removed(run, path):
    def described():
        schema = headrace.open_table(path).table_schema
        field = schema.fields[0]
        return schema.options.get("owner"), schema.comment, field.description, field.default_value

    run(
        *("alter", path, "--set", "owner=a=b", "--comment", "Orders", "--nullable", "id"),
        *("--column-comment", "id=The key", "--default", "id=7"),
    )
    assert described() == ("a=b", "Orders", "The key", "7")
    run(
        *("alter", path, "--unset", "owner", "--comment", ""),
        *("--column-comment", "id=", "--drop-default", "id"),
    )
    assert described() == (None, None, None, None)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "is required"),
        (["--add-column", "x=INT", "--drop-column", "nope"], "'nope'"),
        (["--add-column", "x"], "--add-column: it takes a column, = and a value"),
        (["--add-column", "x=NUMBER"], "NUMBER"),
        (["--add-column", "id=INT"], "'id'"),
        (["--drop-column", "`id"], "backtick"),
        (["--move-column", "id=middle"], "first, last"),
        (["--set", "owner"], "KEY=VALUE"),
        (["--set", "write-onyl=true"], "did you mean 'write-only'"),
    ],
    ids=str,
)
def test_a_wrong_change_is_named_and_none_is_made(run, path, flags, message):
    assert message in run("alter", path, *flags, code=2).stderr
    assert [file.name for file in path.glob("schema/*")] == ["schema-0"]
