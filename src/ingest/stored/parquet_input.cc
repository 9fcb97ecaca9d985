#include "ingest/stored/parquet_input.h"

#include <absl/strings/escaping.h>

#include <set>
#include <string>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/conform.h"
#include "columns/leaves.h"
#include "format/parquet/int96.h"
#include "format/parquet/reader.h"

namespace headrace {
namespace {

// Arrow stores the types that it was given, but its reader gives no zone back to an INT96.
Result<std::set<int>> ZonedLeavesOfArrowSchema(const std::string& base64) {
  std::string message;
  if (!absl::Base64Unescape(base64, &message)) return Status::Invalid("its schema is damaged");
  arrow::io::BufferReader bytes(arrow::Buffer::FromString(std::move(message)));
  arrow::ipc::DictionaryMemo dictionaries;
  ARROW_ASSIGN_OR_RAISE(const auto schema, arrow::ipc::ReadSchema(&bytes, &dictionaries));
  ARROW_ASSIGN_OR_RAISE(const BatchPtr no_rows, MakeEmptyBatch(schema));
  std::set<int> leaves;
  ARROW_RETURN_NOT_OK(ChangeLeaves(*no_rows, [&](int number, const LeafData& leaf) {
    const auto* type = dynamic_cast<const arrow::TimestampType*>(leaf->type.get());
    if (type != nullptr && !type->timezone().empty()) leaves.insert(number);
    return leaf;
  }));
  return leaves;
}

// Spark and Hive convert to UTC. Impala and Trino store the wall clock.
Result<std::set<int>> Int96LeavesOfInstants(const parquet::FileMetaData& file) {
  const auto& marks = file.key_value_metadata();
  std::set<int> leaves = Int96Leaves(file);
  if (!marks || leaves.empty()) return std::set<int>();
  if (marks->Contains("org.apache.spark.version") ||
      marks->Contains("org.apache.spark.sql.parquet.row.metadata") ||
      marks->Contains("writer.time.zone"))
    return leaves;
  const Result<std::string> schema = marks->Get("ARROW:schema");
  if (!schema.ok()) return std::set<int>();
  ARROW_ASSIGN_OR_RAISE(const std::set<int> zoned, ZonedLeavesOfArrowSchema(*schema));
  std::erase_if(leaves, [&](int leaf) { return !zoned.contains(leaf); });
  return leaves;
}

struct Int96Repairs {
  Result<BatchPtr> Apply(const BatchPtr& batch) const {
    if (!batch || (far.empty() && instants.empty())) return batch;
    return ChangeLeaves(*batch, [&](int number, const LeafData& leaf) {
      const auto* type = dynamic_cast<const arrow::TimestampType*>(leaf->type.get());
      if (type == nullptr) return leaf;
      const LeafData copy = leaf->Copy();
      if (instants.contains(number)) copy->type = arrow::timestamp(type->unit(), "UTC");
      return far.contains(number) ? UnwrapInt96(*copy) : copy;
    });
  }

  std::set<int> far;
  std::set<int> instants;
};

}  // namespace

Result<ForeignParquetRows> OpenForeignParquet(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, bool marks_instants) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, OpenParquet(file, std::nullopt, FarInt96::kWrap));
  parquet::ReaderProperties properties(DataPool());
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  const auto reader = parquet::ParquetFileReader::Open(file, properties);
  Int96Repairs repairs;
  ARROW_ASSIGN_OR_RAISE(repairs.far, FindFarInt96Leaves(*reader));
  if (marks_instants) {
    ARROW_ASSIGN_OR_RAISE(repairs.instants, Int96LeavesOfInstants(*reader->metadata()));
  }

  ARROW_ASSIGN_OR_RAISE(BatchPtr no_rows, MakeEmptyBatch(stream->schema()));
  ARROW_ASSIGN_OR_RAISE(no_rows, repairs.Apply(no_rows));
  auto next = [stream, repairs]() -> Result<BatchPtr> {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, stream->Next());
    return repairs.Apply(batch);
  };
  ARROW_ASSIGN_OR_RAISE(auto rows,
                        arrow::RecordBatchReader::MakeFromIterator(
                            arrow::MakeFunctionIterator(std::move(next)), no_rows->schema()));
  return ForeignParquetRows{std::move(rows), stream->row_count(), !repairs.far.empty()};
}

}  // namespace headrace
