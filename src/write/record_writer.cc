#include "write/record_writer.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "schema/placement.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

std::vector<DataField> FileFields(const MergeRules& rules) {
  constexpr int32_t kFirstKeyId = 1'073'741'823;
  std::vector<DataField> fields;
  fields.reserve(rules.key.fields.size() + 2 + rules.fields.size());
  for (const DataField& key : rules.key.fields)
    fields.push_back({"_KEY_" + key.name, key.type, kFirstKeyId + key.id});
  fields.insert(fields.end(), {SequenceNumberField(), RowKindField()});
  std::ranges::transform(rules.fields, std::back_inserter(fields), AsStoredInline);
  return fields;
}

}  // namespace

FileSchema RecordFileSchema(const MergeRules& rules, DataFileOptions options) {
  // Java too keeps up to 128 characters of a key in statistics.
  constexpr StatsMode kKeyStats = {.max_length = 128};
  FileSchema file = {FileFields(rules), std::move(options)};
  StatsOptions& stats = file.options.stats;
  for (size_t i = 0; i < rules.key.fields.size(); ++i)
    stats.column_modes[file.fields[i].name] = kKeyStats;
  // The option counts the table's own columns, which come last.
  if (stats.kept_column_count)
    *stats.kept_column_count += std::ssize(file.fields) - std::ssize(rules.fields);
  return file;
}

RecordWriter::RecordWriter(std::unique_ptr<FileWriter> file, const MergeRules& rules,
                           bool is_changelog)
    : file_(std::move(file)),
      rules_(&rules),
      schema_(ToArrowSchema(FileFields(rules))),
      summary_{.is_changelog = is_changelog} {}

Status RecordWriter::Write(const arrow::RecordBatch& records) {
  const arrow::ArrayDataVector& given = records.column_data();
  const std::span numbers(given[rules_->sequence_column()]->GetValues<int64_t>(1),
                          records.num_rows());
  const std::span kinds(given[rules_->kind_column()]->GetValues<RowKind>(1), records.num_rows());
  if (summary_.first_key.empty()) summary_.first_key = rules_->KeyAt(records, 0);
  summary_.last_key = rules_->KeyAt(records, records.num_rows() - 1);
  const auto [min, max] = std::ranges::minmax(numbers);
  summary_.min_sequence_number = std::min(summary_.min_sequence_number, min);
  summary_.max_sequence_number = std::max(summary_.max_sequence_number, max);
  summary_.retraction_count += std::ranges::count_if(kinds, IsRetraction);

  arrow::ArrayDataVector columns;
  for (const int column : rules_->key.indices) columns.push_back(given[column]);
  columns.insert(columns.end(), given.end() - 2, given.end());
  columns.insert(columns.end(), given.begin(), given.end() - 2);
  return file_->Write(*arrow::RecordBatch::Make(schema_, records.num_rows(), std::move(columns)));
}

void RecordWriter::MoveFilesTo(std::vector<WrittenFile>& out) {
  file_->MoveFilesTo(out);
  std::vector<ColumnStats>& stats = out.back().stats;
  const auto key_count = std::ssize(rules_->key.fields);
  summary_.key_fields = rules_->key.fields;
  summary_.key_stats.assign(stats.begin(), stats.begin() + key_count);
  stats.erase(stats.begin(), stats.begin() + key_count + 2);
  out.back().records = std::move(summary_);
}

}  // namespace headrace
