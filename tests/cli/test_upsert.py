"""`headrace write` with a key, `delete` and `compact`."""


def test_rows_are_upserted_deleted_and_compacted(run, path, tmp_path):
    rows = tmp_path / "rows.csv"
    rows.write_text("id,name\n1,a\n2,b\n3,c\n")
    run("write", path, rows, "--primary-key", "id")
    rows.write_text("id,name\n2,new\n")
    run("write", path, rows)
    rows.write_text("id\n1\n")
    run("delete", path, rows)
    expected = "id,name\n2,new\n3,c\n"
    assert run("read", path, "--format", "csv").stdout == expected
    assert "snapshot 4" in run("compact", path).stdout.lower()
    assert run("read", path, "--format", "csv").stdout == expected


def test_a_delete_creates_no_table(run, path, tmp_path):
    (tmp_path / "keys.csv").write_text("id\n1\n")
    assert "there is no table" in run("delete", path, tmp_path / "keys.csv", code=5).stderr
    assert not path.exists()
