"""The examples in the manual run as they stand."""

import re
from pathlib import Path

import pytest

import headrace

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("page", "table", "row_count"),
    [
        ("README.md", "visits", 5),
        ("docs/python.md", "returns", 3),
        ("docs/blobs.md", "photos", 3),
        ("docs/shredding.md", "metrics", 3),
        ("docs/reading.md", "orders", 6),
        ("docs/schema-changes.md", "orders", 2),
    ],
)
def test_the_python_examples_run(page, table, row_count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    assert headrace.open_table(f"warehouse/shop.db/{table}").to_arrow().num_rows == row_count
