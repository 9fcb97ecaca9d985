// The passes of a load over its files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/file_survey.h"
#include "ingest/given_partition.h"
#include "ingest/input_file.h"
#include "ingest/load_meter.h"
#include "ingest/row_feed.h"

namespace headrace {

class TypeTrial;

class FileLoad {
 public:
  /// The options must outlive this.
  FileLoad(const LoadOptions& options, const FileOptions& files)
      : options_(&options), files_(&files), meter_(options) {}

  /// Checks the options, and finds the files that `arguments` stand for. Call it first.
  Status Find(const std::vector<std::string>& arguments);

  FileSurvey NewSurvey(const std::vector<DataField>& existing) const {
    return {existing, *options_, folder_notation_};
  }

  /// A pass that finds the columns of the files. With `may_sample`, it ends after the start of a
  /// long text.
  Result<std::shared_ptr<arrow::Schema>> Describe(const std::vector<DataField>& existing,
                                                  bool may_sample);

  /// The size of the text that Describe has looked at, if that was only a sample. This is set even
  /// if Describe has failed.
  std::optional<int64_t> sample_bytes() const { return sample_bytes_; }

  /// Forgets all that a sample and its trial have found.
  void StartOver();

  /// Where a pass that writes sends what it finds.
  struct Output {
    RowSink* sink;
    Rejects* rejects = nullptr;
    /// Is called once rows have proved to fit the table, or else at the end.
    std::function<void()> on_rows_fit = {};
    /// REQUIRES: it is set exactly if the table's columns are those of a sample.
    TypeTrial* trial = nullptr;
  };

  /// A pass that writes the rows. `partition` must be parsed.
  Status Write(const Table& table, const PartitionSpec& partition, const Output& output);

 private:
  Result<InputReader*> OpenToWrite(InputFile& input, const std::vector<DataField>& fields,
                                   TypeTrial* trial) const;
  Status WriteFile(InputFile& input, const std::vector<DataField>& fields, const Schema& table,
                   const Output& output);
  Status CheckMayOverwrite(Rejects* rejects) const;

  const LoadOptions* options_;
  const FileOptions* files_;
  LoadMeter meter_;
  Notation folder_notation_;
  std::vector<InputFile> inputs_;

  std::optional<int64_t> sample_bytes_;
  std::vector<std::string> surveyed_names_;
  std::vector<size_t> known_counts_;  // For each file, how many of those came before its survey.

  GivenPartition partition_;
  int64_t row_count_ = 0;
};

}  // namespace headrace
