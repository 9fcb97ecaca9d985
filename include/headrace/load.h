#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/transaction.h"

namespace headrace {

struct LoadOptions {
  /// The keys of a new table. If the table exists they must be empty or equal its own.
  std::vector<std::string> partition_keys = {};
  std::vector<std::string> primary_keys = {};
  /// Stored in a new table. If the table exists they hold for this load alone, as in Table::Copy.
  Options options = {};
  /// As BatchWriteBuilder::Overwrite.
  bool overwrite = false;

  InterruptCheck interrupt_check = {};
  /// Is told each of Table::Warnings before any row is written.
  std::function<void(const std::string&)> on_warning = {};

  /// The binary columns that a new table stores as blobs, with the options which that needs. If the
  /// table exists they must be blob columns. In a file, text in them is the path or URL of a blob.
  std::vector<std::string> blob_columns = {};

  /// The input holds the keys of rows to delete, as for BatchTableWrite::Delete.
  bool deletes = false;

  /// As for Table::Open.
  Options storage_options = {};
};

/// Writes `stream` to the table at `location` as one snapshot. A missing table is created from
/// the stream's schema, but only once every row has been accepted.
Result<CommitSummary> Load(std::string_view location, arrow::RecordBatchReader& stream,
                           const LoadOptions& options = {});

struct LoadProgress {
  int64_t row_count = 0;  ///< Rows written so far.
  double fraction = 0;    ///< How much of the work is done, from 0 to 1.
};

/// The same for local CSV and Parquet files, which docs/command.md describes.
Result<CommitSummary> LoadFiles(std::string_view location, const std::vector<std::string>& paths,
                                const LoadOptions& options = {},
                                const std::function<void(const LoadProgress&)>& on_progress = {});

/// The same for all files under a folder, as rows of `path`, `size` and the blob `content`.
Result<CommitSummary> LoadBlobs(std::string_view location, const std::string& directory,
                                LoadOptions options = {},
                                const std::function<void(const LoadProgress&)>& on_progress = {});

/// With neither limit, all rows are one commit.
struct PipeOptions {
  std::optional<int64_t> commit_rows = {};    ///< The most in one commit.
  std::optional<int64_t> commit_millis = {};  ///< How long a row waits for its commit to begin.
  std::function<void(const CommitSummary&)> on_commit = {};
};

/// Loads CSV from a file descriptor as it comes, until that ends. With a limit, an interrupt ends
/// the input, and the whole rows that were read are committed.
Status LoadPipe(std::string_view location, int descriptor, const LoadOptions& options = {},
                const PipeOptions& pipe = {});

}  // namespace headrace
