// The public LoadFiles and PreviewFiles.

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/blob_files.h"
#include "ingest/changes/load_changes.h"
#include "ingest/column_parser.h"
#include "ingest/given_partition.h"
#include "ingest/held_warnings.h"
#include "ingest/input_file.h"
#include "ingest/load.h"
#include "ingest/new_columns.h"
#include "ingest/preview_sink.h"
#include "ingest/row_feed.h"
#include "ingest/zone_conversion.h"
#include "types/fields.h"

namespace headrace {
namespace {

Cell CellOf(const FolderColumn& column) {
  return column.value ? Cell(Cell::Kind::kQuoted, *column.value) : Cell();
}

// Adds the columns that the file's folders name. A column that the file has itself keeps its
// values.
Result<BatchPtr> WithFolderColumns(BatchPtr batch, const std::vector<FolderColumn>& columns,
                                   const std::vector<DataField>& table, const Notation& notation) {
  for (const FolderColumn& column : columns) {
    const std::optional<int> position = FindField(table, column.name);
    const int own = batch->schema()->GetFieldIndex(column.name);
    if ((!position && !column.is_certain) ||
        (own >= 0 && batch->column(own)->type_id() != arrow::Type::NA))
      continue;
    if (!position)
      return Error(ErrorKind::kInvalidData, "column {} of its folder's name is not in the table",
                   Quote(column.name));
    ARROW_RETURN_NOT_OK(CheckTakesText(table[*position]));
    Faults faults;
    int64_t values_left = kMaxRecordValues;
    const Cell cell = CellOf(column);
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr one, ParseColumn({&cell, 1}, table[*position].type,
                                                          notation, faults, values_left));
    if (!faults.empty())
      return Error(ErrorKind::kInvalidData, "column {} of its folder's name: {}",
                   Quote(column.name), faults.reasons().at(0));
    ARROW_ASSIGN_OR_RAISE(const auto value, one->GetScalar(0));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                          arrow::MakeArrayFromScalar(*value, batch->num_rows()));
    const auto field = arrow::field(column.name, values->type());
    ARROW_ASSIGN_OR_RAISE(batch, own >= 0 ? batch->SetColumn(own, field, values)
                                          : batch->AddColumn(batch->num_columns(), field, values));
  }
  return batch;
}

Status DescribeFolders(const std::vector<FolderColumn>& columns, const Notation& notation,
                       ColumnSurvey& survey) {
  Shape row;
  for (const FolderColumn& column : columns) {
    if (!column.is_certain && !column.varies) continue;
    Shape& shape = row.FieldNamed(column.name);
    if (survey.GivenType(column.name) != nullptr) continue;
    ARROW_RETURN_NOT_OK(shape.Add(CellOf(column), notation));
    // The column was a partition key where the files come from, so distinct texts must stay
    // distinct.
    shape.RequireDistinctKeys();
  }
  ARROW_RETURN_NOT_OK(row.Settle(notation));
  return survey.AddText(std::move(row));
}

// A partition key that no file has gets its type from its text, as that of a folder's name does.
std::vector<FolderColumn> AsFolders(const PartitionSpec& partition,
                                    const std::vector<std::string>& known) {
  std::vector<FolderColumn> columns;
  for (const auto& [name, value] : partition) {
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && std::ranges::count(known, name) == 0)
      columns.push_back({name, *text, /*is_certain=*/true});
  }
  return columns;
}

class FileLoad {
 public:
  FileLoad(const LoadOptions& options, const FileOptions& files)
      : options_(&options), files_(&files), held_warnings_(options) {}

  Result<LoadTarget> Open(const LoadDestination& destination,
                          const std::vector<std::string>& arguments) {
    ARROW_RETURN_NOT_OK(CheckFileOptions(*files_, *options_));
    ARROW_RETURN_NOT_OK(CheckNoChangeOptions(*files_, /*is_followed=*/false));
    ARROW_RETURN_NOT_OK(folder_notation_.ApplyOptions(*files_, *options_));
    ARROW_ASSIGN_OR_RAISE(std::vector<InputPath> paths, FindInputs(arguments));
    for (InputPath& path : paths) {
      ARROW_RETURN_NOT_OK(Rejects::CheckSpares(files_->rejects_path, path.path));
      total_bytes_ += path.size_bytes;
      has_pipe_ |= path.size_bytes == 0;
      inputs_.emplace_back(std::move(path), *options_, *files_);
    }
    return OpenForLoad(destination, held_warnings_.Holding(),
                       std::bind_front(&FileLoad::Describe, this));
  }

