// What the JDBC and Hive catalogs have in common. Their server knows each table by name and lends a
// lock, while the table's history stays in its files.
//
// Java publishes a snapshot by looking whether its file exists and then renaming over that name,
// which is safe only if every writer holds the lock. So each step here that creates a file under a
// contested name holds it too. The file is still created only if it is absent, where the storage
// can do that, so a holder that stalls until its lock has expired replaces nothing.
//
// A table that is dropped or renamed may leave its directory behind. So each of those steps also
// asks, under the lock, whether the catalog still has the table.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "metadata/metadata_store.h"

namespace headrace {

/// Destroying it releases the lock. If that fails, the lock is left to expire.
class HeldLock {
 public:
  virtual ~HeldLock() = default;

  /// Whether so much of the lock's time has passed that a step might outlast it.
  virtual bool IsRunningOut() const { return false; }
};

struct HeldLocks {
  std::unique_ptr<HeldLock> first;
  std::unique_ptr<HeldLock> second;
};

/// Waits for a lock, which may be null.
using TakeLock = std::function<Result<std::unique_ptr<HeldLock>>()>;

/// Takes one lock and then another. It starts again if the first has run out meanwhile.
Result<HeldLocks> LockBoth(const TakeLock& first, const TakeLock& second);

/// One table as its catalog's server knows it, or is to know it. Thread-safe.
class TableEntry {
 public:
  virtual ~TableEntry() = default;

  virtual const Identifier& identifier() const = 0;

  /// Waits for the lock that Java names after that branch, such as "orders$branch_audit". Null if
  /// locking is off. A wait should be made of SleepInterruptibly.
  virtual Result<std::unique_ptr<HeldLock>> Lock(std::string_view branch) const = 0;

  virtual Result<bool> IsRegistered() const = 0;
  /// Makes the table known under its first schema, which is stored. It may be known already.
  virtual Status Register(const TableDirectory& table, const TableSchema& schema) const = 0;
  /// Is told of each later schema of the main branch, once it is stored.
  virtual Status NoteSchema(const TableDirectory& table, const TableSchema& schema) const = 0;

  /// For a server that may refuse a schema. The first is called before each schema of the main
  /// branch is stored, and an error stops that. The second takes back one that is not the first, if
  /// it was not stored after all or has been deleted.
  virtual Status ProposeSchema(const TableDirectory& /*table*/,
                               const TableSchema& /*schema*/) const {
    return Status::OK();
  }
  virtual Status RetractSchema(const TableSchema& /*retracted*/,
                               const TableSchema& /*latest*/) const {
    return Status::OK();
  }

  /// Is called once a snapshot is published, without the lock, and cannot undo that.
  virtual Status AfterPublish(const TableDirectory& /*table*/, std::string_view /*branch*/,
                              const SnapshotFile& /*published*/) const {
    return Status::OK();
  }
  /// The same after a rollback has deleted a snapshot, while its manifests are still there.
  virtual Status AfterWithdraw(const TableDirectory& /*table*/, std::string_view /*branch*/,
                               const SnapshotFile& /*withdrawn*/) const {
    return Status::OK();
  }
};

/// The home of a table at `location`, or of one that is to be created there.
TableHome RegisteredHome(Location location, std::shared_ptr<const TableEntry> entry);

}  // namespace headrace
