"""A REST server that fails, is slow, or whose answers are lost: all rows or none, never twice."""

import itertools
import threading

import pytest

import headrace
from headrace import AtomicType, SchemaChange

from .peers.proxy import Reply
from .peers.rest import commit, id_schema, refusal

INT = AtomicType("INT")
IMPATIENT = {"headrace.http.timeout": "200 ms", "headrace.http.retry-time": "20 s"}
NO_RETRIES = {"headrace.http.retry-time": "0 s"}


def is_commit(request):
    return request.target.endswith("/commit")


@pytest.fixture
def stall():
    """Returns a function that keeps a request waiting until the test is over."""
    is_over = threading.Event()

    def wait():
        is_over.wait()

    yield wait
    is_over.set()


@pytest.fixture
def faults(rest_proxy, stall):
    def after_forwarding(answer):
        return lambda request: (rest_proxy.forward(request), answer())[1]

    return {
        "429": lambda _: refusal(429),
        "503 before": lambda _: refusal(503),
        "500 after": after_forwarding(lambda: refusal(500)),
        "lost request": lambda _: None,
        "lost reply": after_forwarding(lambda: None),
        "timeout before": lambda _: stall(),
        "timeout after": after_forwarding(stall),
        "401": lambda _: refusal(401),
        "garbage after": after_forwarding(lambda: Reply(200, [("Content-Length", "1")], b"<")),
    }


def at_each_request(proxy, fault, lasts, action):
    """Runs `action` with the fault at its first request, then at its second, and so on."""
    for faulty in itertools.count():
        numbers = itertools.count()

        def answer(request, numbers=numbers, faulty=faulty):
            number = next(numbers)
            is_hit = number >= faulty if lasts else number == faulty
            return fault(request) if is_hit else proxy.forward(request)

        proxy.answer = answer
        try:
            action(faulty)
            yield faulty, None
        except headrace.HeadraceError as error:
            yield faulty, error
        if next(numbers) <= faulty:
            assert faulty > 3
            return


PASSING = ["429", "503 before", "500 after", "lost request", "lost reply"]
TIMEOUTS = ["timeout before", "timeout after"]


@pytest.mark.parametrize("fault", [*PASSING, *TIMEOUTS])
def test_a_commit_outlasts_a_fault_at_any_request(rest, rest_proxy, faults, fault):
    name = rest.new_table(-1)
    table = rest_proxy.catalog(IMPATIENT).get_table(name)
    runs = [*at_each_request(rest_proxy, faults[fault], False, lambda id_: commit(table, id_))]
    assert [error for _, error in runs if error] == []
    assert rest.ids(name) == [*range(-1, len(runs))]
    assert rest.get(name, "/snapshot")["snapshot"]["recordCount"] == len(runs) + 1


@pytest.mark.parametrize("fault", [*PASSING, *TIMEOUTS, "401", "garbage after"])
def test_a_commit_tells_the_truth_if_the_fault_lasts(rest, rest_proxy, faults, fault):
    name = rest.new_table(-1, primary_keys=["id"], options={"bucket": "1", "write-only": "true"})
    timeout = {"headrace.http.timeout": "1 s"} if fault in TIMEOUTS else {}
    table = rest_proxy.catalog(NO_RETRIES | timeout).get_table(name)
    unknown_count = 0
    for id_, error in at_each_request(rest_proxy, faults[fault], True, lambda i: commit(table, i)):
        is_unknown = isinstance(error, headrace.CommitUnknownError)
        unknown_count += is_unknown
        has_landed = error is None or (is_unknown and fault.endswith(("after", "reply")))
        assert (id_ in rest.ids(name)) == has_landed, error
    # Even a refusal of the commit proves nothing if the look after it fails too.
    assert unknown_count == 1


@pytest.mark.parametrize("lands", ["before the look", "before the second copy", "at last"])
def test_a_request_that_lands_late_counts_once(rest, rest_proxy, lands):
    held, copies = [], []

    def answer(request):
        if is_commit(request):
            copies.append(request.body)
            if len(copies) == 1:
                held.append(request)
                return refusal(504)
        if held and (lands == "before the look" or (is_commit(request) and "second" in lands)):
            rest_proxy.forward(held.pop())
        return rest_proxy.forward(request)

    name = rest.new_table(1)
    rest_proxy.answer = answer
    commit(rest_proxy.catalog().get_table(name), 2)
    for request in held:
        rest_proxy.forward(request)
    assert copies == [copies[0]] * (1 if lands == "before the look" else 2)
    assert rest.ids(name) == [1, 2]


def test_the_files_of_an_unknown_commit_stay_for_when_it_lands(rest, rest_proxy):
    held = []
    name = rest.new_table(1)
    rest_proxy.answer = lambda r: held.append(r) if is_commit(r) else rest_proxy.forward(r)
    with pytest.raises(headrace.CommitUnknownError):
        commit(rest_proxy.catalog(NO_RETRIES).get_table(name), 2)
    assert rest.ids(name) == [1]
    rest_proxy.forward(*held)
    assert rest.ids(name) == [1, 2]


