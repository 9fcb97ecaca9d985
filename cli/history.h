// `headrace tag`, `branch` and `rollback`.
#pragma once

#include <optional>
#include <string>

#include <headrace/history.h>
#include <headrace/table.h>

#include "cli/read.h"

namespace headrace::cli {

Status PrintTags(const Table& table, bool as_json);
/// Creates the tag or, if `replaces`, points it at another snapshot.
Status SetTag(const Table& table, const std::string& name, const TagOptions& options, bool replaces,
              bool as_json);
Status RenameTag(const Table& table, const std::string& name, const std::string& new_name,
                 bool as_json);
Status DeleteTag(const Table& table, const std::string& name, bool as_json);

Status PrintBranches(const Table& table, bool as_json);
Status CreateBranch(const Table& table, const std::string& name,
                    const std::optional<std::string>& tag, bool as_json);
Status RenameBranch(const Table& table, const std::string& name, const std::string& new_name,
                    bool as_json);
Status DropBranch(const Table& table, const std::string& name, bool as_json);
Status FastForward(const Table& table, const std::string& name, const FastForwardOptions& options,
                   bool as_json);

/// One member of `point` must be set.
Status RollBack(const Table& table, const PointFlags& point, const RollbackOptions& options,
                bool as_json);

}  // namespace headrace::cli