  Status Write(const Table& target, const PartitionSpec& partition, RowSink& sink,
               Rejects* rejects) {
    const Schema& table = target.schema();
    ARROW_ASSIGN_OR_RAISE(partition_, GivenPartition::Of(target, partition));
    std::vector<DataField> fields = WithBlobsAsPaths(table.fields, options_->blob_columns);
    for (DataField& field : fields) {
      if (options_->partition.contains(field.name)) field.type = field.type.WithNullable(true);
    }
    ARROW_RETURN_NOT_OK(CheckTimeFormatsApply(fields, *options_, *files_));
    ARROW_ASSIGN_OR_RAISE(ZoneConversion conversion, ZoneConversion::Make(table.fields, *options_));
    ZoneConvertingSink converting(std::move(conversion), sink);
    std::vector<std::string> formats;
    for (InputFile& input : inputs_) {
      if (sink.room() == 0) {
        held_warnings_.Release();
        return Status::OK();
      }
      ARROW_RETURN_NOT_OK(WriteFile(input, fields, table, converting, rejects));
      formats.push_back(input.format());
      if (!input.path().columns.empty()) formats.emplace_back("folder");
      EndPass(input);
    }

    if (options_->mode == LoadMode::kOverwrite && row_count_ == 0 && rejects != nullptr &&
        rejects->TakeCount() > 0) {
      ARROW_RETURN_NOT_OK(rejects->Sync());
      return Error(ErrorKind::kInvalidData,
                   "every row was rejected, so nothing is overwritten; {} says why",
                   *files_->rejects_path);
    }
    if (options_->mode == LoadMode::kOverwrite &&
        std::ranges::all_of(inputs_, &InputFile::is_blank)) {
      return Error(ErrorKind::kInvalidData,
                   "{}: it is empty, so nothing is overwritten; JSON without rows is []",
                   inputs_[0].name());
    }
    held_warnings_.Release();
    return CheckFileOptionsApply(*files_, formats);
  }

 private:
  template <typename Outcome>
  static Outcome Naming(const InputFile& input, Outcome&& outcome) {
    return Annotate(std::forward<Outcome>(outcome), input.name());
  }

  Result<std::shared_ptr<arrow::Schema>> Describe(const std::vector<DataField>& existing) {
    ColumnSurvey survey(existing, *options_);
    total_bytes_ *= 2;
    for (InputFile& input : inputs_) {
      known_counts_[&input] = survey.names().size();
      ARROW_ASSIGN_OR_RAISE(InputReader * reader,
                            Naming(input, input.Open(survey.names(), /*is_last_pass=*/false)));
      ARROW_RETURN_NOT_OK(
          Naming(input, reader->Describe(survey, [&] { return Report(input, 0); })));
      ARROW_RETURN_NOT_OK(
          Naming(input, DescribeFolders(input.path().columns, folder_notation_, survey)));
      survey.EndFile();
      // Such a file states its columns, so the survey has not read its rows.
      if (input.format() != "csv" && input.format() != "json" && input.format() != "xlsx") {
        total_bytes_ -= input.path().size_bytes;
        done_bytes_ -= input.path().size_bytes;
      }
      EndPass(input);
    }
    surveyed_names_ = survey.names();
    ARROW_RETURN_NOT_OK(
        DescribeFolders(AsFolders(options_->partition, surveyed_names_), folder_notation_, survey));
    return survey.Finish();
  }

  // The names that are known help to find a file's header and separator. Those must be the same as
  // when its columns were surveyed.
  std::vector<std::string> NamesKnownFor(const InputFile& input,
                                         const std::vector<DataField>& fields) const {
    const auto count = known_counts_.find(&input);
    if (count == known_counts_.end()) return NamesOf(fields);
    const auto names = std::span(surveyed_names_).first(count->second);
    return {names.begin(), names.end()};
  }

