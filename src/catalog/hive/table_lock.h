// The lock that Java takes to commit: an exclusive lock on the table, outside any transaction.
//
// The metastore queues the requests for a table in order, and grants one only when its owner asks
// again. A request outlives its connection, whether it holds the lock or waits, so each must be
// released. That of a killed process stays until it has had no heartbeat for `hive.txn.timeout`.
// Many metastores never run the task that enforces this. So we release any that we wait behind once
// it has been silent for that long. Our own requests state their timeout, and for those of other
// programs the metastore's counts.
#pragma once

#include <cstdint>
#include <memory>

#include "catalog/hive/metastore.h"
#include "catalog/registered/eviction.h"
#include "catalog/registered/lock_options.h"
#include "catalog/registered/registered_table.h"

namespace headrace::hive {

/// Waits for the lock on that name, and keeps it alive until the result is destroyed.
/// `metastore` must outlive the result.
Result<std::unique_ptr<HeldLock>> LockTable(const Metastore& metastore, const Identifier& table,
                                            const LockOptions& options, int64_t expiry_millis,
                                            BeforeEviction before_eviction);

}  // namespace headrace::hive
