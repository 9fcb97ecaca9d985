#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/maintenance.h"
#include "metadata/table_context.h"

namespace headrace {

/// What Table::Maintain adds to an expiry.
struct ExpiryExtras {
  // These are deleted too, and hold nothing back.
  std::map<std::string, TagFile> tags = {};
  std::vector<std::string> consumers = {};
  /// An expiry reads every snapshot that stays. With this, it does nothing until a tenth of them
  /// are due, so that its cost for each does not grow with their number.
  bool waits_for_batch = false;
};

/// Table::ExpireSnapshots states the contract.
Result<CleanupSummary> ExpireSnapshots(const TablePtr& table, const ExpireOptions& options,
                                       const ExpiryExtras& extras = {});

/// The consumers that have not moved for `consumer.expiration-time`, sorted.
Result<std::vector<std::string>> IdleConsumers(const TableContext& table);

}  // namespace headrace