  Status WriteFile(InputFile& input, const std::vector<DataField>& fields, const Schema& table,
                   RowSink& sink, Rejects* rejects) {
    ARROW_ASSIGN_OR_RAISE(
        InputReader * reader,
        Naming(input, input.Open(NamesKnownFor(input, fields), /*is_last_pass=*/true)));
    ARROW_RETURN_NOT_OK(Naming(input, reader->Start(fields, table.primary_keys)));
    const std::string folder = std::filesystem::absolute(input.path().path).parent_path();
    const auto names_partition = [&](const FolderColumn& column) {
      return options_->partition.contains(column.name);
    };
    // In the folder of a partition, a null is no value that was left out.
    const bool fills_nulls =
        input.format() == "json" && std::ranges::none_of(input.path().columns, names_partition);
    RowFeed feed(input.name(), sink, rejects);
    while (sink.room() > 0) {
      ARROW_ASSIGN_OR_RAISE(std::optional<InputRows> rows, Naming(input, reader->Next()));
      if (!rows) break;
      if (!rows->batch) continue;
      ARROW_ASSIGN_OR_RAISE(
          rows->batch, Naming(input, WithFolderColumns(rows->batch, input.path().columns, fields,
                                                       folder_notation_)));
      ARROW_ASSIGN_OR_RAISE(rows->batch, Naming(input, partition_.Fill(rows->batch, fills_nulls)));
      ARROW_ASSIGN_OR_RAISE(rows->batch,
                            Naming(input, WithPathsAsBlobs(rows->batch, table.fields,
                                                           options_->blob_columns, folder)));
      ARROW_RETURN_NOT_OK(feed.Write(*rows));
      if (feed.written_count() > 0) held_warnings_.Release();
      ARROW_RETURN_NOT_OK(Report(input, feed.written_count()));
    }
    row_count_ += feed.written_count();
    return Status::OK();
  }

  void EndPass(InputFile& input) {
    input.Close();
    done_bytes_ += input.path().size_bytes;
  }

  // Work is measured by the bytes of the passes over the files.
  Status Report(const InputFile& input, int64_t rows_of_input) const {
    ARROW_RETURN_NOT_OK(Poll(options_->interrupt_check));
    if (!options_->on_progress) return Status::OK();
    LoadProgress progress = {row_count_ + rows_of_input};
    const double bytes = static_cast<double>(done_bytes_) +
                         (input.fraction_read() * static_cast<double>(input.path().size_bytes));
    if (!has_pipe_) progress.fraction = std::min(bytes / static_cast<double>(total_bytes_), 1.0);
    return options_->on_progress(progress);
  }

  const LoadOptions* options_;
  const FileOptions* files_;
  HeldWarnings held_warnings_;
  Notation folder_notation_;
  GivenPartition partition_;
  std::vector<InputFile> inputs_;
  std::vector<std::string> surveyed_names_;
  // For each file, how many names were known before its survey.
  std::map<const InputFile*, size_t> known_counts_;
  bool has_pipe_ = false;
  int64_t total_bytes_ = 0;
  int64_t done_bytes_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace

Result<CommitSummary> LoadFiles(std::string_view location, const std::vector<std::string>& paths,
                                const LoadOptions& options, const FileOptions& files) {
  if (IsChangeFormat(files)) return LoadChanges(location, paths, options, files);
  return CatchExceptions([&]() -> Result<CommitSummary> {
    FileLoad load(options, files);
    ARROW_ASSIGN_OR_RAISE(LoadTarget target, load.Open({location, options}, paths));
    ARROW_ASSIGN_OR_RAISE(const LoadOptions parsed,
                          WithPartitionParsed(target.table, options, files));
    ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(target.table, parsed));
    ARROW_ASSIGN_OR_RAISE(const auto rejects, Rejects::Create(files.rejects_path));
    TransactionSink sink(std::move(transaction), options.mode == LoadMode::kDelete);
    ARROW_RETURN_NOT_OK(load.Write(target.table, parsed.partition, sink, rejects.get()));
    return sink.Commit(rejects.get());
  });
}

Result<LoadPreview> PreviewFiles(std::string_view location, const std::vector<std::string>& paths,
                                 int64_t row_count, const LoadOptions& options,
                                 const FileOptions& files) {
  if (files.rejects_path || options.mode == LoadMode::kDelete || row_count < 0)
    return Error(ErrorKind::kInvalidArgument,
                 "a preview is of some rows to write, and collects no rejects");
  if (IsChangeFormat(files)) return PreviewChanges(location, paths, row_count, options, files);
  return CatchExceptions([&]() -> Result<LoadPreview> {
    FileLoad load(options, files);
    ARROW_ASSIGN_OR_RAISE(const LoadTarget target,
                          load.Open({location, options, /*is_preview=*/true}, paths));
    ARROW_ASSIGN_OR_RAISE(const LoadOptions parsed,
                          WithPartitionParsed(target.table, options, files));
    ARROW_ASSIGN_OR_RAISE(const auto sink, PreviewSink::Make(target, parsed, row_count));
    ARROW_RETURN_NOT_OK(load.Write(target.table, parsed.partition, *sink, nullptr));
    return sink->Finish();
  });
}

}  // namespace headrace
