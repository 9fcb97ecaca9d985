#include "options/read_option_table.h"

#include <array>

namespace headrace {
namespace {

using enum Support;
using syntax::kDuration, syntax::kFlag, syntax::kInt, syntax::kLong, syntax::kText, syntax::OneOf;

constexpr auto kReadOptionRows = std::to_array<OptionSpec>({
    {"scan.snapshot-id", kHonoured, kLong, "", "The snapshot that reads see."},
    {"scan.tag-name", kHonoured, kText, "", "The tag that reads see."},
    {"scan.fallback-branch", kHonoured, kText, "",
     "Reads take the partitions that the table lacks from this branch."},
    {"scan.mode", kNoReading,
     OneOf("default latest-full full latest latest-delta compacted-full from-timestamp "
           "from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full "
           "incremental"),
     "default"},
    {"log.scan", kNoReading,
     OneOf("default latest-full full latest latest-delta compacted-full from-timestamp "
           "from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full "
           "incremental"),
     "default"},
    {"stream-scan-mode", kNoReading, OneOf("none compact-bucket-table file-monitor"), "none"},
    {"batch-scan-mode", kNoReading, OneOf("none compact"), "none"},
    {"scan.primary-branch", kNoReading, kText},
    {"scan.version", kNoReading, kText},
    {"scan.timestamp", kNoReading, kText},
    {"scan.timestamp-millis", kNoReading, kLong},
    {"log.scan.timestamp-millis", kNoReading, kLong},
    {"scan.watermark", kNoReading, kLong},
    {"scan.bucket", kNoReading, kInt},
    {"scan.creation-time-millis", kNoReading, kLong},
    {"scan.file-creation-time-millis", kNoReading, kLong},
    {"scan.ignore-corrupt-files", kNoReading, kFlag, "false"},
    {"scan.ignore-lost-files", kNoReading, kFlag, "false"},
    {"incremental-between", kNoReading, kText},
    {"incremental-between-timestamp", kNoReading, kText},
    {"incremental-to-auto-tag", kNoReading, kText},

    // Left to other jobs.
    {"continuous.discovery-interval", kHarmless, kDuration},
    {"incremental-between-scan-mode", kHarmless, OneOf("auto delta changelog diff")},
    {"incremental-between-tag-to-snapshot", kHarmless, kFlag},
    {"scan.bounded.watermark", kHarmless, kLong},
    {"streaming-read-append-overwrite", kHarmless, kFlag},
    {"streaming-read-overwrite", kHarmless, kFlag},
    {"consumer-id", kHarmless, kText},
    {"consumer.ignore-progress", kHarmless, kFlag},
    {"consumer.mode", kHarmless, OneOf("exactly-once at-least-once")},
});

}  // namespace

std::span<const OptionSpec> ReadOptionRows() { return kReadOptionRows; }

}  // namespace headrace
