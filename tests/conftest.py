import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import settings

import headrace

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

# Hugging Face's libraries read these as they are imported.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"  # Or dlt would report each pipeline.

# A shell starts a background job with Ctrl-C ignored, which the tests of it would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def path(tmp_path):
    """Where a table is yet to be created."""
    return tmp_path / "shop.db" / "orders"


@pytest.fixture
def create_evolving(path):
    """Returns a function that creates the table at `path` with data evolution, from Arrow types."""

    def create(columns, options=None, **settings):
        options = {"row-tracking.enabled": True, "data-evolution.enabled": True} | (options or {})
        catalog = headrace.CatalogFactory.create({"warehouse": path.parents[1]})
        catalog.create_database("shop", True)
        schema = headrace.Schema.from_pyarrow_schema(
            pa.schema(columns), options=options, **settings
        )
        catalog.create_table("shop.orders", schema)
        return catalog.get_table("shop.orders")

    return create


@pytest.fixture
def write_in_each_way(path):
    """Returns a function that writes tensors in four ways to the column `t` at `path`."""
    import pandas as pd

    def write(tensors):
        for column in (tensors, list(tensors), pd.Series(list(tensors), dtype=object)):
            headrace.write(path, {"t": column})
        with headrace.open_table(path).transaction() as tx:
            for tensor in tensors:
                tx.write_row([tensor])

    return write


@pytest.fixture
def sqlite_options(tmp_path):
    """Those of a JDBC catalog, which has a part in each commit but needs no server."""
    uri = f"jdbc:sqlite:{tmp_path}/catalog.sqlite"
    return {"metastore": "jdbc", "uri": uri, "warehouse": str(tmp_path / "lake")}


@pytest.fixture(params=["filesystem", "sqlite"])
def catalog_options(request, sqlite_options):
    """Those of each kind of catalog that needs no server."""
    is_sqlite = request.param == "sqlite"
    return sqlite_options if is_sqlite else {"warehouse": sqlite_options["warehouse"]}


@pytest.fixture
def files_in():
    """Returns a function that lists the files below a directory, relative to it."""
    return lambda root: sorted(str(p.relative_to(root)) for p in root.rglob("*") if p.is_file())


@pytest.fixture(scope="session")
def command():
    return Path(sys.executable).parent / "headrace"


@pytest.fixture
def run(command):
    """Returns a function that runs the command, and checks its exit code."""

    def run(*arguments, code=0, text=True, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        result = subprocess.run([command, *map(str, arguments)], text=text, timeout=60, **options)
        assert result.returncode == code, result.stderr
        return result

    return run


def beside_the_checkout(name):
    root = Path(os.environ.get("HEADRACE_SHARED", Path(__file__).parents[2] / "shared")) / name
    if not root.is_dir():
        required = os.environ.get("HEADRACE_REQUIRE_PEERS") == "1"
        (pytest.fail if required else pytest.skip)(f"there is no directory {root}")
    return root


@pytest.fixture(scope="session")
def corpus():
    """The tables that Java wrote."""
    return beside_the_checkout("corpus")


@pytest.fixture(scope="session")
def cases():
    """Definitions of tables that people run."""
    return beside_the_checkout("cases")


@pytest.fixture(scope="session")
def released():
    """The tables that each release of Headrace wrote, with their rows."""
    return beside_the_checkout("released")
