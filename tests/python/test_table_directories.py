"""Names that are no tables, and directories that hold more than one."""

import os
import shutil

import pyarrow as pa
import pytest

import headrace

SCHEMA = headrace.Schema.from_pyarrow_schema(pa.schema({"id": pa.int64()}))


@pytest.fixture
def catalog(path):
    headrace.write(path, {"id": [1]})
    return headrace.CatalogFactory.create({"warehouse": path.parents[1]})


@pytest.mark.parametrize("suffix", ["$snapshots", "$branch_a$files"])
def test_the_name_of_a_system_table_is_refused(path, catalog, suffix):
    named = path.with_name(f"orders{suffix}")
    for attempt in (
        lambda: headrace.write(named, {"id": [2]}),
        lambda: headrace.open_table(named),
        lambda: catalog.create_table(f"shop.{named.name}", SCHEMA),
        lambda: catalog.get_table(f"shop.{named.name}"),
        lambda: catalog.rename_table("shop.orders", f"shop.{named.name}"),
    ):
        with pytest.raises(
            headrace.InvalidArgumentError, match="system table of the table 'orders'"
        ):
            attempt()
    assert os.listdir(path.parent) == ["orders"]


def test_no_table_gets_the_name_of_a_branch(path, catalog):
    for attempt in (
        lambda: catalog.create_table("shop.orders$branch_audit", SCHEMA),
        lambda: catalog.rename_table("shop.orders", "shop.orders$branch_audit"),
        lambda: headrace.write(path.with_name("other$branch_audit"), {"id": [2]}),
    ):
        with pytest.raises(headrace.InvalidArgumentError, match="a branch of the table"):
            attempt()
    assert os.listdir(path.parent) == ["orders"]


def test_a_table_that_has_such_a_name_already_opens_by_its_path(path, catalog):
    named = path.rename(path.with_name("orders$old"))
    headrace.write(named, {"id": [2]})
    assert headrace.open_table(named).to_arrow().num_rows == 2


@pytest.mark.parametrize("name", ["branch-there", "branch-new"])
def test_the_directory_of_a_branch_is_no_table(path, catalog, files_in, name):
    shutil.copytree(path / "schema", path / "branch/branch-there/schema")
    before = files_in(path)
    with pytest.raises(headrace.InvalidArgumentError, match="names a branch of the table"):
        headrace.write(path / "branch" / name, {"id": [2]})
    assert files_in(path) == before
    catalog.drop_table("shop.orders")


def test_a_drop_or_rename_takes_no_other_table_along(path, catalog, files_in):
    headrace.write(path / "archive", {"id": [2]})
    before = files_in(path)
    for attempt in (
        lambda: catalog.drop_table("shop.orders"),
        lambda: catalog.rename_table("shop.orders", "shop.other"),
        lambda: catalog.drop_database("shop", cascade=True),
    ):
        with pytest.raises(headrace.InvalidStateError, match=r"also holds the table .*archive"):
            attempt()
    assert files_in(path) == before


def test_a_database_with_a_table_further_down_is_not_empty(path, catalog):
    catalog.drop_table("shop.orders")
    headrace.write(path.parent / "2026/orders", {"id": [1]})
    with pytest.raises(headrace.InvalidStateError, match=r"also holds the table .*2026/orders"):
        catalog.drop_database("shop")


def test_a_table_with_an_external_path_inside_it_is_not_renamed(path, catalog):
    table = path.with_name("inward")
    options = {
        "data-file.external-paths": (table / "data").as_uri(),
        "data-file.external-paths.strategy": "round-robin",
    }
    headrace.write(table, {"id": [1]}, options=options)
    with pytest.raises(headrace.UnsupportedError, match=r"'data-file.external-paths'"):
        catalog.rename_table("shop.inward", "shop.other")
    assert headrace.open_table(table).to_arrow().num_rows == 1
