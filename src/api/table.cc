#include "headrace/table.h"

#include <utility>

#include "api/table_access.h"
#include "base/error.h"
#include "catalog/catalog_backend.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/expiry.h"
#include "maintenance/orphans.h"
#include "maintenance/verify/verify.h"
#include "metadata/partition_totals.h"
#include "operations/alter.h"
#include "operations/create_table.h"
#include "operations/hidden_rows.h"
#include "operations/open_table.h"
#include "operations/sent_table.h"
#include "operations/upkeep/maintain.h"
#include "options/option_checks.h"

namespace headrace {

Table::Table(TablePtr context)
    : context_(std::move(context)),
      schema_(std::make_shared<Schema>(context_->EffectiveSchema())) {}

Result<Table> Table::Open(std::string_view location, const Options& storage_options) {
  ARROW_ASSIGN_OR_RAISE(TableHome home, HomeAt(location, storage_options));
  return TableAccess::Wrap(OpenTable(std::move(home)));
}

Result<Table> Table::Create(std::string_view location, Schema schema,
                            const Options& storage_options) {
  ARROW_ASSIGN_OR_RAISE(TableHome home, HomeAt(location, storage_options));
  return TableAccess::Wrap(CreateTable(std::move(home), std::move(schema)));
}

const std::string& Table::path() const { return context_->path; }

std::optional<Identifier> Table::identifier() const { return context_->catalog->NameInCatalog(); }

std::string Table::branch() const { return std::string(NameOfBranch(context_->branch)); }

const Schema& Table::schema() const { return *schema_; }

std::vector<std::string> Table::Warnings() const {
  return MisspeltOptionWarnings(schema().options);
}

Result<Table> Table::Copy(const Options& overrides) const {
  return TableAccess::Wrap(WithOverrides(context_, overrides));
}

Result<Table> Table::WithLimits(const ResourceLimits& limits) const {
  return TableAccess::Wrap(
      headrace::WithLimits(*context_, limits.thread_count, limits.buffer_bytes));
}

std::string Table::Serialize() const { return SentTable::Serialize(*context_); }

Result<Table> Table::Deserialize(std::string_view bytes, const Options& storage_options) {
  ARROW_ASSIGN_OR_RAISE(const SentTable sent, SentTable::Parse(bytes));
  return TableAccess::Wrap(
      sent.OpenByPath([&](const std::string& path) { return HomeAt(path, storage_options); }));
}

Result<Table> Table::Alter(const std::vector<SchemaChange>& changes) const {
  return TableAccess::Wrap(AlterTable(*context_, changes));
}

Result<std::vector<Partition>> Table::ListPartitions() const {
  return OnOwnTable(*context_, [&] { return headrace::ListPartitions(*context_); });
}

Result<MaintenanceSummary> Table::Maintain(const MaintainOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::Maintain(*context_, options); });
}

Result<CompactionSummary> Table::Compact(const InterruptCheck& interrupt_check) const {
  return Compact(CompactOptions(), interrupt_check);
}

Result<CompactionSummary> Table::Compact(const CompactOptions& options,
                                         const InterruptCheck& interrupt_check) const {
  return OnOwnTable(*context_, [&] { return CompactTable(*context_, options, interrupt_check); });
}

Result<int64_t> Table::CountHiddenRows() const {
  return OnOwnTable(*context_, [&] { return CountHiddenRecords(*context_); });
}

Result<CleanupSummary> Table::ExpireSnapshots(const ExpireOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::ExpireSnapshots(context_, options); });
}

Result<CleanupSummary> Table::RemoveOrphanFiles(const RemoveOrphanFilesOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::RemoveOrphanFiles(context_, options); });
}

Result<VerifyReport> Table::Verify(const InterruptCheck& interrupt_check) const {
  return CatchExceptions([&] { return VerifyTable(context_, interrupt_check); });
}

BatchWriteBuilder Table::NewBatchWriteBuilder() const { return BatchWriteBuilder(context_); }

ReadBuilder Table::NewReadBuilder() const { return ReadBuilder(context_); }

}  // namespace headrace
