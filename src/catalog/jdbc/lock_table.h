// Java's lock: whoever inserts a row into paimon_distributed_locks holds the lock of that id. The
// row says when it was taken and for how many seconds, after which anybody may delete it.
//
// The row does not say whose it is. So the statement that inserts it also inserts a receipt, which
// is a row under a random id, and has the same time:
//
//   lock_id              acquired_at   expire_time_seconds
//   jdbc.shop.orders     12:00:07      480
//   headrace-<uuid>      12:00:07      480
//
// The receipt tells whether an insert whose answer was lost has happened. And a release deletes the
// lock only if it has the receipt's time, so it spares a lock that has expired and is now
// another's.
//
// On PostgreSQL the time is a wall clock's, in the zone of whoever wrote it. To a JVM further east,
// every lock looks hours old. So a holder there keeps a transaction open on its row, which nobody
// can delete meanwhile, and a waiter takes a lock for expired only if it is so in every zone.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "catalog/jdbc/sql_database.h"
#include "catalog/registered/eviction.h"
#include "catalog/registered/lock_options.h"
#include "catalog/registered/registered_table.h"

namespace headrace {

/// Creates Java's table of locks, if it is missing.
Status CreateLockTable(const SqlDatabase& database, int32_t max_id_length);

/// Waits for the lock `id`. As in Java, it expires after the time for which we would wait for it.
Result<std::unique_ptr<HeldLock>> AcquireRowLock(std::shared_ptr<const SqlDatabase> database,
                                                 const std::string& id, const LockOptions& options,
                                                 BeforeEviction before_eviction);

}  // namespace headrace
