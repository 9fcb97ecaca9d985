"""What takes whole processes to show: races, signals, forks and limits."""

import json
import re
import shlex
import signal
import subprocess
import sys
import textwrap
from collections import Counter

import pyarrow.compute as pc
import pytest

import headrace


def start(script, *arguments, wrapper=()):
    program = "import sys, headrace\npath = sys.argv[1]\n" + textwrap.dedent(script)
    return subprocess.Popen(
        [*wrapper, sys.executable, "-c", program, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        output, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, errors) == (0, "")
    return output


def test_eight_processes_lose_no_commit(path):
    script = """
        for number in range(25):
            headrace.write(path, {"id": [25 * int(sys.argv[2]) + number]})
    """
    for process in [start(script, path, worker) for worker in range(8)]:
        finish(process)
    assert sorted(headrace.open_table(path).to_arrow()["id"].to_pylist()) == list(range(200))
    snapshots = [json.loads((path / f"snapshot/snapshot-{n}").read_text()) for n in range(1, 201)]
    assert [(s["commitKind"], s["totalRecordCount"]) for s in snapshots] == [
        ("APPEND", n) for n in range(1, 201)
    ]
    assert (
        headrace.open_table(path).remove_orphan_files(older_than="0 s", writers_stopped=True).paths
        == []
    )


def test_many_partitions_need_few_descriptors_and_no_more_memory_for_a_longer_stream(path):
    # Each batch is 4 MiB, so 80 of them are ten times the budget.
    script = """
        import resource
        import numpy as np, pyarrow as pa

        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        random = np.random.default_rng(1)

        def batches():
            for _ in range(int(sys.argv[2])):
                columns = {f"v{i}": random.integers(0, 1000, 65_536) for i in range(7)}
                yield pa.table({"part": random.integers(0, 2000, 65_536), **columns})

        options = {"write-buffer-size": "32 mb"}
        headrace.write(path, batches(), partition_keys=["part"], options=options)
        print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
    """
    peak_mib = {n: int(finish(start(script, path / str(n), n))) / 1024 for n in (80, 160)}
    assert peak_mib[160] < peak_mib[80] + 16, "twice the input adds 320 MiB"

    table = headrace.open_table(path / "80")
    assert table.snapshot_manager().get_latest_snapshot().id == 1
    parts = table.to_arrow(["part"])["part"]
    assert (len(parts), pc.count_distinct(parts).as_py()) == (80 * 65_536, 2000)


def test_partitions_whose_rows_stop_compressing_keep_to_the_budget(path):
    # Each partition gets 1 MiB of counters, and then 3 MiB of noise.
    script = """
        import numpy as np, pyarrow as pa

        random = np.random.default_rng(1)

        def batches():
            for turn in range(4):
                for part in range(int(sys.argv[2])):
                    values = random.integers(0, 2**63, (2, 65_536))
                    a, b = values if turn > 0 else [np.arange(65_536) << 32] * 2
                    yield pa.table({"part": np.full(65_536, part, "int8"), "a": a, "b": b})

        options = {"write-buffer-size": "64 mb"}
        headrace.write(path, batches(), partition_keys=["part"], options=options)
        print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
    """
    peak_mib = {n: int(finish(start(script, path / str(n), n))) / 1024 for n in (30, 60)}
    assert peak_mib[60] < peak_mib[30] + 24, "twice the partitions add 90 MiB of noise"


@pytest.mark.parametrize(
    "source",
    [
        "pa.Table.from_batches([batch] * 100_000)",
        "itertools.repeat(batch)",
        "pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch))",
    ],
    ids=["table", "iterable", "reader"],
)
def test_ctrl_c_aborts_cleanly(path, files_in, source):
    script = f"""
        import glob, itertools, threading, time
        import numpy as np, pyarrow as pa

        def announce_first_file():
            while not glob.glob(path + "/bucket-0/*"):
                time.sleep(0.01)
            print("writing", flush=True)

        threading.Thread(target=announce_first_file, daemon=True).start()
        batch = pa.record_batch({{"id": np.arange(100_000)}})
        try:
            headrace.write(path, {source}, options={{"target-file-size": "1 mb"}})
        except KeyboardInterrupt:
            print("interrupted")
    """
    process = start(script, path)
    assert process.stdout.readline() == "writing\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == "interrupted\n"
    assert files_in(path) == []


def test_a_forked_child_writes_by_itself_and_leaves_its_parents_writer_alone(path):
    script = """
        import os, warnings

        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
        headrace.write(path, {"id": [0]}, options={"target-file-row-num": 10_000})
        with headrace.open_table(path).transaction() as tx:
            tx.write({"id": range(1, 200_000)})
            if os.fork() == 0:
                headrace.write(path, {"id": range(200_000, 400_000)})
                try:
                    tx.write({"id": [-1]})
                except headrace.InvalidStateError:
                    sys.exit(0)
                sys.exit(1)
            assert os.wait()[1] == 0
    """
    finish(start(script, path))
    assert sorted(headrace.open_table(path).to_arrow()["id"].to_pylist()) == list(range(400_000))


def test_a_writer_that_is_still_open_at_exit_leaves_no_files(path, files_in):
    headrace.write(path, {"id": [0]}, options={"target-file-row-num": 10_000})
    before = files_in(path)
    script = """
        tx = headrace.open_table(path).transaction()
        tx.write({"id": range(500_000)})
    """
    finish(start(script, path))
    assert files_in(path) == before


def test_a_few_dozen_racing_appenders_all_succeed(path):
    script = """
        import os

        headrace.write(path, {"id": [0]})
        for worker in range(36):
            if os.fork() == 0:
                for number in range(3):
                    headrace.write(path, {"id": [1 + 3 * worker + number]})
                os._exit(0)
        assert all(os.wait()[1] == 0 for _ in range(36))
    """
    finish(start(script, path))
    assert sorted(headrace.open_table(path).to_arrow()["id"].to_pylist()) == list(range(109))


def test_kills_at_random_moments_leave_a_sound_table(path, files_in):
    script = """
        import itertools, os, random, signal, time

        def work(turn):
            for number in itertools.count(1000 * turn):
                headrace.write(path, {"id": [number] * 2, "part": [0, 1]})
                os.write(1, b"%d\\n" % number)
                if number % 3 == 0:
                    table.compact()
                    table.expire_snapshots(retain_max=2)

        random.seed(1)
        headrace.write(path, {"id": [0, 0], "part": [0, 1]}, partition_keys=["part"])
        table = headrace.open_table(path)
        for turn in range(1, 201):
            child = os.fork()
            if child == 0:
                work(turn)
            time.sleep(random.uniform(0, 0.08))
            os.kill(child, signal.SIGKILL)
            assert os.wait()[1] == signal.SIGKILL
    """
    acknowledged = set(map(int, finish(start(script, path)).split()))
    table = headrace.open_table(path)
    counts = Counter(table.to_arrow()["id"].to_pylist())
    assert set() < acknowledged <= counts.keys()
    assert set(counts.values()) == {2}

    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths
    report = table.verify()
    assert report.problems == []
    unnamed = re.compile(r"schema/schema-0|snapshot/(snapshot-\d+|LATEST|EARLIEST)")
    assert sum(not unnamed.fullmatch(name) for name in files_in(path)) == report.file_count


def test_a_full_disk_gives_a_clear_error_and_a_sound_table(tmp_path):
    mount = f"mount -t tmpfs -o size=1m none {shlex.quote(str(tmp_path))}"
    if subprocess.run(f"unshare -rm {mount}", shell=True, capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a small file system")
    # Each round leaves one page more, so every file of a commit is once the one that does not fit.
    script = """
        import os

        headrace.write(path + "/t", {"id": [0]})
        table = headrace.open_table(path + "/t")
        with open(path + "/ballast", "wb", buffering=0) as ballast:
            ballast.write(bytes(1 << 20))
            while table.to_arrow().num_rows == 1:
                try:
                    headrace.write(path + "/t", {"id": [1]})
                except headrace.StorageError as error:
                    assert "No space left" in str(error) and path in str(error)
                    print("full")
                assert table.verify().problems == []
                assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
                ballast.truncate(os.path.getsize(path + "/ballast") - 4096)
    """
    inside = ["unshare", "-rm", "sh", "-c", mount + ' && exec "$@"', "sh"]
    assert finish(start(script, tmp_path, wrapper=inside)).count("full") >= 5


@pytest.mark.parametrize("given", [None, "narenas:3"])
def test_the_allocator_gets_one_arena_and_the_environment_stays_as_it_was(given, monkeypatch):
    monkeypatch.delenv("JE_ARROW_MALLOC_CONF", raising=False)
    if given:
        monkeypatch.setenv("JE_ARROW_MALLOC_CONF", given)
    program = """
        import os, sys
        def show(): print(os.environ.get("JE_ARROW_MALLOC_CONF"))
        def on_event(event, arguments):
            if event == "import" and arguments[0] == "headrace._native" and arguments[1]:
                show()
        sys.addaudithook(on_event)
        import headrace
        show()
    """
    shown = subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], text=True)
    assert shown.split() == [given or "narenas:1", str(given)]
