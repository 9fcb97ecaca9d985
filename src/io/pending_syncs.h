#pragma once

#include <functional>
#include <memory>
#include <string>

#include "io/environment.h"

namespace headrace {

/// Syncs that may come in any order, and that nothing relies on until all are done. A disk takes
/// several at once in about the time of one, so they run on other threads while the caller goes on.
///
/// If the pool has one thread, or the file system is in memory, the caller runs them later.
/// On remote storage each runs as it is added, since no file is there until it is closed.
class PendingSyncs {
 public:
  explicit PendingSyncs(const Location& location);
  PendingSyncs(const PendingSyncs&) = delete;
  PendingSyncs& operator=(const PendingSyncs&) = delete;
  /// Drops the syncs that have not started, and waits for those that have.
  ~PendingSyncs();

  /// These two are thread-safe. A failure may be reported only by Wait.
  Status Close(std::shared_ptr<arrow::io::OutputStream> file);
  Status SyncDirectory(std::string path);

  /// Returns once all is durable. After a failure, every later call fails too.
  Status Wait();

 private:
  class Queue;

  Status Add(std::function<Status()> sync);

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Queue> queue_;         // Null on remote storage.
  std::shared_ptr<WorkerPool> threads_;  // Null if the caller does all the work.
};

}  // namespace headrace
