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
