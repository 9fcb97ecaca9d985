"""What the methods that look after a table take and give."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

#: Text is in Paimon's spelling, such as `"30 min"` or `"7 d"`.
Duration = str | timedelta

#: One path or URI, or several.
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def path_texts(paths: Paths) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def duration_text(duration: Duration) -> str:
    if isinstance(duration, timedelta):
        return f"{duration // timedelta(milliseconds=1)} ms"
    return duration


@dataclass(frozen=True)
class CompactionSummary:
    """What a compaction did. `snapshot_id` is `None` if there was nothing to do."""

    snapshot_id: int | None
    removed_file_count: int
    added_file_count: int


@dataclass(frozen=True)
class CleanupSummary:
    """What was deleted or, in a dry run, would be. `paths` lacks the snapshots' own files.

    `kept` has the files and external paths that stay only for lack of proof, each with the reason.
    """

    snapshot_count: int
    paths: list[str]
    size_bytes: int
    kept: dict[str, str] = field(default_factory=dict)
    changelog_count: int = 0


def cleanup_summary(
    snapshot_count: int,
    paths: list[bytes],
    size_bytes: int,
    kept: dict[bytes, bytes],
    changelog_count: int,
) -> CleanupSummary:
    reasons = {os.fsdecode(path): os.fsdecode(reason) for path, reason in kept.items()}
    texts = list(map(os.fsdecode, paths))
    return CleanupSummary(snapshot_count, texts, size_bytes, reasons, changelog_count)


@dataclass(frozen=True)
class MaintenanceSummary:
    """What `maintain` did or, in a dry run, would do.

    `undated_partitions` cannot expire, since their values do not read as a time. `cleanup` has the
    expired snapshots and changelogs, and the files that only they and the expired tags needed.
    """

    created_tags: list[str]
    expired_partitions: list[str]
    undated_partitions: list[str]
    compaction: CompactionSummary
    expired_consumers: list[str]
    expired_tags: list[str]
    cleanup: CleanupSummary


def maintenance_summary(*members: Any) -> MaintenanceSummary:
    created, expired, undated, compaction, consumers, tags, cleanup = members
    return MaintenanceSummary(
        created,
        expired,
        undated,
        CompactionSummary(*compaction),
        consumers,
        tags,
        cleanup_summary(*cleanup),
    )


@dataclass(frozen=True)
class VerifyReport:
    """Each problem names its file. A sound table has none.

    `skipped` has the checks that need a feature which Headrace lacks.
    """

    file_count: int
    problems: list[str]
    skipped: list[str] = field(default_factory=list)


def verify_report(file_count: int, problems: list[bytes], skipped: list[bytes]) -> VerifyReport:
    return VerifyReport(
        file_count, list(map(os.fsdecode, problems)), list(map(os.fsdecode, skipped))
    )
