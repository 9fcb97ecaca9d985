"""A pypaimon script runs under Headrace with nothing changed but its imports."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from .peers.process import peers_directory

SCRIPT = Path(__file__).with_name("ingest_script.py").read_text()


def output_of(python, script, warehouse):
    result = subprocess.run([python, "-I", "-c", script, warehouse], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.usefixtures("pypaimon")
def test_both_libraries_read_back_the_same(tmp_path):
    theirs = output_of(peers_directory() / "pypaimon/bin/python", SCRIPT, tmp_path / "theirs")
    ported = re.sub(r"^from pypaimon\S*", "from headrace", SCRIPT, flags=re.MULTILINE)
    assert output_of(sys.executable, ported, tmp_path / "ours") == theirs
    assert [row["id"] for row in theirs["orders"]] == [1, 3, 5, 6]
    assert theirs["lazy"] == ["one", "two"]
