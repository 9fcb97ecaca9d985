#include "maintenance/compaction/purge.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <arrow/array/builder_binary.h>

#include "base/error.h"
#include "columns/nested_items.h"
#include "commit/committer.h"
#include "encoding/blob_value.h"
#include "format/blob/reader.h"
#include "maintenance/compaction/bucket_rewrite.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/rewrite/stored_bucket.h"
#include "metadata/manifest_reader.h"
#include "read/record_scan.h"
#include "schema/placement.h"
#include "write/external_blobs.h"
#include "write/pack_references.h"

namespace headrace {
namespace {

bool HasDeletions(const std::vector<ManifestFileMeta>& manifests) {
  return std::ranges::any_of(
      manifests, [](const ManifestFileMeta& manifest) { return manifest.deleted_file_count > 0; });
}

// Every delete from an append table is an overwrite. Nothing if the history has expired.
Result<std::optional<bool>> HasOverwriteSinceRewrite(const TableContext& table,
                                                     SnapshotFile snapshot) {
  while (!snapshot.is_overwrite()) {
    ARROW_ASSIGN_OR_RAISE(const auto delta,
                          snapshot.is_compaction() && snapshot.delta_record_count == 0
                              ? ReadManifestList(table, snapshot.delta_manifest_list)
                              : std::vector<ManifestFileMeta>(1));
    if (delta.empty() || snapshot.id == 1) return false;
    Result<SnapshotFile> earlier = table.store->ReadSnapshot(snapshot.id - 1);
    if (!earlier.ok() && KindOf(earlier.status()) == ErrorKind::kSnapshotNotFound)
      return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(snapshot, std::move(earlier));
  }
  return true;
}

class Repacking {
 public:
  explicit Repacking(const CompactionContext& context)
      : context_(&context), table_(&context.table()) {
    for (const int column : PositionsOf(table_->schema.fields)) {
      if (PlacementOf(table_->schema.fields[column], table_->options.sidecars) == Placement::kPack)
        columns_.push_back(column);
    }
  }

