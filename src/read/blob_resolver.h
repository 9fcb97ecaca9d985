#pragma once

#include <memory>
#include <string>
#include <vector>

#include "columns/conform.h"
#include "format/blob/sources.h"
#include "metadata/table_context.h"
#include "read/file_group.h"

namespace headrace {

/// Whether a read of that column gives descriptors, rather than the blobs that they name.
bool ShowsDescriptors(const DataField& field, const TableOptions& options);

/// The last step of a read, from canonical columns to those that users see. Scans give a BLOB as a
/// descriptor, so only those of rows that passed the filter and the limit are ever fetched.
class BlobResolver {
 public:
  /// `table` must outlive the resolver.
  static Result<BlobResolver> Make(const TableContext& table, const std::vector<DataField>& fields);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  /// Fetches the blobs of the first `rows`, which are from `group`. It returns as many rows as suit
  /// one batch, and at least one.
  Result<BatchPtr> ResolveSome(const arrow::RecordBatch& rows, const FileGroup& group);

 private:
  struct Column {
    int position;
    DataType type;
    bool may_be_in_sidecar;
    std::string open_uri = {};
    std::shared_ptr<arrow::io::RandomAccessFile> open_file = {};
  };

  Status Fetch(Column& column, const FileGroup& group, std::string_view value,
               ByteVector& out) const;

  const TableContext* table_ = nullptr;
  std::shared_ptr<const BlobSources> sources_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Column> columns_;
};

}  // namespace headrace
