"""The examples in the manual run as they stand, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

import headrace

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```\n", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"(?:^|\| )(?:\.venv/bin/)?headrace ", re.MULTILINE)

# Examples that need a peer: the page, what marks them in it, and the test that runs them.
WITH_A_PEER = [
    ("docs/ray.md", "```python", "interop/test_ray.py::test_the_manuals_examples_run"),
    ("docs/rest-catalog.md", "```python", "interop/test_manual.py::test_the_rest_example_runs"),
    ("docs/storage.md", "s3://", "interop/test_manual.py::test_the_s3_example_runs"),
    ("docs/storage.md", "hdfs://", "interop/test_hdfs.py::test_the_manuals_examples_run"),
    ("docs/hive-catalog.md", "thrift://", "interop/test_hive.py::test_the_manuals_example_runs"),
    (
        "docs/mirroring.md",
        "```sql",
        "interop/test_mirroring.py::test_the_manual_mirrors_postgresql",
    ),
    ("docs/training-data.md", "to_torch", "python/test_torch.py::test_the_manuals_example_runs"),
    ("docs/from-pypaimon.md", "from pypaimon", "interop/test_manual.py::test_the_script_moves"),
]

# Commands that are not run as they are written, and why.
NOT_RUN = {
    r"make (demo|test|bench)\b": "It builds. .ci/run makes demo and test, and bench takes long.",
    r"sudo apt-get install ": "It changes the machine.",
    r"pip install ": "It builds. tests/packaging installs the package.",
    r"micromamba create |cmake |build/example/": "tests/packaging builds and runs examples/cpp.",
    r"HEADRACE_SEEDS=": "`make test` runs the same with fewer seeds.",
}

# What tests/packaging compiles.
COMPILED = {"cpp": "examples/cpp/write_orders.cc", "cmake": "examples/cpp/CMakeLists.txt"}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    code: str
    output: str | None  # The text block that comes straight after it.

    def __str__(self):
        return f"{self.page}:{self.line}"

    def is_marked(self, page, mark):
        return self.page == page and mark in f"```{self.language}\n{self.code}"

    @property
    def needs_a_peer(self):
        return any(self.is_marked(page, mark) for page, mark, _ in WITH_A_PEER)

    @property
    def runs_here(self):
        is_command = self.language == "sh" and COMMAND.search(self.code) is not None
        return (self.language == "python" or is_command) and not self.needs_a_peer


def blocks_of(page):
    text = (ROOT / page).read_text()
    for match in FENCE.finditer(text):
        after = FENCE.match(text, match.end() + 1)
        output = after[3] if after and after[2] == "text" else None
        line = text.count("\n", 0, match.start()) + 1
        yield Block(page, line, match[2], textwrap.dedent(match[3]), output)


def prose_of(path):
    return FENCE.sub("", path.read_text())


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(ROOT / page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors_of(path):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


BLOCKS = [block for page in PAGES for block in blocks_of(page)]


@pytest.mark.parametrize("page", sorted({block.page for block in BLOCKS if block.runs_here}))
def test_the_examples_run_and_leave_sound_tables(page, command, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(command.parents[1])
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    names = {}
    for block in (block for block in BLOCKS if block.page == page and block.runs_here):
        if block.language == "python":
            # The padding makes a traceback show the page's own lines.
            exec(compile("\n" * block.line + block.code, ROOT / page, "exec"), names)
            continue
        shell = ["bash", "-euo", "pipefail", "-c", block.code]
        result = subprocess.run(shell, input="", capture_output=True, text=True, timeout=60)
        assert (result.returncode, result.stderr) == (0, ""), block
        assert block.output in (None, result.stdout), block

    tables = [headrace.open_table(path) for path in tmp_path.glob("**/*.db/*")]
    assert any(table.to_arrow().num_rows > 0 for table in tables)
    assert [problem for table in tables for problem in table.verify().problems] == []


@pytest.mark.parametrize("block", [b for b in BLOCKS if b.language in COMPILED], ids=str)
def test_the_cpp_examples_are_the_code_that_is_compiled(block):
    assert block.code in (ROOT / COMPILED[block.language]).read_text()


@pytest.mark.parametrize(("page", "mark", "test"), WITH_A_PEER, ids=[p for p, *_ in WITH_A_PEER])
def test_the_examples_that_need_a_peer_have_a_test(page, mark, test):
    assert any(block.is_marked(page, mark) for block in BLOCKS)
    file, name = test.split("::")
    source = (ROOT / "tests" / file).read_text()
    assert f"def {name}(" in source
    assert page in source


def test_no_other_example_is_left_out_without_a_reason():
    left_out = []
    for block in BLOCKS:
        if block.runs_here or block.needs_a_peer or block.language in ("text", *COMPILED):
            continue
        for line in filter(None, block.code.replace("\\\n", "").splitlines()):
            if block.language != "sh" or not any(re.match(known, line) for known in NOT_RUN):
                left_out.append(f"{block}: {line}")
    assert left_out == []


def test_every_fence_is_found():
    fences = sum(len(re.findall(r"```|~~~", (ROOT / page).read_text())) for page in PAGES)
    assert fences == 2 * len(BLOCKS)


def test_the_synopsis_has_the_commands_verbs_and_flags(run):
    synopsis = next(blocks_of("docs/command.md")).code
    shown = set()
    for verbs, rest in re.findall(
        r"headrace ([a-z |]+) (?:TABLE|\[WAREHOUSE\])(.*(?:\n .*)*)", synopsis
    ):
        for verb in verbs.split(" | "):
            shown.add(verb)
            flags = set(re.findall(r"--[a-z-]+", run(verb, "--help").stdout))
            assert set(re.findall(r"--[a-z-]+", rest)) <= flags, verb
    verbs = run("--help").stdout.split("Subcommands:")[1].split("Examples:")[0]
    assert shown == set(re.findall(r"^  (\w+)", verbs, re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if links_of(page)])
def test_the_links_resolve(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    assert [link for link in links_of(page) if not resolves(link)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= set(links_of("README.md"))


def test_the_chart_shows_the_benchmark_page(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from chart import draw

    page = (ROOT / "docs/benchmarks.md").read_text()
    assert (ROOT / "docs/speed.svg").read_text() == draw(page), "run `make docs`"
