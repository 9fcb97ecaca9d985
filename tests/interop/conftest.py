import itertools

import pytest

from .peers.java import VERSIONS, Java
from .peers.ours import Headrace
from .peers.pypaimon import Pypaimon


@pytest.fixture(scope="session", params=VERSIONS, ids="java-{}".format)
def java(request, tmp_path_factory):
    with Java(request.param, tmp_path_factory.mktemp("java")) as peer:
        yield peer


@pytest.fixture(scope="session")
def pypaimon(tmp_path_factory):
    with Pypaimon(tmp_path_factory.mktemp("pypaimon")) as peer:
        yield peer


@pytest.fixture(scope="session")
def ours():
    return Headrace()


@pytest.fixture(scope="session")
def new_table(tmp_path_factory):
    """Returns a function with which a peer creates a table and commits each batch of rows."""
    database = tmp_path_factory.mktemp("warehouse") / "interop.db"
    numbers = itertools.count()

    def create(peer, schema, *batches):
        table = database / f"table{next(numbers)}"
        peer.create(table, schema)
        for batch in batches:
            peer.write(table, batch)
        return table

    return create
