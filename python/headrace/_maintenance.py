"""What the methods that look after a table take and give."""

import os
from dataclasses import dataclass
from datetime import timedelta

#: Text is in Paimon's spelling, such as `"30 min"` or `"7 d"`.
Duration = str | timedelta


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
    """What was deleted or, in a dry run, would be. `paths` lacks the snapshots' own files."""

    snapshot_count: int
    paths: list[str]
    size_bytes: int


def cleanup_summary(snapshot_count: int, paths: list[bytes], size_bytes: int) -> CleanupSummary:
    return CleanupSummary(snapshot_count, [os.fsdecode(path) for path in paths], size_bytes)


@dataclass(frozen=True)
class VerifyReport:
    """Each problem names its file. A sound table has none."""

    file_count: int
    problems: list[str]
