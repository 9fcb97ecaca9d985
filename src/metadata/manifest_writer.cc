#include "metadata/manifest_writer.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "columns/column_stats.h"
#include "encoding/binary_row.h"
#include "format/avro/container.h"
#include "format/orc/spec.h"
#include "format/orc/writer.h"
#include "metadata/avro_records.h"
#include "metadata/manifest_records.h"
#include "metadata/recent_manifests.h"

namespace headrace {
namespace {

constexpr int64_t kOneFile = std::numeric_limits<int64_t>::max();

// Paimon 1 reads manifests in the format that the option names. Paimon 2 ignores the option and has
// only Avro, so a table's own manifests tell who uses it.
Result<bool> TakesOrcManifests(const TableContext& table, const CommitOptions& options) {
  if (!options.asks_for_orc_manifests) return false;
  ARROW_ASSIGN_OR_RAISE(const auto latest, table.LatestSnapshot());
  if (!latest) return true;
  ARROW_ASSIGN_OR_RAISE(
      const auto list,
      ReadManifestBytes(table, table.ManifestPath(latest->base_manifest_list.name)));
  return std::string_view(*list).starts_with(kOrcMagic);
}

template <typename Record>
Result<WrittenFile> WriteOrcManifest(const Environment& environment, std::string path,
                                     std::span<const Record>& records, int64_t target_bytes) {
  constexpr size_t kRecordsPerBatch = 1024;
  ARROW_ASSIGN_OR_RAISE(auto options,
                        DataFileOptions::Parse({.options = {{"file.format", "orc"}}}));
  ARROW_ASSIGN_OR_RAISE(
      const auto format,
      MakeOrcFormat({RecordColumns<Record>::Fields(), std::move(options)}, environment));
  const std::unique_ptr<FileWriter> writer = format->NewWriter(std::move(path));
  while (!records.empty()) {
    const size_t count = std::min(kRecordsPerBatch, records.size());
    ARROW_ASSIGN_OR_RAISE(const auto batch, RecordColumns<Record>::Write(records.first(count)));
    ARROW_RETURN_NOT_OK(writer->Write(*batch));
    records = records.subspan(count);
    if (writer->load().size_bytes >= target_bytes) break;
  }
  ARROW_RETURN_NOT_OK(writer->Finish());
  std::vector<WrittenFile> files;
  writer->MoveFilesTo(files);
  return std::move(files[0]);
}

template <typename Number>
void Widen(Number value, std::optional<Number>& min, std::optional<Number>& max) {
  min = std::min(min.value_or(value), value);
  max = std::max(max.value_or(value), value);
}

}  // namespace

Result<ManifestFormat> ManifestFormat::Of(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const CommitOptions options, table.options.commit);
  ARROW_ASSIGN_OR_RAISE(const bool is_orc, TakesOrcManifests(table, options));
  return ManifestFormat{is_orc, BlockCodec::Of(options.manifest_compression),
                        options.manifest_target_bytes};
}

ManifestWriter::ManifestWriter(const TableContext& table, ManifestFormat format,
                               PendingSyncs& syncs)
    : table_(&table),
      format_(format),
      syncs_(&syncs),
      environment_(EnvironmentForManifests(table)),
      namer_(environment_.new_uuid()) {}

template <typename Record>
Result<WrittenFile> ManifestWriter::WriteFile(std::string_view prefix,
                                              std::span<const Record>& records,
                                              int64_t target_bytes) {
  std::string path = table_->ManifestPath(namer_.Next(prefix));
  return format_.is_orc ? WriteOrcManifest(environment_, std::move(path), records, target_bytes)
                        : WriteAvro(std::move(path), records, target_bytes);
}

