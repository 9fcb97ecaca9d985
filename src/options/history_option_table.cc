#include "options/history_option_table.h"

#include <array>

namespace headrace {
namespace {

using enum Support;
using syntax::kDuration, syntax::kFlag, syntax::kInt, syntax::kText, syntax::OneOf;

constexpr auto kHistoryOptionRows = std::to_array<OptionSpec>({
    {"snapshot.num-retained.min", kHonoured, kInt, "10",
     "An [expiry](maintenance.md) keeps at least this many snapshots, whatever their age."},
    {"snapshot.num-retained.max", kHonoured, kInt, "2147483647",
     "An expiry keeps at most this many snapshots."},
    {"snapshot.time-retained", kHonoured, kDuration, "1 h",
     "Between the minimum and the maximum count, an expiry keeps the snapshots that are younger "
     "than this."},
    {"branch", kNoAccess, kText, "main"},
    {"tag.automatic-creation", kNoWriting, OneOf("none process-time watermark batch"), "none"},
    {"partition.timestamp-format.strict", kNoWriting, kFlag, "false"},

    // Left to other jobs.
    {"changelog.num-retained.max", kHarmless, kInt},
    {"changelog.num-retained.min", kHarmless, kInt},
    {"changelog.time-retained", kHarmless, kDuration},
    {"consumer.changelog-only", kHarmless, kFlag},
    {"consumer.expiration-time", kHarmless, kDuration},
    {"end-input.check-partition-expire", kHarmless, kFlag},
    {"partition.expiration-batch-size", kHarmless, kInt},
    {"partition.expiration-check-interval", kHarmless, kDuration},
    {"partition.expiration-max-num", kHarmless, kInt},
    {"partition.expiration-strategy", kHarmless, kText},
    {"partition.expiration-time", kHarmless, kDuration},
    {"partition.timestamp-formatter", kHarmless, kText},
    {"partition.timestamp-pattern", kHarmless, kText},
    {"sink.process-time-zone", kHarmless, kText},
    {"sink.watermark-time-zone", kHarmless, kText},
    {"snapshot.clean-empty-directories", kHarmless, kFlag},
    {"snapshot.expire.clean-empty-directories", kHarmless, kFlag},
    {"snapshot.expire.execution-mode", kHarmless, OneOf("sync async")},
    {"snapshot.expire.limit", kHarmless, kInt},
    {"snapshot.watermark-idle-timeout", kHarmless, kDuration},
    {"tag.automatic-completion", kHarmless, kFlag},
    {"tag.batch.customized-name", kHarmless, kText},
    {"tag.callback.*.param", kHarmless, kText},
    {"tag.callbacks", kHarmless, kText},
    {"tag.create-success-file", kHarmless, kFlag},
    {"tag.creation-delay", kHarmless, kDuration},
    {"tag.creation-period", kHarmless, OneOf("daily hourly two-hours")},
    {"tag.creation-period-duration", kHarmless, kDuration},
    {"tag.default-time-retained", kHarmless, kDuration},
    {"tag.num-retained-max", kHarmless, kInt},
    {"tag.period-formatter", kHarmless,
     OneOf("with_dashes without_dashes without_dashes_and_spaces")},
    {"tag.time-expire-enabled", kHarmless, kFlag},
});

}  // namespace

std::span<const OptionSpec> HistoryOptionRows() { return kHistoryOptionRows; }

}  // namespace headrace
