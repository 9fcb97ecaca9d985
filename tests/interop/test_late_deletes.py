"""A request to delete gets no answer, and arrives when its name could have been taken again."""

import json
import re
import subprocess
import sys
import threading
from urllib.parse import unquote, urlsplit

import pytest

import headrace
from headrace import AtomicType, SchemaChange

from .peers import stores
from .peers.hdfs import HdfsProxy
from .peers.proxy import failure
from .test_hdfs_faults import thrown

NAME = "interop.table"
REFUSAL = "an earlier request to delete .* has had no answer"

on_minio = pytest.mark.parametrize("lake", ["minio"], indirect=True)
on_minio_and_hdfs = pytest.mark.parametrize("lake", ["minio", "hdfs"], indirect=True)


def path_of(request):
    return unquote(urlsplit(request.target).path)


class Lake:
    """A warehouse behind a proxy, with a table of two snapshots."""

    def __init__(self, proxy, options):
        self.proxy, self.serve = proxy, proxy.answer
        self.options = options | proxy.options
        self.catalog = headrace.CatalogFactory.create(self.options)
        self.catalog.create_database("interop")
        self.write(1)
        self.write(2)

    @property
    def table(self):
        return self.catalog.get_table(NAME)

    def write(self, id_, name=NAME):
        headrace.write(name, {"id": [id_]}, catalog=self.catalog)

    def ids(self):
        assert self.table.verify().problems == []
        return sorted(self.table.to_arrow()["id"].to_pylist())

    def snapshot_ids(self):
        return [snapshot.id for snapshot in self.table.list_snapshots()]

    def expire(self):
        self.table.expire_snapshots(retain_max=1, retain_min=1)

    def before_first(self, method, part, act):
        """Calls `act` just before the store gets one request."""
        serve = self.serve

        def answer(request):
            if request.method == method and part in path_of(request):
                self.proxy.answer = self.serve = serve
                act()
            return serve(request)

        self.proxy.answer = self.serve = answer

    def hold_back(self, endings, call, meanwhile=lambda: None):
        """Has `call` fail on a delete, and returns the function that lets that arrive."""
        held = []

        def answer(request):
            if held or request.method != "DELETE" or not path_of(request).endswith(endings):
                return self.serve(request)
            held.append(request)
            meanwhile()
            return failure(504, "GatewayTimeout")

        self.proxy.answer = answer
        with pytest.raises(headrace.StorageError, match="may still delete it"):
            call()
        self.proxy.answer = self.serve
        return lambda: self.serve(held[0])

    def hold_back_rollback(self):
        return self.hold_back("/snapshot-2", lambda: self.table.rollback_to(1, from_snapshot=2))


@pytest.fixture
def metastore(request, tmp_path):
    if getattr(request, "param", None) != "jdbc":
        return {}
    return {"metastore": "jdbc", "uri": f"jdbc:sqlite:{tmp_path}/lake.db", "lock.enabled": "true"}


@pytest.fixture(params=["minio", "s3", "oss", "gcs", "azure", "hdfs"])
def lake(request, metastore):
    """MinIO, OSS and HDFS heed no condition of a delete."""
    if request.param == "hdfs":
        hdfs = request.getfixturevalue("hdfs")
        proxy, warehouse = HdfsProxy(hdfs), hdfs.new_warehouse()
    else:
        proxy = stores.behind_proxy(request.param.replace("minio", "s3"), request.getfixturevalue)
        warehouse = f"{proxy.uri}/lake"
    if request.param == "minio":
        proxy.answer = proxy.forward
    with proxy:
        yield Lake(proxy, {"warehouse": warehouse} | metastore)


def refusal_of(call):
    with pytest.raises(headrace.StorageError, match=REFUSAL) as refused:
        call()
    return str(refused.value)


def marks_in(bucket):
    return [uri for uri in bucket.objects() if "/.deleting." in uri]


def test_a_second_rollback_does_not_free_the_id_and_the_gap_is_mended(lake):
    arrive = lake.hold_back_rollback()
    refusal_of(lambda: lake.table.rollback_to(1))
    lake.write(3)
    arrive()
    assert lake.snapshot_ids() == [1, 3]
    assert lake.ids() == [1, 2, 3]
    assert lake.snapshot_ids() == [1, 2, 3]
    lake.table.rollback_to(1)
    lake.write(4)
    assert (lake.ids(), lake.snapshot_ids()) == ([1, 4], [1, 2])


