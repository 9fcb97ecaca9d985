#include "format/file_format.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "format/avro/reader.h"
#include "format/avro/writer.h"
#include "format/orc/reader.h"
#include "format/orc/writer.h"
#include "format/parquet/reader.h"
#include "format/parquet/writer.h"
#include "format/plugin/reader.h"
#include "format/plugin/registry.h"
#include "format/plugin/writer.h"
#include "format/shredding/layout.h"
#include "format/shredding/reader.h"
#include "format/shredding/writer.h"
#include "format/variant/reader.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

std::string_view ExtensionOf(std::string_view path) { return path.substr(path.rfind('.') + 1); }

// No checksum covers an Avro file's names, so a column that is missing is taken for damage.
Result<FileRows> OpenAvroData(std::shared_ptr<arrow::io::RandomAccessFile> file,
                              const ReadRequest& request) {
  ARROW_ASSIGN_OR_RAISE(FileRows rows, OpenAvro(std::move(file), request));
  for (const DataField& column : request.columns) {
    if (rows->schema()->GetFieldIndex(column.name) < 0) {
      return Error(ErrorKind::kCorruptTable, "it lacks the column {}", Quote(column.name));
    }
  }
  return rows;
}

Result<FileRows> Open(Storage& storage, const std::string& path, ReadRequest request) {
  const std::string_view name = ExtensionOf(path);
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(path));
  if (IsColumnar(path)) {
    const auto open = [&](ReadRequest stored) -> Result<FileRows> {
      if (name == "orc") return OpenOrc(file, std::move(stored));
      ARROW_ASSIGN_OR_RAISE(FileRows rows, OpenParquet(file, stored));
      return WithWholeVariants(std::move(rows), stored.columns);
    };
    if (!MayBeShredded(request)) return open(std::move(request));
    ARROW_ASSIGN_OR_RAISE(
        const std::string footer,
        (name == "orc" ? OrcFooterEntry : ParquetFooterEntry)(file, kArrowSchemaKey));
    return OpenShredded(footer, std::move(request), open);
  }
  if (name == "avro") return OpenAvroData(file, request);
  if (!NeedsPlugin(name)) {
    return Error(ErrorKind::kUnsupported, "data files of the format {} cannot be read",
                 Quote(name));
  }
  ARROW_ASSIGN_OR_RAISE(const auto plugin, FindPlugin(name));
  return ReadWithPlugin(*plugin, *file, path, NamesOf(request.columns));
}

void Loosen(Value& bound, int64_t millis) {
  if (auto* timestamp = std::get_if<Timestamp>(&bound);
      timestamp != nullptr && __builtin_add_overflow(timestamp->millis_since_epoch, millis,
                                                     &timestamp->millis_since_epoch)) {
    bound = Value();
  }
}

Result<std::unique_ptr<FileFormat>> MakePlainFormat(const FileSchema& schema,
                                                    const Environment& environment) {
  const std::string& name = schema.options.format;
  if (name == "parquet") return MakeParquetFormat(schema, environment);
  if (name == "orc") return MakeOrcFormat(schema, environment);
  if (name == "avro") return MakeAvroFormat(schema, environment);
  if (NeedsPlugin(name)) return MakePluginFormat(name, schema, environment);
  return Error(
      ErrorKind::kUnsupported,
      "option 'file.format' = {} is not supported; use parquet, orc, avro, lance or vortex",
      Quote(name));
}

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeFileFormat(const FileSchema& schema,
                                                   const Environment& environment) {
  std::vector<ShreddedColumn> shredded = ShreddedColumnsOf(schema.fields, schema.options.shredding);
  if (shredded.empty()) return MakePlainFormat(schema, environment);
  return MakeShreddingFormat(schema, environment, std::move(shredded), MakePlainFormat);
}

Result<FileRows> OpenDataFile(Storage& storage, const std::string& path, ReadRequest request) {
  return Blame(CatchExceptions([&] { return Open(storage, path, std::move(request)); }),
               ErrorKind::kCorruptTable, path);
}

bool IsColumnar(std::string_view path) {
  return ExtensionOf(path) == "parquet" || ExtensionOf(path) == "orc";
}

bool MaySkipPages(std::string_view path) { return ExtensionOf(path) == "parquet"; }

ColumnStats TrustedStats(ColumnStats stats, const DataType& type, std::string_view path) {
  // Java 1.4 orders bytes as signed, and ORC pads a CHAR that its readers trim.
  const bool is_orc = ExtensionOf(path) == "orc";
  if (IsBinary(type.kind()) || (is_orc && type.kind() == TypeKind::kChar)) {
    return {{}, {}, stats.null_count};
  }
  if (is_orc) {
    // Its timestamps pass through the writer's time zone.
    Loosen(stats.min, -kMillisPerDay);
    Loosen(stats.max, kMillisPerDay);
  } else if (IsTimestamp(type.kind()) && type.precision() > 6) {
    Loosen(stats.max, 1);  // Python's datetime drops nanoseconds.
  } else if (IsTimestamp(type.kind()) && type.precision() == 0) {
    Loosen(stats.min, -999);  // Java may store milliseconds, which are read as their second.
  }
  return stats;
}

bool AreReadAsWritten(const std::vector<DataField>& fields, std::string_view path) {
  return !path.ends_with(".orc") || AreReadAsWrittenInEveryFormat(fields);
}

// ORC pads a CHAR that its readers trim, and its timestamps pass through the writer's time zone.
bool AreReadAsWrittenInEveryFormat(const std::vector<DataField>& fields) {
  return std::ranges::none_of(fields, [](const DataField& field) {
    return field.type.kind() == TypeKind::kChar || IsTimestamp(field.type.kind());
  });
}

}  // namespace headrace