template <typename Record>
Result<WrittenFile> ManifestWriter::WriteAvro(std::string path, std::span<const Record>& records,
                                              int64_t target_bytes) {
  const int64_t count_before = std::ssize(records);
  ARROW_ASSIGN_OR_RAISE(const ByteVector bytes,
                        TakeAsAvroFile(records, target_bytes, format_.avro_codec,
                                       AvroMarkerOf(environment_.new_uuid())));
  ARROW_ASSIGN_OR_RAISE(NewFile created, CreatePendingFile(environment_.storage, std::move(path)));
  ARROW_RETURN_NOT_OK(created.stream->Write(bytes.data(), std::ssize(bytes)));
  ARROW_RETURN_NOT_OK(syncs_->Close(std::move(created.stream)));
  return WrittenFile{
      std::move(created.file), std::ssize(bytes), count_before - std::ssize(records), {}};
}

Result<std::vector<ManifestFileMeta>> ManifestWriter::WriteManifests(
    std::span<const ManifestEntry> entries, std::vector<PendingFile>& owners) {
  std::vector<ManifestFileMeta> manifests;
  while (!entries.empty()) {
    const std::span<const ManifestEntry> rest = entries;
    ARROW_ASSIGN_OR_RAISE(WrittenFile written,
                          WriteFile("manifest-", entries, format_.target_bytes));
    ARROW_ASSIGN_OR_RAISE(ManifestFileMeta manifest, Describe(rest.first(written.row_count)));
    manifest.file_name = written.file.name();
    manifest.file_size_bytes = written.size_bytes;
    manifests.push_back(std::move(manifest));
    owners.push_back(std::move(written.file));
  }
  return manifests;
}

Result<FileReference> ManifestWriter::WriteList(std::span<const ManifestFileMeta> manifests,
                                                std::vector<PendingFile>& owners) {
  ARROW_ASSIGN_OR_RAISE(WrittenFile written, WriteFile("manifest-list-", manifests, kOneFile));
  return FileReference{owners.emplace_back(std::move(written.file)).name(), written.size_bytes};
}

Result<std::string> ManifestWriter::WriteIndexManifest(std::span<const IndexEntry> entries,
                                                       std::vector<PendingFile>& owners) {
  ARROW_ASSIGN_OR_RAISE(WrittenFile written, WriteFile("index-manifest-", entries, kOneFile));
  return owners.emplace_back(std::move(written.file)).name();
}

// Scans skip manifests by their partition bounds, so those are complete whatever the table's stats
// mode.
Result<ManifestFileMeta> ManifestWriter::Describe(std::span<const ManifestEntry> entries) const {
  const std::vector<DataField>& key = table_->partitions.key().fields;
  std::vector<ColumnStats> stats(key.size());
  ManifestFileMeta manifest;
  const bool has_row_ids = std::ranges::all_of(
      entries, [](const ManifestEntry& entry) { return entry.file.first_row_id.has_value(); });
  for (const ManifestEntry& entry : entries) {
    if (const std::optional<int64_t> first = entry.file.first_row_id; first && has_row_ids) {
      Widen(*first, manifest.min_row_id, manifest.max_row_id);
      Widen(*first + entry.file.row_count - 1, manifest.min_row_id, manifest.max_row_id);
    }
    ++(entry.kind == ManifestEntry::kAdd ? manifest.added_file_count : manifest.deleted_file_count);
    manifest.schema_id = std::max(manifest.schema_id, entry.file.schema_id);
    Widen(entry.bucket, manifest.min_bucket, manifest.max_bucket);
    Widen(entry.file.level, manifest.min_level, manifest.max_level);
    ARROW_ASSIGN_OR_RAISE(const List partition, DeserializeRow(key, entry.partition_row));
    for (size_t i = 0; i < key.size(); ++i) AddToStats(partition[i], stats[i]);
  }
  // With this, a scan for a key can tell whether its bucket is in the manifest's range.
  const auto differ = [](const ManifestEntry& one, const ManifestEntry& other) {
    return one.total_buckets != other.total_buckets;
  };
  if (!entries.empty() && entries[0].total_buckets > 0 &&
      std::ranges::adjacent_find(entries, differ) == entries.end())
    manifest.total_buckets = entries[0].total_buckets;
  for (ColumnStats& column : stats) column = ApplyStatsMode(std::move(column), StatsMode());
  manifest.partition_stats = SimpleStats::Of(key, stats);
  return manifest;
}

}  // namespace headrace