@on_minio
@pytest.mark.parametrize("call", ["expire", "clean"])
def test_maintenance_keeps_the_files_of_a_snapshot_that_was_deleted_late(lake, call):
    arrive = lake.hold_back_rollback()
    headrace.write(NAME, {"id": [3]}, catalog=lake.catalog, mode="overwrite")
    arrive()
    if call == "expire":
        lake.table.expire_snapshots(retain_max=2, retain_min=2)
    else:
        lake.table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    second = lake.table.copy({"scan.snapshot-id": "2"})
    assert sorted(second.to_arrow()["id"].to_pylist()) == [1, 2]
    assert lake.ids() == [3]


@on_minio
def test_a_mark_does_not_keep_a_stale_commit_from_taking_itself_back(lake):
    def roll_back_and_commit():
        lake.hold_back_rollback()()
        lake.write(20)

    lake.before_first("PUT", "/snapshot/snapshot-3", roll_back_and_commit)
    lake.write(30)
    assert lake.ids() == [1, 20, 30]


@on_minio
@pytest.mark.parametrize("has_mark", [True, False])
def test_a_branch_with_the_same_ids_hides_no_gap(lake, bucket, has_mark):
    lake.table.create_tag("start", 1)
    lake.table.create_branch("work", "start")
    for id_ in (8, 9):
        lake.write(id_, f"{NAME}$branch_work")
    arrive = lake.hold_back_rollback()
    lake.write(3)
    arrive()
    if has_mark:
        assert (lake.ids(), lake.snapshot_ids()) == ([1, 2, 3], [1, 2, 3])
    else:
        lake.proxy.send("DELETE", marks_in(bucket)[0].removeprefix("s3:/"), {})
        assert "snapshot-2: it is missing" in lake.table.verify().problems[0]


@on_minio
def test_a_stream_of_changes_gives_a_snapshot_that_was_deleted_late(lake):
    arrive = lake.hold_back_rollback()
    lake.write(3)
    arrive()
    assert lake.table.changes(since=1).to_arrow()["id"].to_pylist() == [2, 3]


@on_minio_and_hdfs
def test_a_delete_that_arrives_before_the_next_commit_ends_the_rollback(lake):
    lake.hold_back_rollback()()
    lake.table.rollback_to(1)
    lake.write(3)
    assert (lake.ids(), lake.table.list_tags()) == ([1, 3], [])


@on_minio
def test_the_mark_of_an_earlier_snapshot_does_not_fill_the_gap_of_a_lost_one(lake):
    arrive = lake.hold_back_rollback()
    arrive()
    lake.write(3)
    lake.write(4)
    arrive()
    assert "snapshot-2: it is missing" in lake.table.verify().problems[0]
    assert lake.snapshot_ids() == [1, 3]


ROLLBACK = f"""
import json, sys
import headrace

headrace.CatalogFactory.create(json.loads(sys.argv[1])).get_table("{NAME}").rollback_to(1)
"""


@on_minio
def test_the_delete_of_a_killed_process_counts_too(lake):
    held, is_held, is_dead = [], threading.Event(), threading.Event()

    def answer(request):
        if request.method != "DELETE" or not path_of(request).endswith("/snapshot-2"):
            return lake.serve(request)
        held.append(request)
        is_held.set()
        is_dead.wait()
        return None

    lake.proxy.answer = answer
    with subprocess.Popen([sys.executable, "-c", ROLLBACK, json.dumps(lake.options)]) as process:
        try:
            assert is_held.wait(120)
        finally:
            process.kill()
            is_dead.set()
    lake.proxy.answer = lake.serve
    refusal_of(lambda: lake.table.rollback_to(1))
    lake.write(3)
    lake.serve(held[0])
    assert lake.ids() == [1, 2, 3]


@on_minio
@pytest.mark.parametrize("end", ["it lapses", "it is deleted"])
def test_a_mark_does_not_stand_for_good(lake, bucket, end):
    lake.hold_back_rollback()
    lake.table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    (mark,) = marks_in(bucket)
    assert refusal_of(lambda: lake.table.rollback_to(1)).endswith(f"delete {mark}")
    target = mark.removeprefix("s3:/")
    lake.proxy.send("DELETE", target, {})
    if end == "it lapses":
        earlier = re.sub(r"\.(\d{13})\.", lambda end: f".{int(end[1]) - 1_800_000}.", target)
        lake.proxy.send("PUT", earlier, {})
    lake.table.rollback_to(1)
    lake.table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert (lake.ids(), marks_in(bucket)) == ([1], [])


@on_minio
def test_a_delete_that_is_refused_leaves_no_mark(lake, bucket):
    def answer(request):
        refuses = request.method == "DELETE" and path_of(request).endswith("/snapshot-2")
        return failure(403, "AccessDenied") if refuses else lake.serve(request)

    lake.proxy.answer = answer
    with pytest.raises(headrace.StorageError, match="AccessDenied"):
        lake.table.rollback_to(1)
    lake.proxy.answer = lake.serve
    lake.table.rollback_to(1)
    assert (lake.ids(), marks_in(bucket)) == ([1], [])


