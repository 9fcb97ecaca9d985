"""Each part of the code uses only the parts below it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Folders on one level do not know each other.
LEVELS = [
    ["base"],
    ["io"],
    ["types"],
    ["encoding"],
    ["format"],
    ["metadata"],
    ["merge"],
    ["read", "write", "commit"],
    ["table"],
    ["ingest"],
]


def folders_used_by(directory):
    sources = [p for p in directory.rglob("*") if p.suffix in (".h", ".cc")]
    assert sources
    return {name for p in sources for name in re.findall(r'#include "(\w+)/', p.read_text())}


def test_every_folder_has_a_level():
    listed = {name for level in LEVELS for name in level}
    assert {p.name for p in (ROOT / "src").iterdir()} == listed


@pytest.mark.parametrize("depth", range(len(LEVELS)), ids=lambda depth: "+".join(LEVELS[depth]))
def test_the_library_depends_downwards(depth):
    below = {name for level in LEVELS[:depth] for name in level}
    for name in LEVELS[depth]:
        assert folders_used_by(ROOT / "src" / name) <= {"headrace", name, *below}


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [("include", {"headrace"}), ("cli", {"cli"}), ("python/native", {"native", "cli"})],
)
def test_the_surfaces_see_only_public_headers(folder, allowed):
    assert folders_used_by(ROOT / folder) <= allowed
