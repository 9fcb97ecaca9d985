#pragma once

#include <memory>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "format/file_reader.h"

namespace headrace::fuzz {

/// The columns of the tables that seeds.py writes, named c0, c1 and so on.
inline const std::vector<DataField>& Columns() {
  static const std::vector<DataField> kColumns = [] {
    const auto type = [](const char* text) { return DataType::Parse(text).ValueOrDie(); };
    std::vector<DataField> columns;
    const auto add = [&](const DataType& next) {
      columns.push_back({"c" + std::to_string(columns.size()), next});
    };
    for (const char* text : {"BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE",
                             "DECIMAL(9, 2)", "DECIMAL(38, 2)", "STRING", "BYTES", "DATE",
                             "TIME(3)", "TIMESTAMP(3)", "TIMESTAMP_LTZ(6)"}) {
      add(type(text));
    }
    add(DataType::Array(DataType::Row({{"x", type("INT")}, {"y", type("STRING")}})));
    add(DataType::Map(type("STRING"), type("BIGINT")));
    return columns;
  }();
  return kColumns;
}

inline std::shared_ptr<arrow::io::RandomAccessFile> FileOf(const uint8_t* data, size_t size) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::Wrap(data, size));
}

/// Checks and visits batches until the stream ends or fails. A few bytes of runs can rightly stand
/// for billions of rows, so it stops after some.
template <typename Visit>
void Drain(const Result<FileRows>& rows, const Visit& visit) {
  for (int count = 0; rows.ok() && count < 8; ++count) {
    const auto batch = (*rows)->Next().ValueOr(nullptr);
    if (!batch) return;
    if (const Status valid = batch->Validate(); !valid.ok()) valid.Abort();
    visit(*batch);
  }
}

}  // namespace headrace::fuzz