@on_minio
def test_nothing_is_deleted_while_the_store_cannot_say_which_object_it_is(lake):
    def answer(request):
        is_look = request.headers.get("Range") == "bytes=0-0" and marks
        if is_look and path_of(request).endswith("/tag-kept"):
            return failure(503, "SlowDown")
        marks.extend([request] * ("/.deleting." in request.target))
        return lake.serve(request)

    marks = []
    lake.table.create_tag("kept")
    hasty = headrace.CatalogFactory.create(lake.options | {"headrace.http.retry-time": "0 s"})
    lake.proxy.answer = answer
    with pytest.raises(headrace.StorageError, match="SlowDown"):
        hasty.get_table(NAME).delete_tag("kept")
    assert lake.table.list_tags() == ["kept"]


@on_minio_and_hdfs
def test_a_rollback_does_not_rest_on_a_snapshot_that_an_expiry_may_still_delete(lake):
    lake.table.create_tag("first", 1)
    arrive = lake.hold_back("/snapshot-1", lake.expire)
    refusal_of(lambda: lake.table.rollback_to(1))
    lake.expire()
    assert lake.snapshot_ids() == [2]
    refusal_of(lambda: lake.table.rollback_to("first"))
    arrive()
    assert lake.ids() == [1, 2]


@on_minio_and_hdfs
def test_the_mark_stays_if_another_expiry_has_deleted_the_snapshot(lake):
    lake.table.create_tag("first", 1)
    arrive = lake.hold_back("/snapshot-1", lake.expire, meanwhile=lake.expire)
    refusal_of(lambda: lake.table.rollback_to("first"))
    arrive()
    assert lake.ids() == [1, 2]


@on_minio
def test_a_rollback_to_a_tag_does_not_free_the_id_of_a_later_snapshot_with_a_mark(lake):
    lake.table.create_tag("first", 1)
    lake.write(3)
    lake.write(4)
    lake.hold_back("/snapshot-2", lake.expire)
    lake.expire()
    refusal_of(lambda: lake.table.rollback_to("first"))
    assert (lake.ids(), lake.snapshot_ids()) == ([1, 2, 3, 4], [4])


@on_minio
def test_an_expiry_sees_a_rollback_that_came_before_its_mark(lake):
    def answer(request):
        if request.method == "DELETE":
            deleted.append(path_of(request).rpartition("/")[2])
        return serve(request)

    deleted, serve, lake.serve = [], lake.serve, answer
    lake.before_first("PUT", "/snapshot/.deleting.", lambda: lake.table.rollback_to(1))
    with pytest.raises(headrace.CommitConflictError, match="rolled back"):
        lake.expire()
    assert (lake.ids(), "snapshot-1" in deleted) == ([1], False)


@on_minio
def test_a_rollback_sees_an_expiry_that_came_after_its_mark(lake):
    def expire():
        late.append(lake.hold_back("/snapshot-1", lake.expire))

    late = []
    lake.before_first("DELETE", "/snapshot-2", expire)
    refusal_of(lambda: lake.table.rollback_to(1))
    late[0]()
    assert lake.ids() == [1, 2]


@on_minio
def test_a_drop_waits_for_a_delete_that_is_answered(lake, bucket):
    def answer(request):
        if request.method == "GET" and target in path_of(request):
            looks.append(request)
            if len(looks) == 2:
                lake.proxy.send("DELETE", target, {})
        return lake.serve(request)

    lake.hold_back("/snapshot-1", lake.expire)
    looks, target = [], marks_in(bucket)[0].removeprefix("s3:/")
    lake.proxy.answer = answer
    lake.catalog.drop_table(NAME)
    assert (lake.catalog.list_tables("interop"), len(looks)) == ([], 2)


@on_minio_and_hdfs
def test_a_store_that_is_full_can_be_freed(lake):
    def answer(request):
        if request.method != "PUT":
            return lake.serve(request)
        is_hdfs = isinstance(lake.proxy, HdfsProxy)
        return thrown("NSQuotaExceededException") if is_hdfs else failure(403, "QuotaExceeded")

    lake.write(1, "interop.other")
    lake.table.create_tag("first", 1)
    lake.proxy.answer = answer
    lake.table.delete_tag("first")
    lake.expire()
    assert (lake.table.list_tags(), lake.snapshot_ids()) == ([], [2])
    lake.catalog.drop_table(NAME)
    assert lake.catalog.list_tables("interop") == ["other"]


