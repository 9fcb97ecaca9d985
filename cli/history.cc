#include "cli/history.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/listing.h"
#include "cli/safe_text.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

Json TagJson(const Tag& tag) {
  return {{"name", tag.name},
          {"snapshot_id", tag.snapshot.id},
          {"snapshot_time", TimeText(tag.snapshot.time_millis)},
          {"total_record_count", tag.snapshot.total_record_count},
          {"created_millis", OrNull(tag.created_millis)},
          {"retained_millis", OrNull(tag.retained_millis)}};
}

Status ReportRenamed(std::string_view noun, const std::string& name, const std::string& new_name,
                     bool as_json) {
  return Report(
      as_json ? JsonLine({{"renamed", name}, {"name", new_name}})
              : fmt::format("Renamed {} {} to {}\n", noun, Printable(name), Printable(new_name)));
}

Status ReportDeleted(std::string_view noun, const std::string& name, bool as_json) {
  return Report(as_json
                    ? JsonLine({{"deleted", name}})
                    : fmt::format("Deleted {} {}; `clean` removes the files that only it kept\n",
                                  noun, Printable(name)));
}

Result<RollbackTarget> RollbackTargetOf(const Table& table, const PointFlags& point) {
  if (point.snapshot_id) return ToSnapshot{*point.snapshot_id};
  if (point.tag) return ToTag{*point.tag};
  ARROW_ASSIGN_OR_RAISE(const Timestamp time, ParseTime(table, point.time.value_or("")));
  return ToTime{time.millis_since_epoch};
}

}  // namespace

Status PrintTags(const Table& table, bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Tag> tags, table.DescribeTags());
  Listing listing(as_json, {"tag", "snapshot", "time", "records", "expires"},
                  {false, true, false, true, false});
  for (const Tag& tag : tags) {
    int64_t end_millis = 0;
    const bool expires =
        tag.created_millis && tag.retained_millis &&
        !__builtin_add_overflow(*tag.created_millis, *tag.retained_millis, &end_millis);
    listing.Add(
        TagJson(tag),
        {tag.name, std::to_string(tag.snapshot.id), TimeText(tag.snapshot.time_millis),
         Digits(tag.snapshot.total_record_count), expires ? TimeText(end_millis) : "never"});
  }
  return listing.Print();
}

Status SetTag(const Table& table, const std::string& name, const TagOptions& options, bool replaces,
              bool as_json) {
  ARROW_RETURN_NOT_OK(replaces ? table.ReplaceTag(name, options) : table.CreateTag(name, options));
  ARROW_ASSIGN_OR_RAISE(const Tag tag, table.GetTag(name));
  return Report(as_json
                    ? JsonLine(TagJson(tag))
                    : fmt::format("Tagged snapshot {} as {}\n", tag.snapshot.id, Printable(name)));
}

Status RenameTag(const Table& table, const std::string& name, const std::string& new_name,
                 bool as_json) {
  ARROW_RETURN_NOT_OK(table.RenameTag(name, new_name));
  return ReportRenamed("tag", name, new_name, as_json);
}

Status DeleteTag(const Table& table, const std::string& name, bool as_json) {
  ARROW_RETURN_NOT_OK(table.DeleteTag(name));
  return ReportDeleted("tag", name, as_json);
}

Status PrintBranches(const Table& table, bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Branch> branches, table.DescribeBranches());
  Listing listing(as_json, {"branch", "snapshot", "time", "records"}, {false, true, false, true});
  for (const Branch& branch : branches) {
    const std::optional<Snapshot>& latest = branch.latest_snapshot;
    const Json json = {{"name", branch.name},
                       {"schema_id", branch.schema_id},
                       {"earliest_snapshot_id", OrNull(branch.earliest_snapshot_id)},
                       {"latest_snapshot_id", latest ? Json(latest->id) : Json()}};
    if (latest) {
      listing.Add(json, {branch.name, std::to_string(latest->id), TimeText(latest->time_millis),
                         Digits(latest->total_record_count)});
    } else {
      listing.Add(json, {branch.name, "none", "", "0"});
    }
  }
  return listing.Print();
}

Status CreateBranch(const Table& table, const std::string& name,
                    const std::optional<std::string>& tag, bool as_json) {
  ARROW_RETURN_NOT_OK(table.CreateBranch(name, tag));
  if (as_json) return Report(JsonLine({{"name", name}, {"tag", OrNull(tag)}}));
  return Report(fmt::format("Created branch {} with {}\n", Printable(name),
                            tag ? "the rows of tag " + Printable(*tag) : "no rows"));
}

Status RenameBranch(const Table& table, const std::string& name, const std::string& new_name,
                    bool as_json) {
  ARROW_RETURN_NOT_OK(table.RenameBranch(name, new_name));
  return ReportRenamed("branch", name, new_name, as_json);
}

Status DropBranch(const Table& table, const std::string& name, bool as_json) {
  ARROW_RETURN_NOT_OK(table.DropBranch(name));
  return ReportDeleted("branch", name, as_json);
}

Status FastForward(const Table& table, const std::string& name, const FastForwardOptions& options,
                   bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const FastForwardSummary summary, table.FastForward(name, options));
  if (as_json) {
    return Report(JsonLine({{"snapshot_id", summary.snapshot_id},
                            {"added_snapshot_count", summary.added_snapshot_count},
                            {"discarded_snapshot_count", summary.discarded_snapshot_count},
                            {"deleted_tags", summary.deleted_tags}}));
  }
  const int64_t discarded_count = summary.discarded_snapshot_count;
  return Report(
      fmt::format("Added {} of branch {}, up to snapshot {}\n",
                  Count(summary.added_snapshot_count, "snapshot"), Printable(name),
                  summary.snapshot_id) +
      (discarded_count > 0 ? "Discarded " + Count(discarded_count, "snapshot") + "\n" : "") +
      NamesLine("Deleted", "tag", summary.deleted_tags));
}

Status RollBack(const Table& table, const PointFlags& point, const RollbackOptions& options,
                bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const RollbackTarget target, RollbackTargetOf(table, point));
  ARROW_ASSIGN_OR_RAISE(const RollbackSummary summary, table.RollbackTo(target, options));
  const bool dry_run = options.dry_run;
  const Json json = {{"dry_run", dry_run},
                     {"snapshot_id", summary.snapshot_id},
                     {"discarded_snapshot_count", summary.discarded_snapshot_count},
                     {"deleted_tags", summary.deleted_tags},
                     {"rewound_consumers", summary.rewound_consumers}};
  const std::string text =
      fmt::format("{} back to snapshot {}, discarding {}\n", dry_run ? "Would roll" : "Rolled",
                  summary.snapshot_id, Count(summary.discarded_snapshot_count, "snapshot")) +
      NamesLine(dry_run ? "Would delete" : "Deleted", "tag", summary.deleted_tags) +
      NamesLine(dry_run ? "Would rewind" : "Rewound", "consumer", summary.rewound_consumers);
  return Conclude(as_json ? JsonLine(json) : text, dry_run);
}

}  // namespace headrace::cli
