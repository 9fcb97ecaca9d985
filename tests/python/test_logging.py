"""What the logger `headrace` is told."""

import logging
import re

import pytest

import headrace


def test_commits_and_compactions_say_what_they_did_and_how_long_it_took(path, caplog):
    headrace.write(path, {"id": [1]}, primary_keys=["id"])
    assert caplog.records == []

    with caplog.at_level(logging.INFO, logger="headrace"):
        headrace.write(path, {"id": [1, 2]})
        headrace.open_table(path).compact()
    assert {(record.name, record.levelname) for record in caplog.records} == {("headrace", "INFO")}
    assert re.search(
        r"Committed snapshot 2 of \S+ in [\d.]+ m?s: APPEND.* \+2 records", caplog.text
    )
    assert re.search(r"Compacted 2 files of \S+ into 1 in [\d.]+ m?s", caplog.text)


def test_a_commit_that_must_be_mended_says_so(path, caplog):
    headrace.write(path, {"id": [1]}, primary_keys=["id"], options={"bucket": 1})
    caplog.set_level(logging.INFO, logger="headrace")
    with headrace.open_table(path).transaction() as tx:
        tx.write({"id": [2]})
        headrace.write(path, {"id": [3]})
    assert "Rebasing a commit" in caplog.text


@pytest.fixture
def raise_in_logger(caplog):
    """Returns a function after which each message raises that exception."""
    logger = logging.getLogger("headrace")
    caplog.set_level(logging.INFO, logger="headrace")

    def install(error):
        def fail(record):
            raise error

        logger.addFilter(fail)

    yield install
    logger.filters.clear()


def test_a_logger_that_fails_does_not_fail_the_commit(path, raise_in_logger, monkeypatch):
    unraisable = []
    monkeypatch.setattr("sys.unraisablehook", unraisable.append)
    raise_in_logger(OSError("the log is full"))
    assert headrace.write(path, {"id": [1]}).snapshot_id == 1
    assert [str(entry.exc_value) for entry in unraisable] == ["the log is full"]


def test_an_interrupt_in_the_logger_is_not_lost(path, raise_in_logger):
    raise_in_logger(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        headrace.write(path, {"id": [1]})
    assert headrace.open_table(path).to_arrow().num_rows == 1
