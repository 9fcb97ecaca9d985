// The one place that tells apart the formats of a table's normal data files.

#pragma once

#include <memory>
#include <string>

#include "columns/row_limits.h"
#include "format/file_reader.h"
#include "format/file_writer.h"
#include "io/environment.h"
#include "options/data_file_options.h"

namespace headrace {

/// Makes the writers of files that follow one another, each at a path.
using FileSeries = std::function<std::unique_ptr<FileWriter>(std::string)>;

/// A format, set up for the columns and options of one table. Thread-safe.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  /// How its files' names end, such as ".parquet".
  virtual std::string suffix() const = 0;

  /// The limits that rows must keep to before they reach a writer.
  virtual RowLimits limits() const { return {}; }

  /// Whether this process can write such files.
  virtual Status CheckAvailable() const { return Status::OK(); }

  /// Whether its writers keep nothing of a batch once Write has returned, and leave most of their
  /// work to a backlog. They can then read the caller's own rows, which spares a copy.
  virtual bool takes_borrowed_rows() const { return false; }

  /// Makes the writer of one file. The format must outlive the writer.
  virtual std::unique_ptr<FileWriter> NewWriter(std::string path) const = 0;

  /// Makes the writers of a series, in which a file may learn from those before it.
  virtual FileSeries NewSeries() const { return std::bind_front(&FileFormat::NewWriter, this); }
};

/// The columns of the files of one kind, and how those files are written.
struct FileSchema {
  std::vector<DataField> fields;
  DataFileOptions options;
};

/// The format that the options name, which shreds the maps that they name. Refuses a type that the
/// format cannot hold.
Result<std::unique_ptr<FileFormat>> MakeFileFormat(const FileSchema& schema,
                                                   const Environment& environment);

/// The file's extension decides its format. Errors of the stream itself do not name the file.
Result<FileRows> OpenDataFile(Storage& storage, const std::string& path, ReadRequest request);

/// Whether the reader of such a file takes just the fields of a ROW that it is asked for.
bool IsColumnar(std::string_view path);
/// Whether it can skip a few rows, and not only large parts of the file.
bool MaySkipPages(std::string_view path);

/// Widens the statistics of such a file where some writer may have taken them of other values than
/// a reader gets.
ColumnStats TrustedStats(ColumnStats stats, const DataType& type, std::string_view path);

/// Whether every reader of that file gets the very values of `fields` that its writer was given,
/// and so can compute their hashes and order again.
bool AreReadAsWritten(const std::vector<DataField>& fields, std::string_view path);
/// The same for files whose format is not known.
bool AreReadAsWrittenInEveryFormat(const std::vector<DataField>& fields);

}  // namespace headrace
