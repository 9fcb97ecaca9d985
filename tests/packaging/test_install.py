"""Each way of installing Headrace, into a clean place outside the checkout, runs the main job."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CERTIFICATES = "/usr/local/share/ca-certificates"

# Work goes through both copies of Arrow, ours and pyarrow's, and data through both of their pools.
MAIN_JOB = """
import sys
import {first}, {second}
import headrace, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq

assert headrace.__file__.startswith(sys.prefix)
frame = pa.table({{"id": range(200_000), "day": ["a", "b"] * 100_000}})
headrace.write("orders", frame, partition_keys=["day"])
table = headrace.open_table("orders")
with table.transaction() as tx:
    tx.write(frame.to_reader(1000))
    tx.write_row([-1, "c"])
assert table.to_arrow(snapshot_id=1).sort_by("id") == frame
assert pc.sum(pa.table(table)["id"]).as_py() == 199_999 * 200_000 - 1
(split,) = [s for s in table.new_read_builder().new_scan().plan().splits() if s.row_count == 1]
assert pq.ParquetFile(split.file_paths[0]).read().to_pylist() == [{{"id": -1, "day": "c"}}]
"""


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(directory, *requirements):
    call(sys.executable, "-m", "venv", directory / "venv")
    call(directory / "venv/bin/pip", "install", "--no-cache-dir", *requirements, cwd=directory)
    return directory / "venv/bin"


def check_command(command, directory):
    call(command, "write", "sample", ROOT / "examples/orders.csv", cwd=directory)
    assert "01067" in call(command, "read", "sample", "--columns", "postcode", cwd=directory)


def check_package(programs, directory):
    for first, second in [("headrace", "pyarrow"), ("pyarrow", "headrace")]:
        (directory / first).mkdir()
        script = MAIN_JOB.format(first=first, second=second)
        call(programs / "python", "-c", script, cwd=directory / first)
    check_command(programs / "headrace", directory)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the objects of the development build, which saves compiling it all again."""
    directory = tmp_path_factory.mktemp("wheel")
    call(ROOT / "scripts/build-wheel", directory)
    (wheel,) = directory.glob("*manylinux*.whl")
    return wheel


def require(is_there, what):
    if not is_there and os.environ.get("HEADRACE_REQUIRE_PEERS") != "1":
        pytest.skip(f"it needs {what}")


@pytest.mark.parametrize("beside", ["pyarrow==16.1.0", "pyarrow==19.0.1", "pyarrow"])
def test_the_wheel_works_beside_any_pyarrow_in_either_import_order(wheel, tmp_path, beside):
    programs = install(tmp_path, wheel, beside)
    check_package(programs, tmp_path)
    (private,) = programs.parent.glob("lib/*/site-packages/headrace/_arrow")
    assert {"LICENSE.txt", "NOTICE.txt"} < {file.name for file in private.iterdir()}


def bootstrap_debian(root, packages):
    """Makes a minimal system of this machine's release, from this machine's mirror."""
    require(shutil.which("debootstrap") and os.geteuid() == 0, "debootstrap and root")
    where = ["--format", "$(CODENAME) $(REPO_URI)", "Origin: Debian", "Label: Debian"]
    release, mirror = min(call("apt-get", "indextargets", *where).splitlines()).split()
    call("debootstrap", "--variant=minbase", f"--include={packages}", release, root, mirror)


def test_the_wheel_runs_in_a_fresh_debian_without_build_tools(wheel, tmp_path):
    root = tmp_path / "debian"
    bootstrap_debian(root, "python3")
    packages = call("chroot", root, "dpkg-query", "--show", "--showformat=${Package}\n").split()
    assert [p for p in packages if re.fullmatch(r".*-dev|gcc|g\+\+|libabsl.*", p)] == []

    call(sys.executable, "-m", "pip", "install", "--target", root / "opt/site", wheel)
    shutil.copy(ROOT / "examples/orders.csv", root)
    python = ["chroot", root, "env", "-i", "PYTHONPATH=/opt/site", "/usr/bin/python3"]
    job = MAIN_JOB.format(first="headrace", second="pyarrow").replace("sys.prefix", "'/opt/site'")
    call(*python, "-c", job)
    call(*python, "-m", "headrace", "write", "sample", "orders.csv")
    assert "01067" in call(*python, "-m", "headrace", "read", "sample")
    shutil.rmtree(root)


