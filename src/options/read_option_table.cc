#include "options/read_option_table.h"

#include <array>

namespace headrace {
namespace {

using enum Support;
using syntax::kDuration, syntax::kFlag, syntax::kInt, syntax::kLong, syntax::kText, syntax::OneOf;

constexpr Syntax kScanModes = OneOf(
    "default latest-full full latest latest-delta compacted-full from-timestamp "
    "from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full incremental");

constexpr auto kReadOptionRows = std::to_array<OptionSpec>({
    {"scan.snapshot-id", kHonoured, kLong, "", "The snapshot that reads see."},
    {"scan.tag-name", kHonoured, kText, "", "The tag that reads see."},
    {"scan.fallback-branch", kHonoured, kText, "",
     "Reads take the partitions that the table lacks from this branch."},
    {"scan.timestamp-millis", kHonoured, kLong, "",
     "Reads see the snapshot that was the latest at this time."},
    {"log.scan.timestamp-millis", kHonoured, kLong, "",
     "An older name of `scan.timestamp-millis`."},
    {"scan.timestamp", kHonoured, kText, "",
     "As `scan.timestamp-millis`, for a time such as `2026-01-02 03:04:05`."},
    {"scan.watermark", kHonoured, kLong, "",
     "Reads see the first snapshot whose watermark is at least this."},
    {"scan.version", kHonoured, kText, "",
     "The tag, the snapshot id or the `watermark-<n>` that reads see."},
    {"scan.mode", kHonoured, kScanModes, "default",
     "`from-creation-timestamp` and `from-file-creation-time` are refused."},
    {"log.scan", kHonoured, kScanModes, "default", "An older name of `scan.mode`."},
    {"incremental-between", kHonoured, kText, "",
     "Two snapshot ids or two tags. Reads give what came after the first, up to the second."},
    {"incremental-between-timestamp", kHonoured, kText, "",
     "As `incremental-between`, for two times."},
    {"incremental-between-scan-mode", kHonoured, OneOf("auto delta changelog diff"), "auto",
     "Whether an incremental read gives new files, changelogs, or the difference."},
    {"incremental-between-tag-to-snapshot", kHonoured, kFlag, "false",
     "Two tags are read as their snapshot ids would be, rather than compared."},
    {"consumer-id", kHonoured, kText, "",
     "The consumer of a stream of changes. A stored value is left to other jobs."},
    {"consumer.ignore-progress", kHonoured, kFlag, "false",
     "A stream starts as if its consumer were new. A stored value is left to other jobs."},
    {"streaming-read-overwrite", kHonoured, kFlag, "false",
     "A stream skips overwrites only if the caller sets this to false."},
    {"scan.bounded.watermark", kHonoured, kLong, "",
     "A stream ends before the first snapshot with a higher watermark."},

    // Refused.
    {"stream-scan-mode", kNoReading, OneOf("none compact-bucket-table file-monitor"), "none"},
    {"batch-scan-mode", kNoReading, OneOf("none compact"), "none"},
    {"scan.primary-branch", kNoReading, kText},
    {"scan.bucket", kNoReading, kInt},
    {"scan.creation-time-millis", kNoReading, kLong},
    {"scan.file-creation-time-millis", kNoReading, kLong},
    {"scan.ignore-corrupt-files", kNoReading, kFlag, "false"},
    {"scan.ignore-lost-files", kNoReading, kFlag, "false"},
    {"incremental-to-auto-tag", kNoReading, kText},

    // Left to other jobs.
    {"continuous.discovery-interval", kHarmless, kDuration},
    {"streaming-read-append-overwrite", kHarmless, kFlag},
    {"consumer.mode", kHarmless, OneOf("exactly-once at-least-once")},
});

}  // namespace

std::span<const OptionSpec> ReadOptionRows() { return kReadOptionRows; }

}  // namespace headrace
