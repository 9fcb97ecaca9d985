#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "ingest/blob_files.h"
#include "ingest/csv_inference.h"
#include "ingest/input_file.h"
#include "table/load.h"
#include "table/table_access.h"
#include "types/type_traits.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

// Measures a load by the bytes of the passes over its files.
class FileLoad {
 public:
  FileLoad(std::vector<InputFile> files, const LoadOptions& options,
           const std::function<void(const LoadProgress&)>& on_progress)
      : files_(std::move(files)), options_(&options), on_progress_(&on_progress) {
    for (const InputFile& file : files_) total_bytes_ += file.size_bytes;
  }

  Result<CommitSummary> Run(std::string_view location) {
    ARROW_ASSIGN_OR_RAISE(const Table table,
                          OpenForLoad(location, *options_, [&] { return NewSchema(); }));
    ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(table, *options_));
    ARROW_ASSIGN_OR_RAISE(TableWriter * writer, TableAccess::WriterOf(transaction.writer()));
    for (const InputFile& file : files_) {
      ARROW_RETURN_NOT_OK(NameFile(Write(file, table.schema(), *writer), file));
      done_bytes_ += file.size_bytes;
    }
    return transaction.Commit();
  }

 private:
  // A failure of the table's storage is not the fault of the file that was being read.
  static Status NameFile(const Status& status, const InputFile& file) {
    return status.ok() || (status.detail() && KindOf(status) == ErrorKind::kStorage)
               ? status
               : Annotate(status, file.path);
  }

  // Gives the blob columns that a file holds as paths that type instead.
  Schema WithPathsAs(std::string_view type, Schema schema) const {
    for (DataField& field : schema.fields) {
      if (std::ranges::count(options_->blob_columns, field.name) > 0 &&
          field.type.children().empty()) {
        field.type = DataType::Parse(type)->WithNullable(field.type.nullable());
      }
    }
    return schema;
  }

  Result<Schema> NewSchema() {
    ARROW_ASSIGN_OR_RAISE(Schema schema, InferSchema());
    return WithPathsAs("BLOB", std::move(schema));
  }

  // Stored types beat guessed ones, so the first file that is not CSV decides if there is one.
  Result<Schema> InferSchema() {
    const auto typed = std::ranges::find_if(
        files_, [](const InputFile& file) { return file.kind != InputFile::Kind::kCsv; });
    if (typed != files_.end()) {
      ARROW_ASSIGN_OR_RAISE(const auto rows, Annotate(typed->OpenRows({}), typed->path));
      return Annotate(Schema::FromArrow(*rows->schema()), typed->path);
    }
    total_bytes_ *= 2;
    CsvInference inference;
    for (const InputFile& file : files_) {
      ARROW_ASSIGN_OR_RAISE(auto bytes, file.OpenBytes());
      ARROW_RETURN_NOT_OK(Annotate(
          inference.AddFile(std::move(bytes), [&](double done) { return Report(file, done); }),
          file.path));
      done_bytes_ += file.size_bytes;
    }
    return inference.Finish();
  }

  Status Write(const InputFile& file, const Schema& table, TableWriter& writer) {
    ARROW_ASSIGN_OR_RAISE(auto rows, file.OpenRows(WithPathsAs("STRING", table)));
    rows = WithPathsAsBlobs(rows, options_->blob_columns,
                            std::filesystem::absolute(file.path).parent_path());
    // The first batch is empty, so that wrong columns are refused also in a file of no rows.
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch, MakeEmptyBatch(rows->schema()));
    for (int64_t row_number = 1; batch;) {
      ARROW_RETURN_NOT_OK(
          writer.Write({batch.get()}, row_number,
                       options_->deletes ? TableWriter::Verb::kDelete : TableWriter::Verb::kWrite));
      row_number += batch->num_rows();
      row_count_ += batch->num_rows();
      ARROW_RETURN_NOT_OK(Report(file, rows->fraction_read()));
      ARROW_RETURN_NOT_OK(rows->ReadNext(&batch));
    }
    return Status::OK();
  }

  Status Report(const InputFile& file, double fraction_of_file) const {
    const double bytes = static_cast<double>(done_bytes_) +
                         (fraction_of_file * static_cast<double>(file.size_bytes));
    if (*on_progress_) {
      (*on_progress_)({row_count_, std::min(bytes / static_cast<double>(total_bytes_), 1.0)});
    }
    return Poll(options_->interrupt_check);
  }

  std::vector<InputFile> files_;
  const LoadOptions* options_;
  const std::function<void(const LoadProgress&)>* on_progress_;
  int64_t total_bytes_ = 0;
  int64_t done_bytes_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace

Result<CommitSummary> LoadFiles(std::string_view location, const std::vector<std::string>& paths,
                                const LoadOptions& options,
                                const std::function<void(const LoadProgress&)>& on_progress) {
  if (paths.empty()) return Error(ErrorKind::kInvalidArgument, "there are no files to load");
  std::vector<InputFile> files(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(files[i], InputFile::Find(paths[i]));
  }
  return CatchExceptions(
      [&] { return FileLoad(std::move(files), options, on_progress).Run(location); });
}

Result<CommitSummary> LoadBlobs(std::string_view location, const std::string& directory,
                                LoadOptions options,
                                const std::function<void(const LoadProgress&)>& on_progress) {
  if (std::error_code code; !std::filesystem::is_directory(directory, code)) {
    return Error(ErrorKind::kInvalidArgument, "cannot read {}: {}", directory,
                 code ? code.message() : "it is not a folder");
  }
  options.blob_columns.emplace_back(kContentColumn);
  const InputFile folder{directory, InputFile::Kind::kFolderOfBlobs, 1};
  return CatchExceptions([&] { return FileLoad({folder}, options, on_progress).Run(location); });
}

}  // namespace headrace
