// Tags, branches and rollbacks. Each result crosses as a tuple of its members.

#include <headrace/table.h>

#include "native/bindings.h"
#include "native/errors.h"

namespace headrace::python {
namespace {

nb::tuple TupleOfTag(const Tag& tag) {
  return nb::make_tuple(tag.name, Snapshot(tag.snapshot), tag.created_millis, tag.retained_millis);
}

template <typename Target, typename Member>
nb::tuple RollBackTo(const Table& table, Member member, std::optional<int64_t> from_snapshot_id,
                     bool dry_run) {
  const RollbackSummary summary = Unlocked(
      [&] { return table.RollbackTo(Target{std::move(member)}, {from_snapshot_id, dry_run}); });
  return nb::make_tuple(summary.snapshot_id, summary.discarded_snapshot_count, summary.deleted_tags,
                        summary.rewound_consumers);
}

void BindSnapshots(nb::module_& module) {
  module.def("list_snapshots",
             [](const Table& table) { return Unlocked([&] { return table.ListSnapshots(); }); });
  module.def("get_snapshot", [](const Table& table, int64_t id) {
    return Unlocked([&] { return table.GetSnapshot(id); });
  });
  module.def("rollback_to_snapshot", RollBackTo<ToSnapshot, int64_t>);
  module.def("rollback_to_tag", RollBackTo<ToTag, std::string>);
  module.def("rollback_to_time", RollBackTo<ToTime, int64_t>);
}

void BindTags(nb::module_& module) {
  using Text = const std::string&;
  module.def("create_tag", [](const Table& table, Text name, std::optional<int64_t> snapshot_id,
                              const std::optional<std::string>& time_retained) {
    Unlocked([&] { return table.CreateTag(name, {snapshot_id, time_retained}); });
  });
  module.def("replace_tag", [](const Table& table, Text name, std::optional<int64_t> snapshot_id,
                               const std::optional<std::string>& time_retained) {
    Unlocked([&] { return table.ReplaceTag(name, {snapshot_id, time_retained}); });
  });
  module.def("rename_tag", [](const Table& table, Text name, Text new_name) {
    Unlocked([&] { return table.RenameTag(name, new_name); });
  });
  module.def("delete_tag", [](const Table& table, Text name) {
    Unlocked([&] { return table.DeleteTag(name); });
  });
  module.def("list_tags",
             [](const Table& table) { return Unlocked([&] { return table.ListTags(); }); });
  module.def("get_tag", [](const Table& table, Text name) {
    return TupleOfTag(Unlocked([&] { return table.GetTag(name); }));
  });
}

void BindBranches(nb::module_& module) {
  using Text = const std::string&;
  module.def("create_branch",
             [](const Table& table, Text name, const std::optional<std::string>& tag) {
               Unlocked([&] { return table.CreateBranch(name, tag); });
             });
  module.def("list_branches",
             [](const Table& table) { return Unlocked([&] { return table.ListBranches(); }); });
  module.def("rename_branch", [](const Table& table, Text name, Text new_name) {
    Unlocked([&] { return table.RenameBranch(name, new_name); });
  });
  module.def("drop_branch", [](const Table& table, Text name) {
    Unlocked([&] { return table.DropBranch(name); });
  });
  module.def("fast_forward", [](const Table& table, Text name, bool discard_changes) {
    const FastForwardSummary summary =
        Unlocked([&] { return table.FastForward(name, {discard_changes}); });
    return nb::make_tuple(summary.snapshot_id, summary.added_snapshot_count,
                          summary.discarded_snapshot_count, summary.deleted_tags);
  });
}

}  // namespace

void BindHistory(nb::module_& module) {
  BindSnapshots(module);
  BindTags(module);
  BindBranches(module);
}

}  // namespace headrace::python