@pytest.mark.parametrize("rival_count", [1, 2])
@pytest.mark.parametrize("arrives", [True, False], ids=["ours first", "theirs first"])
def test_a_lost_reply_is_settled_after_rivals_have_committed(
    rest, rest_proxy, arrives, rival_count
):
    def answer(request):
        if not is_commit(request):
            return rest_proxy.forward(request)
        rest_proxy.answer = rest_proxy.forward
        if arrives:
            rest_proxy.forward(request)
        for id_ in range(rival_count):
            commit(rest.catalog.get_table(name), id_)
        return None

    name = rest.new_table()
    rest_proxy.answer = answer
    commit(rest_proxy.catalog().get_table(name), 9)
    assert rest.ids(name) == [*range(rival_count), 9]


def test_a_gateway_that_repeats_a_commit_does_not_double_it(rest, rest_proxy):
    name = rest.new_table(1)
    rest_proxy.answer = lambda request: (rest_proxy.forward(request), rest_proxy.forward(request))[
        1
    ]
    commit(rest_proxy.catalog().get_table(name), 2)
    assert rest.ids(name) == [1, 2]


def test_a_commit_is_not_built_on_what_was_rolled_back(rest, rest_proxy):
    def answer(request):
        if is_commit(request):
            rest_proxy.answer = rest_proxy.forward
            rest.catalog.rollback_to(name, 1)
        return rest_proxy.forward(request)

    name = rest.new_table(1, 2)
    rest_proxy.answer = answer
    commit(rest_proxy.catalog().get_table(name), 3)
    assert rest.ids(name) == [1, 3]


def replace_part(catalog, name):
    changes = [SchemaChange.drop_column("part"), SchemaChange.add_column("part", INT)]
    catalog.alter_table(name, changes)


def database_of(name):
    return name.split(".")[0]


# Each change, and whether the server would refuse a second copy of it for good.
CHANGES = {
    "create database": (lambda c, name: c.create_database(database_of(name) + "_new"), True),
    "create table": (lambda c, name: c.create_table(name + "_new", id_schema()), True),
    "add": (lambda c, name: c.alter_table(name, [SchemaChange.add_column("n", INT)]), True),
    "create tag": (lambda c, name: c.create_tag(name, "new"), True),
    "create branch": (lambda c, name: c.create_branch(name, "new", "old"), True),
    "alter": (replace_part, False),
    "delete tag": (lambda c, name: c.delete_tag(name, "old"), False),
    "roll back": (lambda c, name: c.rollback_to(name, 1), False),
    "rename": (lambda c, name: c.rename_table(name, name + "_new"), False),
    "drop table": (lambda c, name: c.drop_table(name), False),
    "drop database": (lambda c, name: c.drop_database(database_of(name), cascade=True), False),
}


@pytest.mark.parametrize("arrives", [True, False], ids=["lost reply", "lost request"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_looked_for_before_it_is_sent_again(rest, rest_proxy, change, arrives):
    def answer(request):
        # A rollback makes a tag of its own.
        if request.method == "GET" or (change == "roll back" and "/tags" in request.target):
            return rest_proxy.forward(request)
        replies.append(rest_proxy.forward(request) if arrives or replies else None)
        return replies[-1] if len(replies) > 1 else None

    replies, name = [], rest.new_table(1, 2)
    rest.catalog.create_tag(name, "old")
    catalog = rest_proxy.catalog({"headrace.http.retry-time": "300 ms"})
    rest_proxy.answer = answer
    make, may_be_resent = CHANGES[change]
    if arrives or may_be_resent:
        make(catalog, name)
        assert [reply.status for reply in replies if reply] == [200]
    else:
        with pytest.raises(headrace.StorageError, match="may or may not have taken effect"):
            make(catalog, name)
        assert replies == [None]

    # This server forgets the snapshots of a table that is renamed, also for Java.
    if not (arrives and change in ("rename", "drop table", "drop database")):
        assert rest.ids(name) == ([1] if arrives and change == "roll back" else [1, 2])


def test_a_list_whose_pages_go_round_ends(rest_proxy):
    catalog = rest_proxy.catalog()
    rest_proxy.answer = lambda request: rest_proxy.forward_and_edit(
        request, "/databases", lambda page: page.update(nextPageToken="a")
    )
    with pytest.raises(headrace.StorageError, match="same page"):
        catalog.list_databases()


@pytest.mark.parametrize("status", [302, 400, 403])
def test_a_refusal_after_the_server_has_committed_deletes_nothing(rest, rest_proxy, status):
    def answer(request):
        reply = rest_proxy.forward(request)
        return refusal(status) if is_commit(request) else reply

    name = rest.new_table(1)
    rest_proxy.answer = answer
    commit(rest_proxy.catalog().get_table(name), 2)
    assert rest.ids(name) == [1, 2]


def test_the_server_cannot_allow_a_blobs_source(rest, rest_proxy, tmp_path):
    def allow_all(config):
        config["defaults"]["table-default.headrace.blob-sources"] = "/"

    (tmp_path / "private").write_text("hunter2")
    rows = {"id": [1], "b": [headrace.BlobDescriptor(str(tmp_path / "private")).serialize()]}
    rest_proxy.answer = lambda request: rest_proxy.forward_and_edit(request, "/config", allow_all)
    with pytest.raises(headrace.InvalidDataError, match="look like a blob descriptor"):
        headrace.write(rest.new_name(), rows, catalog=rest_proxy.catalog(), blob_columns=["b"])
