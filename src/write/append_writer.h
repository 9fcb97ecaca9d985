#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "format/file_format.h"
#include "metadata/bucket_increment.h"
#include "metadata/table_context.h"
#include "types/conform.h"
#include "write/bucket_set.h"
#include "write/router.h"
#include "write/write_settings.h"

namespace headrace {

/// A canonical batch, and where its rows go.
struct RoutedBatch {
  BatchPtr rows;
  PodVector<uint32_t> destinations;
};

using Increments = std::vector<std::shared_ptr<const BucketIncrement>>;

/// Turns canonical batches into the files of an append table. It owns them until they are handed
/// over, so dropping it is the abort.
class AppendWriter {
 public:
  /// Refuses a table that has a key, type or option that it cannot honour.
  static Result<std::unique_ptr<AppendWriter>> Open(std::shared_ptr<const TableContext> table,
                                                    bool for_overwrite);

  const WriteSettings& settings() const { return settings_; }
  const FileFormat& format() const { return *format_; }

  /// Routing accepts no row, so its failure leaves the writer as it was.
  Router& router() { return router_; }

  /// After a failure, rows are lost.
  Status Write(const RoutedBatch& batch) {
    return buckets_.Write(*batch.rows, batch.destinations.span());
  }

  /// May be retried, as in FileWriter.
  Status Finish(const InterruptCheck& interrupt_check) { return buckets_.Finish(interrupt_check); }

  /// After Finish. Gives up the files, with no I/O.
  Increments HandOver();

 private:
  AppendWriter(std::shared_ptr<const TableContext> table, WriteSettings settings,
               std::unique_ptr<FileFormat> format, Router router, int64_t base_snapshot_id,
               bool for_overwrite);

  std::unique_ptr<FileWriter> OpenFiles(uint32_t destination);
  std::shared_ptr<BucketIncrement> Describe(uint32_t destination,
                                            std::vector<WrittenFile>& files) const;

  std::shared_ptr<const TableContext> table_;
  WriteSettings settings_;
  std::unique_ptr<FileFormat> format_;
  Router router_;
  FileNamer namer_;
  int64_t base_snapshot_id_;
  bool for_overwrite_;
  BucketSet buckets_;  // Last, since its background work uses the rest.
};

}  // namespace headrace
