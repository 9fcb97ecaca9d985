// How the files of one bucket of a keyed table stand to each other.
#pragma once

#include <cstdint>
#include <vector>

#include "metadata/manifest.h"

namespace headrace {

/// Files whose keys follow one another, the lowest first.
using SortedRun = std::vector<const ManifestEntry*>;

/// Runs whose keys no other section's touch, so that it can be merged by itself.
using Section = std::vector<SortedRun>;

bool KeyLess(const List& left, const List& right);

/// The values of a file's lowest or highest key, from the serialized row in its manifest entry.
Result<List> KeyOfRow(const std::string& row, const std::vector<DataField>& key);

/// Groups the files into sections, in the order of their keys. The keys have the types of `key`.
Result<std::vector<Section>> SectionsOf(const std::vector<const ManifestEntry*>& files,
                                        const std::vector<DataField>& key);

/// A sorted run as Java's levels define it: one file of level 0, or all files of one higher level.
struct LevelRun {
  int32_t level;
  int64_t size_bytes = 0;
  EntryViews files = {};
};

/// The runs of one bucket's files, the newest first.
std::vector<LevelRun> RunsOf(EntryViews files);

}  // namespace headrace
