"""Each part of the code uses only the parts below it."""

import ast
import graphlib
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Folders on one level do not know each other.
LEVELS = [
    ["base"],
    ["io"],
    ["types"],
    ["options"],
    ["columns"],
    ["schema"],
    ["expression"],
    ["encoding"],
    ["format"],
    ["metadata"],
    ["index"],
    ["merge"],
    ["read", "write", "commit"],
    ["maintenance"],
    ["operations"],
    ["catalog"],
    ["api"],
    ["ingest"],
]

# A public header belongs to the lowest folder that may use it. The others belong to `api`.
PUBLIC_HEADERS = {
    "base": ["error", "interrupt_scope", "log", "options", "serial_time", "version"],
    "types": [
        "date_order",
        "identifier",
        "partition_spec",
        "postponement",
        "row_kind",
        "schema",
        "types",
        "value",
    ],
    "columns": ["data_file", "variant"],
    "schema": ["schema_change"],
    "expression": ["predicate"],
    "encoding": ["blob_descriptor", "streamed_blob"],
    "format": ["format_plugin"],
    "metadata": ["history", "partition", "snapshot"],
    "merge": ["sketch_plugin"],
    "maintenance": ["compaction", "maintenance"],
    "operations": ["row_edit"],
    "ingest": ["headrace", "load", "workbook_plugin"],
}


def sources_in(directory):
    sources = [p for p in directory.rglob("*") if p.suffix in (".h", ".cc")]
    assert sources
    return sources


def includes_of(source):
    """The folder and name of each of our headers that it includes."""
    return re.findall(r'#include "(\w+)/([\w/]+)\.h"', source.read_text())


def owner_of(public_header):
    owners = (folder for folder, names in PUBLIC_HEADERS.items() if public_header in names)
    return next(owners, "api")


def test_every_folder_has_a_level():
    listed = {name for level in LEVELS for name in level}
    assert {p.name for p in (ROOT / "src").iterdir()} == listed


@pytest.mark.parametrize("folder", [name for level in LEVELS for name in level])
def test_the_library_and_its_public_headers_depend_downwards(folder):
    depth = next(depth for depth, level in enumerate(LEVELS) if folder in level)
    allowed = {folder, *(name for level in LEVELS[:depth] for name in level)}
    public = [p for p in sources_in(ROOT / "include") if owner_of(p.stem) == folder]
    upwards = [
        f"{source.relative_to(ROOT)} includes {used}/{name}.h"
        for source in sources_in(ROOT / "src" / folder) + public
        for used, name in includes_of(source)
        if (owner_of(name) if used == "headrace" else used) not in allowed
    ]
    assert upwards == []


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [("include", set()), ("cli", {"cli"}), ("python/native", {"native", "cli"})],
)
def test_the_surfaces_see_only_public_headers(folder, allowed):
    used = {used for source in sources_in(ROOT / folder) for used, _ in includes_of(source)}
    assert used <= {"headrace", *allowed}


def folders_that_mention(pattern):
    sources = (p for p in sources_in(ROOT / "src") if re.search(pattern, p.read_text()))
    return {p.relative_to(ROOT / "src").parts[0] for p in sources}


def test_only_two_folders_read_options_by_their_keys():
    assert folders_that_mention(r"\b(OptionReader|SettingOf)\b") == {"options", "schema"}


def test_the_library_names_no_flag_of_the_command():
    assert folders_that_mention(r'"[^"\n]*(?<![\w-])--[a-z]') == set()


def module_name(path):
    parts = path.relative_to(ROOT / "python").with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def test_python_modules_import_each_other_in_no_circle():
    """An import counts wherever it stands: in a function, or for type checking alone."""
    files = {module_name(p): p for p in (ROOT / "python" / "headrace").rglob("*.py")}

    def modules_used_by(file):
        package = module_name(file.parent)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield resolve_name("." * node.level + node.module, package)
            elif isinstance(node, ast.ImportFrom):
                yield from (resolve_name("." * node.level + a.name, package) for a in node.names)

    graph = {name: set(modules_used_by(file)) & set(files) for name, file in files.items()}
    assert graph["headrace._table"]
    graphlib.TopologicalSorter(graph).prepare()
