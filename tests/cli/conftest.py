import pytest

import headrace


@pytest.fixture
def save(tmp_path):
    """Returns a function that makes a file of bytes or text, and returns its path."""

    def save(content, name="input.csv"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


@pytest.fixture
def rows(path):
    """Returns a function that reads the columns of the table at `path`."""
    return lambda: headrace.open_table(path).to_arrow().to_pydict()


@pytest.fixture
def types(path):
    """Returns a function that gives the types of those columns."""
    return lambda: {field.name: str(field.type) for field in headrace.open_table(path).fields}


@pytest.fixture
def create_keyed(path):
    """Returns a function that creates the table at `path` in this process, from "NAME TYPE"s.

    Its primary key is `id` and the partition keys.
    """

    def create(*columns, partition_keys=()):
        column_types = dict(column.split(" ", 1) for column in columns)
        headrace.write(
            path,
            {name: [] for name in column_types},
            column_types=column_types,
            primary_keys=["id", *partition_keys],
            partition_keys=list(partition_keys),
        )

    return create
