#pragma once

#include <cstdint>
#include <functional>

#include <arrow/result.h>
#include <arrow/status.h>

namespace headrace {

/// Headrace reports failures as Arrow does. Each message names the column, row, file or option.
/// A message puts users' text in single quotes, and a setting that would help in backticks.
using Status = arrow::Status;
template <typename T>
using Result = arrow::Result<T>;

/// What went wrong, for callers that branch on it. Later releases may add kinds.
enum class ErrorKind : uint8_t {
  kInvalidArgument,  ///< A name, schema or option that is wrong in itself.
  kInvalidData,      ///< Input that does not fit the table, or that cannot be read.
  kUnsupported,      ///< Valid Paimon that Headrace does not handle.
  kInvalidState,     ///< A call out of order, such as a write after the commit.
  kDatabaseNotFound,
  kDatabaseExists,
  kDatabaseNotEmpty,
  kTableNotFound,
  kTableExists,
  kColumnNotFound,
  kSnapshotNotFound,
  kCorruptTable,    ///< A file of the table is damaged.
  kStorage,         ///< The file system failed.
  kCommitConflict,  ///< Nothing was published, because of what others committed.
  kCommitUnknown,   ///< The snapshot may or may not be published. Its files must be kept.
  kInterrupted,
  kOutOfMemory,
  kInternal,
  kColumnExists,
  kTagNotFound,
  kTagExists,
  kBranchNotFound,
  kBranchExists,
};

/// The kind of `error`, which must not be OK.
ErrorKind KindOf(const Status& error);

/// Called now and then on the caller's own thread during long operations. An error stops the
/// operation, which returns that error unchanged.
using InterruptCheck = std::function<Status()>;

}  // namespace headrace
