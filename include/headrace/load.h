#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/catalog.h"
#include "headrace/date_order.h"
#include "headrace/error.h"
#include "headrace/partition.h"
#include "headrace/schema.h"
#include "headrace/transaction.h"

namespace headrace {

struct LoadProgress {
  int64_t row_count = 0;  ///< Rows written so far.
  /// How much of the work is done, from 0 to 1. Unknown for a stream or a pipe.
  std::optional<double> fraction = {};
};

enum class LoadMode : uint8_t {
  kAppend,
  kOverwrite,  ///< As BatchWriteBuilder::Overwrite.
  kDelete,     ///< The input holds the keys of rows to delete, as for BatchTableWrite::Delete.
};

struct LoadOptions {
  /// The keys of a new table. If the table exists they must be empty or equal its own.
  std::vector<std::string> partition_keys = {};
  std::vector<std::string> primary_keys = {};
  /// Table options. A new table stores them. For an existing table they hold for this load alone,
  /// as in Table::Copy.
  Options options = {};
  /// As for Table::Open.
  Options storage_options = {};
  /// With a catalog, the location of a load is a name such as "shop.orders", and the storage
  /// options are the catalog's. A missing database is created, and stays even if rows are then
  /// refused.
  std::optional<Catalog> catalog = {};

  /// Otherwise a missing table is an error, so that a mistyped name creates nothing.
  bool may_create = true;

  LoadMode mode = LoadMode::kAppend;
  /// Values of partition keys. Input that lacks such a column gets the value, and a row with
  /// another is refused. An overwrite replaces all partitions that have these values, whether or
  /// not they get rows.
  PartitionSpec partition = {};
  /// Columns that the table lacks are added to it when the rows are committed, and a second column
  /// `a` is taken for `a_2`. Otherwise both are refused.
  bool add_columns = false;

  /// The types of new columns, in place of those that the input suggests. A column that the table
  /// has must be of that type.
  std::map<std::string, DataType> column_types = {};
  /// The binary columns that a new table stores as blobs, with the options which that needs. If the
  /// table exists they must be blob columns. In a file, text in them is the path or URL of a blob.
  std::vector<std::string> blob_columns = {};
  /// List columns of a stream that become vectors, with the length of their first value. If the
  /// table has these columns, they must be vectors.
  std::vector<std::string> vector_columns = {};
  /// The zone whose clocks a timestamp without an offset shows, such as "Asia/Shanghai" or
  /// "+08:00". Timestamps then go into columns with and without a zone alike, and new columns get
  /// one. A time that the zone skips or repeats is a bad row if it must be converted.
  std::optional<std::string> time_zone = {};

  /// The three callbacks below run on the caller's own thread.
  InterruptCheck interrupt_check = {};
  /// Is told each of Table::Warnings, and whatever was guessed or skipped in the input.
  std::function<void(const std::string&)> on_warning = {};
  /// Is told how far the load has come. If it returns an error, the load stops.
  std::function<Status(const LoadProgress&)> on_progress = {};
};

/// Writes `stream` to the table at `location` as one snapshot. A missing table is created from
/// the stream's schema, but only once every row has been accepted.
Result<CommitSummary> Load(std::string_view location, arrow::RecordBatchReader& stream,
                           const LoadOptions& options = {});

/// Which rows get the value of cells that are merged across several rows of a sheet.
enum class MergedCells : uint8_t {
  kRepeat,  ///< Each of them.
  kOnce,    ///< The first. The others have a null.
};

/// How to read files. What is not given is detected, as docs/files.md describes.
struct FileOptions {
  /// "csv", "json", "xlsx", "parquet", "orc", "avro" or "arrow".
  std::optional<std::string> format = {};

  // These options are for CSV and JSON, and but for the encoding for the text cells of workbooks.