@on_minio_and_hdfs
def test_a_tag_keeps_its_name_until_its_delete_arrives(lake):
    name = "run-123e4567-e89b-12d3-a456-426614174000"
    lake.table.create_tag(name, 1)
    lake.table.create_tag("other", 1)
    arrive = lake.hold_back(f"/tag-{name}", lambda: lake.table.delete_tag(name))
    refusal_of(lambda: lake.table.delete_tag(name))
    refusal_of(lambda: lake.table.replace_tag(name, 2))
    lake.table.delete_tag("other")
    assert lake.table.list_tags() == [name]
    arrive()
    lake.table.create_tag(name, 2)
    assert (lake.table.list_tags(), lake.ids()) == ([name], [1, 2])


@on_minio
@pytest.mark.parametrize("reason", ["it is renewed", "it has a mark"])
def test_maintenance_leaves_an_expired_tag_and_its_files_if(lake, reason):
    lake.table.create_tag("best", 1, time_retained="1 ms")
    if reason == "it is renewed":
        lake.before_first(
            "PUT", "/tag/.deleting.", lambda: lake.table.replace_tag("best", 1, time_retained="1 d")
        )
    else:
        lake.hold_back("/tag-best", lambda: lake.table.delete_tag("best"))
    headrace.write(NAME, {"id": [3]}, catalog=lake.catalog, mode="overwrite")
    lake.table.copy({"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}).maintain()
    assert lake.table.copy({"scan.tag-name": "best"}).to_arrow()["id"].to_pylist() == [1]
    assert (lake.ids(), lake.snapshot_ids()) == ([3], [3])


@on_minio
def test_a_schema_keeps_its_id_until_its_delete_arrives(lake):
    def fast_forward():
        lake.table.fast_forward("work", discard_changes=True)

    lake.table.create_tag("start")
    lake.table.create_branch("work", "start").alter(
        [SchemaChange.add_column("a", AtomicType("INT"))]
    )
    lake.write(3, f"{NAME}$branch_work")
    lake.table.alter([SchemaChange.add_column("b", AtomicType("STRING"))])
    arrive = lake.hold_back("/table/schema/schema-1", fast_forward)
    refusal_of(fast_forward)
    arrive()
    fast_forward()
    assert (lake.ids(), lake.table.to_arrow().column_names) == ([1, 2, 3], ["id", "a"])


@on_minio_and_hdfs
def test_a_branch_keeps_its_name_until_its_delete_arrives(lake):
    lake.table.create_tag("start")
    lake.table.create_branch("work", "start")
    endings = ("/branch-work", "/branch-work/snapshot/snapshot-2")
    lake.hold_back(endings, lambda: lake.table.drop_branch("work"))
    refusal_of(lambda: lake.table.drop_branch("work"))
    with pytest.raises(headrace.HeadraceError, match="exists already"):
        lake.table.create_branch("work", "start")
    assert lake.table.list_branches() == ["work"]


@on_minio_and_hdfs
@pytest.mark.parametrize("late", ["drop", "rollback"])
def test_a_table_keeps_its_name_while_a_delete_in_it_may_arrive(lake, late):
    if late == "drop":
        lake.hold_back(("/table", "/snapshot-2"), lambda: lake.catalog.drop_table(NAME))
    else:
        lake.hold_back_rollback()
    refusal_of(lambda: lake.catalog.drop_table(NAME))
    refusal_of(lambda: lake.catalog.rename_table(NAME, "interop.other"))
    refusal_of(lambda: lake.catalog.drop_database("interop", cascade=True))
    assert lake.catalog.list_tables("interop") == ["table"]


@on_minio_and_hdfs
@pytest.mark.parametrize("metastore", ["filesystem", "jdbc"], indirect=True)
def test_no_table_is_created_where_a_drop_may_still_delete(lake):
    lake.table.create_tag("best", 1)
    lake.hold_back(("/table", "/tag-best"), lambda: lake.catalog.drop_table(NAME))
    schema = headrace.Schema([headrace.DataField(0, "id", AtomicType("INT"))])
    refusal_of(lambda: lake.catalog.create_table(NAME, schema))


@pytest.mark.parametrize("lake", ["hdfs"], indirect=True)
def test_a_drop_whose_answer_is_merely_slow_frees_the_name(lake):
    def answer(request):
        reply = lake.serve(request)
        is_drop = request.method == "DELETE" and path_of(request).endswith("/table")
        return failure(504, "GatewayTimeout") if is_drop else reply

    lake.proxy.answer = answer
    lake.catalog.drop_table(NAME)
    lake.write(3)
    assert lake.ids() == [3]
