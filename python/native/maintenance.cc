// Looking after a table. Each result crosses as a tuple of its members.

#include <headrace/table.h>

#include "native/bindings.h"
#include "native/commit.h"
#include "native/errors.h"
#include "native/values.h"

namespace headrace::python {
namespace {

using Paths = const std::vector<std::string>&;

// File names need not be UTF-8.
nb::list BytesOf(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(ToBytes(text));
  return list;
}

nb::tuple TupleOf(const CleanupSummary& summary) {
  nb::dict kept;
  for (const auto& [path, reason] : summary.kept) kept[ToBytes(path)] = ToBytes(reason);
  return nb::make_tuple(summary.snapshot_count, BytesOf(summary.paths), summary.size_bytes, kept,
                        summary.changelog_count);
}

nb::tuple TupleOf(const MaintenanceSummary& summary) {
  const CompactionSummary& compaction = summary.compaction;
  return nb::make_tuple(summary.created_tags, summary.expired_partitions,
                        summary.undated_partitions,
                        nb::make_tuple(compaction.snapshot_id, compaction.removed_file_count,
                                       compaction.added_file_count),
                        summary.expired_consumers, summary.expired_tags, TupleOf(summary.cleanup));
}

}  // namespace

void BindMaintenance(nb::module_& module) {
  module.def("list_partitions", [](const Table& table) {
    nb::list partitions;
    for (const Partition& partition : Unlocked([&] { return table.ListPartitions(); }))
      partitions.append(PartitionTuple(partition));
    return partitions;
  });
  module.def("maintain", [](const Table& table, bool dry_run, Paths external_paths) {
    return TupleOf(
        Unlocked([&] { return table.Maintain({dry_run, CheckSignals, external_paths}); }));
  });
  module.def("expire_snapshots", [](const Table& table, std::optional<int64_t> min,
                                    std::optional<int64_t> max,
                                    const std::optional<std::string>& older_than, bool dry_run,
                                    Paths external_paths) {
    return TupleOf(Unlocked([&] {
      return table.ExpireSnapshots({min, max, older_than, dry_run, CheckSignals, external_paths});
    }));
  });
  module.def("remove_orphan_files", [](const Table& table, const std::string& older_than,
                                       bool dry_run, Paths external_paths, bool writers_stopped) {
    return TupleOf(Unlocked([&] {
      return table.RemoveOrphanFiles(
          {older_than, dry_run, CheckSignals, external_paths, writers_stopped});
    }));
  });
  module.def("verify", [](const Table& table) {
    const VerifyReport report = Unlocked([&] { return table.Verify(CheckSignals); });
    return nb::make_tuple(report.file_count, BytesOf(report.problems), BytesOf(report.skipped));
  });
}

}  // namespace headrace::python