  /// A browser's label, or a name that iconv knows. A byte order mark overrules it, and with
  /// neither the text must be UTF-8.
  std::optional<std::string> encoding = {};
  std::optional<char> decimal_mark = {};  ///< Messages call it `decimal`.
  std::optional<DateOrder> date_order = {};
  /// Further spellings of dates and times: patterns as for strptime, such as "%d.%m.%Y %Hh%M", or
  /// one of "epoch-seconds", "epoch-millis", "epoch-micros" and "epoch-nanos". Messages call this
  /// option `time_format`.
  std::vector<std::string> time_formats = {};
  /// The texts that stand for null in any column. They replace the usual words for null, which hold
  /// only in columns that are not text. Messages call this option `null`.
  std::optional<std::vector<std::string>> null_texts = {};

  // These options are for CSV alone.

  std::optional<char> separator = {};
  /// The quote character, or '\0' for none. If it is not given, '"' is used, and quotes around what
  /// looks like several rows are refused.
  std::optional<char> quote = {};
  std::optional<bool> backslash_escapes = {};

  // These options are for CSV and workbooks.

  /// The line or row of the header, counted from 1. Lines before it are skipped.
  std::optional<int64_t> header_line = {};
  /// The names of the columns, for a file with no header or in place of those in `header_line`.
  std::vector<std::string> names = {};
  bool keep_blank_rows = false;  ///< A row of nothing but separators is a row of nulls.

  /// For JSON alone: a VARIANT column that gets each record whole. The other columns get the keys
  /// of their names, and of new ones there are only those in LoadOptions::column_types.
  std::optional<std::string> record_column = {};

  /// A new CSV file that collects bad rows, which otherwise fail the load.
  std::optional<std::string> rejects_path = {};

  // These options are for workbooks alone, which need a WorkbookPlugin.

  /// The name of the sheet to load. It is needed if several sheets have cells.
  std::optional<std::string> sheet = {};
  /// It is needed if cells below the header are merged across rows.
  std::optional<MergedCells> merged_cells = {};

  /// For change events and FollowPipe. Each commit stores its position in the input under this
  /// name. A later load of the same input goes on from there, and any other input is refused.
  std::optional<std::string> commit_user = {};

  // These options are for change events, in the `format` "debezium-json" or "canal-json".

  /// Takes only the events of this table, such as "orders" or "shop.public.orders". Otherwise
  /// events of several tables are refused.
  std::optional<std::string> source_table = {};
  /// Debezium's types of columns, such as "MicroTimestamp" or "Decimal(2)", for events that have no
  /// schema. docs/mirroring.md lists them.
  Options source_types = {};
};

/// The same as Load for local files, folders and patterns. "-" is standard input.
Result<CommitSummary> LoadFiles(std::string_view location, const std::vector<std::string>& paths,
                                const LoadOptions& options = {}, const FileOptions& files = {});

struct LoadPreview {
  Schema schema;  ///< The schema that the table would have.
  bool is_new = false;
  std::shared_ptr<arrow::Table> rows;
  /// What an overwrite would replace now.
  std::vector<ReplacedPartition> replaced_partitions = {};
};

/// What LoadFiles would make of its first `row_count` rows. Writes nothing. For an overwrite it
/// reads all of the input, to find the partitions.
Result<LoadPreview> PreviewFiles(std::string_view location, const std::vector<std::string>& paths,
                                 int64_t row_count, const LoadOptions& options = {},
                                 const FileOptions& files = {});

/// The same as Load for all files under a folder, as rows of `path`, `size` and the blob `content`.
Result<CommitSummary> LoadBlobs(std::string_view location, const std::string& directory,
                                const LoadOptions& options = {});

/// At least one limit must be given.
struct FollowOptions {
  std::optional<int64_t> commit_rows = {};    ///< The most rows or events in one commit.
  std::optional<int64_t> commit_millis = {};  ///< How long a row waits for its commit to begin.
  std::function<void(const CommitSummary&)> on_commit = {};
};

/// Commits CSV, JSON or change events from a file descriptor as they come, until that ends. An
/// interrupt ends the input, and the whole rows that were read are committed.
Status FollowPipe(std::string_view location, int descriptor, const FollowOptions& follow,
                  const LoadOptions& options = {}, const FileOptions& files = {});

}  // namespace headrace