@pytest.fixture
def run_in_fresh_debian(tmp_path):
    """Runs a script as root on a system with only git, make, Python and a clone, /headrace."""
    root = tmp_path / "debian"
    bootstrap_debian(root, "ca-certificates,git,make,python3,sudo")
    call("git", "clone", ROOT, root / "headrace")
    # It reaches package indexes as this machine does.
    shutil.copytree(CERTIFICATES, root / CERTIFICATES[1:], dirs_exist_ok=True)
    call("chroot", root, "update-ca-certificates")
    shutil.copy("/etc/hosts", root / "etc")
    settings = [
        "PATH=/usr/sbin:/usr/bin",
        "HOME=/root",
        "PIP_CERT=/etc/ssl/certs/ca-certificates.crt",
    ]

    def run(script):
        enter = """
            mount --bind "$0" "$0" && mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" &&
            exec chroot "$0" "$@"
        """
        inside = ["env", "-i", *settings, "bash", "-euc", script]
        return call("unshare", "--mount", "sh", "-c", enter, root, *inside)

    yield run
    shutil.rmtree(root)


def readme_commands(start):
    """The README's block of commands that starts so."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if block.startswith(start)]
    return block


@pytest.mark.compiles
def test_the_readmes_two_commands_work_in_a_fresh_debian(run_in_fresh_debian):
    output = run_in_fresh_debian("cd /headrace\n" + readme_commands("make demo"))
    assert "01067" in output
    assert re.search(r"^\d+ passed", output, re.MULTILINE)


@pytest.mark.compiles
def test_pip_installs_from_a_git_url_in_a_fresh_debian(run_in_fresh_debian):
    packages, _ = readme_commands("sudo apt-get").split("pip install .")
    job = MAIN_JOB.format(first="headrace", second="pyarrow")
    output = run_in_fresh_debian(f"""
        apt-get update
        {packages.replace("apt-get install", "apt-get install --yes")}
        python3 -m venv /venv
        /venv/bin/pip install git+file:///headrace
        cd /root
        /venv/bin/python -c {shlex.quote(job)}
        /venv/bin/headrace write sample /headrace/examples/orders.csv
        /venv/bin/headrace read sample
    """)
    assert "01067" in output


def build_with_cmake(source, target, *prefixes):
    settings = [
        f"-DCMAKE_PREFIX_PATH={';'.join(map(str, prefixes))}",
        f"-DPython_EXECUTABLE={sys.executable}",
        "-DCMAKE_BUILD_TYPE=None",  # The quickest to compile.
    ]
    call("cmake", "-S", source, "-B", target, "-G", "Ninja", *settings)
    call("cmake", "--build", target)


def check_cmake_package(build, directory, *arrow_prefixes):
    """Installs it, builds the example against that alone, and runs both programs.

    Returns the libraries that the example loads.
    """
    prefix = directory / "prefix"
    call("cmake", "--install", build, "--component", "library", "--prefix", prefix)
    source = shutil.copytree(ROOT / "examples/cpp", directory / "source")
    build_with_cmake(source, directory / "example", prefix, *arrow_prefixes)

    example = directory / "example/write_orders"
    assert call(example, directory / "warehouse") == "Snapshot 1 has 3000 rows in 2 files\n"
    check_command(prefix / "bin/headrace", directory)
    libraries = call("ldd", example)
    assert str(build) not in libraries + call("ldd", prefix / "bin/headrace")
    assert not [p for p in prefix.rglob("*.cmake") if str(build) in p.read_text()]
    return libraries


def test_the_cmake_package_carries_pyarrows_arrow_if_there_is_no_other(tmp_path):
    libraries = check_cmake_package(ROOT / "build/dev", tmp_path)
    assert "prefix/lib/headrace/libheadrace-arrow.so" in libraries


@pytest.mark.compiles
def test_the_cmake_package_works_with_conda_forges_arrow(tmp_path):
    require(shutil.which("micromamba"), "micromamba")
    arrow = call(ROOT / "scripts/conda-env", "libparquet=25").strip()
    build_with_cmake(ROOT, tmp_path / "library", arrow)
    assert f"{arrow}/lib/libarrow.so" in check_cmake_package(tmp_path / "library", tmp_path, arrow)


def test_the_program_exits_cleanly_while_its_threads_are_still_starting(tmp_path):
    """A busy machine delays the helpers of a small load until the program is ending."""

    def load(number):
        table = tmp_path / str(number)
        call(ROOT / "build/dev/cli/headrace", "write", table, ROOT / "examples/orders.csv")

    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as threads:
        list(threads.map(load, range(300)))