  Result<std::vector<BucketCompaction>> Run() {
    std::vector<BucketCompaction> results;
    if (columns_.empty()) return results;
    ARROW_ASSIGN_OR_RAISE(const auto entries,
                          ReadLiveEntries(*table_, context_->view.snapshot.value()));
    ARROW_ASSIGN_OR_RAISE(const auto indexes,
                          ReadIndexManifest(*table_, context_->view.snapshot.value()));
    ARROW_ASSIGN_OR_RAISE(const auto buckets,
                          StoredBucketsOf(context_->view, std::nullopt, entries, indexes));
    for (const StoredBucket& bucket : buckets) {
      for (const ManifestEntry* entry : bucket.all.files)
        ARROW_RETURN_NOT_OK(CountLiveBlobs(bucket.bucket, entry));
    }
    ARROW_RETURN_NOT_OK(ForgetFullPacks());
    std::set<const ManifestEntry*> to_rewrite;
    for (const auto& [path, pack] : packs_) to_rewrite.insert(pack.users.begin(), pack.users.end());
    // Level 0 and vectors are what racing commits have added since the compaction. They wait for
    // the next.
    for (const StoredBucket& bucket : buckets) {
      std::vector<BucketCompaction> rewrites;
      for (const ManifestEntry* entry : bucket.all.files) {
        if (!to_rewrite.contains(entry) || entry->file.level == 0 ||
            !bucket.all.deletion_vectors.empty())
          continue;
        ARROW_ASSIGN_OR_RAISE(rewrites.emplace_back(), Rewrite(bucket.bucket, *entry));
      }
      if (rewrites.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(results.emplace_back(),
                            JoinRewrites(*context_, bucket, std::move(rewrites)));
    }
    return results;
  }

 private:
  struct Pack {
    int64_t live_count = 0;
    std::set<const ManifestEntry*> users;
  };

  Status ForEachBatch(const Bucket& bucket, const DataFileMeta& file,
                      const std::vector<int>& columns, const BatchSink& sink) {
    const RecordReader reader(context_->ScanContextFor(bucket, stored_schemas_),
                              context_->keyed->rules(), columns);
    return reader.ForEachBatch(
        FileGroup::File::Of(file, table_->BucketDirectory(bucket.partition, bucket.number)), sink);
  }

  Status CountLiveBlobs(const Bucket& bucket, const ManifestEntry* entry) {
    return ForEachBatch(bucket, entry->file, columns_, [&](const BatchPtr& records) -> Status {
      for (const int column : columns_) {
        const PodVector<std::string_view> blobs =
            BlobsIn(*records->column_data(column), table_->schema.fields[column].type,
                    {0, records->num_rows()});
        for (const std::string_view blob : blobs.span()) {
          const std::string uri = UriOf(blob);
          if (!uri.ends_with(kPackSuffix) || ParentOf(uri) != table_->path + "/blob") continue;
          ++packs_[uri].live_count;
          packs_[uri].users.insert(entry);
        }
      }
      return Poll(context_->interrupt_check);
    });
  }

  // A delete has a stand-in for a blob, which names nothing.
  static std::string UriOf(std::string_view descriptor) {
    return BlobDescriptor::Parse(descriptor).ValueOr(BlobDescriptor()).uri;
  }

  Status ForgetFullPacks() {
    for (auto pack = packs_.begin(); pack != packs_.end();) {
      ARROW_ASSIGN_OR_RAISE(const auto file, table_->storage().Open(pack->first));
      ARROW_ASSIGN_OR_RAISE(
          const auto blobs,
          OpenBlobFile(file, pack->first, *DataType::Parse("BLOB"), BlobForm::kDescriptor));
      int64_t count = 0;
      for (int64_t row = 0; row < blobs->row_count(); ++row) {
        ARROW_ASSIGN_OR_RAISE(const Value blob, blobs->Read(row));
        count += blob.is_null() ? 0 : 1;
      }
      pack = count <= pack->second.live_count ? packs_.erase(pack) : std::next(pack);
    }
    return Status::OK();
  }

  Result<BucketCompaction> Rewrite(const Bucket& bucket, const ManifestEntry& entry) {
    ARROW_ASSIGN_OR_RAISE(
        const auto copies,
        ExternalBlobs::Open(*context_->file_table, context_->plan, context_->settings, {}));
    BucketRewrite output(*context_,
                         {context_->view.table, SnapshotRef::Of(context_->view.snapshot), bucket},
                         entry.file.level);
    output.Replace(entry.file);
    ARROW_RETURN_NOT_OK(ForEachBatch(
        bucket, entry.file, PositionsOf(table_->schema.fields), [&](BatchPtr records) -> Status {
          for (const int column : columns_) {
            ARROW_ASSIGN_OR_RAISE(const ArrayPtr moved, MoveBlobs(records, column, *copies));
            ARROW_ASSIGN_OR_RAISE(
                records, records->SetColumn(column, records->schema()->field(column), moved));
          }
          return output.Write(0, records);
        }));
    ARROW_RETURN_NOT_OK(copies->Finish());
    ARROW_ASSIGN_OR_RAISE(BucketCompaction result, output.Finish());
    copies->MovePacksTo(result.files);
    return result;
  }

  // Copies the blobs of a column that are in the packs to be emptied, and leaves the others as they
  // are.
  Result<ArrayPtr> MoveBlobs(const BatchPtr& records, int column, ExternalBlobs& copies) const {
    const DataField& field = table_->schema.fields[column];
    ARROW_ASSIGN_OR_RAISE(const NestedItems nested,
                          NestedItems::Of(records->column(column), field.type));
    arrow::BinaryBuilder descriptors;
    for (const std::optional<std::string_view> blob : arrow::BinaryArray(nested.items()->data())) {
      if (!blob || !packs_.contains(UriOf(*blob))) {
        ARROW_RETURN_NOT_OK(blob ? descriptors.Append(*blob) : descriptors.AppendNull());
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const std::string copy,
                            copies.Copy(field.name, *BlobDescriptor::Parse(*blob)));
      ARROW_RETURN_NOT_OK(descriptors.Append(copy));
    }
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, descriptors.Finish());
    return nested.With(items, records->num_rows(), records->column(column)->type());
  }

  const CompactionContext* context_;
  const TableContext* table_;
  std::vector<int> columns_;  // Those whose blobs are in packs.
  StoredSchemas stored_schemas_;
  std::map<std::string, Pack> packs_;  // By path.
};

}  // namespace

Result<bool> MayHaveTracesOfDeletes(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table.LatestSnapshot());
  if (!latest) return false;
  ARROW_ASSIGN_OR_RAISE(const auto manifests, ReadManifestsOf(table, *latest));
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> has_overwrite,
                        HasOverwriteSinceRewrite(table, *latest));
  if (has_overwrite.value_or(HasDeletions(manifests))) return true;
  if (!table.has_primary_key()) {
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(table, *latest));
    return std::ranges::count(indexes, kDeletionVectorIndex, &IndexEntry::type) > 0;
  }
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadEntries(table, manifests));
  return std::ranges::any_of(
      entries, [](const ManifestEntry& entry) { return entry.file.delete_row_count > 0; });
}

Result<std::vector<BucketCompaction>> RepackBlobs(const CompactionContext& context) {
  return Repacking(context).Run();
}

Result<CompactionSummary> RewriteManifests(const TableContext& table,
                                           const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(const TableView view, LatestViewOf(table));
  ARROW_ASSIGN_OR_RAISE(const auto manifests, view.snapshot ? ReadManifestsOf(table, *view.snapshot)
                                                            : std::vector<ManifestFileMeta>());
  if (!HasDeletions(manifests)) return CompactionSummary();
  ARROW_ASSIGN_OR_RAISE(Committer committer, Committer::Open(view.table, interrupt_check));
  const TableChange change = {.operation = Operation::kCompact, .rewrites_manifests = true};
  ARROW_ASSIGN_OR_RAISE(
      const std::optional<Snapshot> snapshot,
      committer.Commit(change, kBatchIdentifier, [](PublishOutcome /*outcome*/) {}));
  return CompactionSummary{snapshot.value().id};
}

}  // namespace headrace
