#include "write/append_writer.h"

#include <utility>

#include "format/rolling_writer.h"
#include "metadata/manifest_reader.h"
#include "metadata/snapshot_store.h"
#include "types/options.h"

namespace headrace {

Result<std::unique_ptr<AppendWriter>> AppendWriter::Open(std::shared_ptr<const TableContext> table,
                                                         bool for_overwrite) {
  ARROW_RETURN_NOT_OK(CheckSupported(table->schema, Access::kWrite));
  ARROW_RETURN_NOT_OK(table->partitions.CheckKeyIsWritable());
  ARROW_ASSIGN_OR_RAISE(auto settings, WriteSettings::Read(table->schema.options));
  ARROW_ASSIGN_OR_RAISE(auto format, MakeFileFormat(table->schema, table->environment));
  ARROW_ASSIGN_OR_RAISE(auto buckets, BucketFunction::Make(table->schema));

  std::optional<SnapshotFile> base;
  if (!table->awaits_creation) {
    ARROW_ASSIGN_OR_RAISE(base, SnapshotStore(*table).Latest());
  }
  std::vector<ManifestEntry> existing;
  if (base && buckets.bucket_count() > 0 && !for_overwrite) {
    ARROW_ASSIGN_OR_RAISE(existing, ReadLiveEntries(*table, *base));
  }
  Router router(*table, std::move(buckets), existing);
  return std::unique_ptr<AppendWriter>(new AppendWriter(std::move(table), std::move(settings),
                                                        std::move(format), std::move(router),
                                                        base ? base->id : 0, for_overwrite));
}

AppendWriter::AppendWriter(std::shared_ptr<const TableContext> table, WriteSettings settings,
                           std::unique_ptr<FileFormat> format, Router router,
                           int64_t base_snapshot_id, bool for_overwrite)
    : table_(std::move(table)),
      settings_(std::move(settings)),
      format_(std::move(format)),
      router_(std::move(router)),
      namer_(table_->environment.new_uuid()),
      base_snapshot_id_(base_snapshot_id),
      for_overwrite_(for_overwrite),
      buckets_(*table_, settings_,
               [this](uint32_t destination) { return OpenFiles(destination); }) {}

std::unique_ptr<FileWriter> AppendWriter::OpenFiles(uint32_t destination) {
  const Destination where = router_.DestinationOf(destination);
  auto next_file = [this, directory = table_->BucketDirectory(where.partition, where.bucket)] {
    return format_->NewWriter(directory + "/" +
                              namer_.Next(settings_.file_prefix, format_->suffix()));
  };
  return std::make_unique<RollingWriter>(std::move(next_file), settings_.targets);
}

Increments AppendWriter::HandOver() {
  std::vector<std::vector<WrittenFile>> files = buckets_.TakeFiles();
  Increments increments;
  for (uint32_t destination = 0; destination < files.size(); ++destination) {
    if (!files[destination].empty()) {
      increments.push_back(Describe(destination, files[destination]));
    }
  }
  for (std::vector<WrittenFile>& bucket : files) {
    for (WrittenFile& written : bucket) written.file.Release();
  }
  return increments;
}

std::shared_ptr<BucketIncrement> AppendWriter::Describe(uint32_t destination,
                                                        std::vector<WrittenFile>& files) const {
  Destination where = router_.DestinationOf(destination);
  auto increment = std::make_shared<BucketIncrement>();
  increment->table = table_;
  increment->partition = std::move(where.partition);
  increment->partition_row = std::move(where.partition_row);
  increment->bucket = where.bucket;
  increment->total_buckets = router_.bucket_count();
  increment->base_snapshot_id = base_snapshot_id_;
  increment->for_overwrite = for_overwrite_;

  int64_t sequence_number = where.first_sequence_number;
  for (WrittenFile& written : files) {
    const DataFile& file = increment->files.emplace_back(DataFile{
        .file_name = written.file.name(),
        .file_size_bytes = written.size_bytes,
        .row_count = written.row_count,
        .min_sequence_number = sequence_number,
        .max_sequence_number = sequence_number + written.row_count - 1,
        .schema_id = table_->schema.id,
        .stats = std::move(written.stats),
    });
    increment->file_metas.push_back(DataFileMeta::Of(file, table_->schema.fields,
                                                     settings_.dense_stats,
                                                     table_->environment.clock->NowMillis()));
    sequence_number += written.row_count;
  }
  return increment;
}

}  // namespace headrace
