#include "ingest/text/joined_rows.h"

#include <utility>

#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/memory.h"

namespace headrace {

bool CanJoin(const InputRows& rows, const InputRows& next) {
  return rows.bad_records.empty() && next.bad_records.empty() &&
         rows.block.owner == next.block.owner &&
         rows.block.text.data() + rows.block.text.size() == next.block.text.data() &&
         rows.batch->schema()->Equals(*next.batch->schema());
}

Result<InputRows> JoinRows(std::vector<InputRows> parts, WorkerPool& pool) {
  if (parts.size() == 1) return std::move(parts.front());
  const std::shared_ptr<arrow::Schema> schema = parts.front().batch->schema();
  InputRows all = {.batch = {}, .block = parts.front().block};
  const std::string_view last = parts.back().block.text;
  all.block.text = {all.block.text.begin(), last.end()};
  arrow::ArrayVector columns(schema->num_fields());
  const auto join_records = [&] {
    size_t count = 0;
    for (const InputRows& part : parts) count += part.records.size();
    all.records.reserve(count);
    for (const InputRows& part : parts)
      all.records.insert(all.records.end(), part.records.begin(), part.records.end());
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(pool.ParallelFor(columns.size() + 1, [&](size_t i) {
    if (i == columns.size()) return join_records();
    arrow::ArrayVector arrays;
    for (const InputRows& part : parts) arrays.push_back(part.batch->column(static_cast<int>(i)));
    return arrow::Concatenate(arrays, DataPool()).Value(&columns[i]);
  }));
  all.batch = arrow::RecordBatch::Make(schema, std::ssize(all.records), std::move(columns));
  return all;
}

}  // namespace headrace
