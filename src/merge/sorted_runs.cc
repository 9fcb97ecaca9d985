#include "merge/sorted_runs.h"

#include <algorithm>

#include "base/error.h"
#include "columns/column_stats.h"
#include "encoding/binary_row.h"

namespace headrace {

bool KeyLess(const List& left, const List& right) {
  return std::ranges::lexicographical_compare(left, right, ValueLess);
}

Result<List> KeyOfRow(const std::string& row, const std::vector<DataField>& key) {
  ARROW_ASSIGN_OR_RAISE(List values, DeserializeRow(key, row));
  if (std::ranges::any_of(values, &Value::is_null))
    return Error(ErrorKind::kCorruptTable, "a key is null");
  return values;
}

std::vector<LevelRun> RunsOf(std::vector<const ManifestEntry*> files) {
  std::ranges::stable_sort(files, {}, [](const ManifestEntry* entry) {
    return std::pair(entry->file.level, -entry->file.max_sequence_number);
  });
  std::vector<LevelRun> runs;
  for (const ManifestEntry* entry : files) {
    if (runs.empty() || entry->file.level == 0 || entry->file.level != runs.back().level)
      runs.push_back({entry->file.level});
    runs.back().size_bytes += entry->file.file_size_bytes;
    runs.back().files.push_back(entry);
  }
  return runs;
}

Result<std::vector<Section>> SectionsOf(const std::vector<const ManifestEntry*>& files,
                                        const std::vector<DataField>& key) {
  struct Range {
    const ManifestEntry* entry;
    List min = {};
    List max = {};
  };
  std::vector<Range> ranges;
  for (const ManifestEntry* entry : files) {
    Range& range = ranges.emplace_back(Range{entry});
    ARROW_ASSIGN_OR_RAISE(range.min,
                          Annotate(KeyOfRow(entry->file.min_key_row, key), entry->file.file_name));
    ARROW_ASSIGN_OR_RAISE(range.max,
                          Annotate(KeyOfRow(entry->file.max_key_row, key), entry->file.file_name));
  }
  std::ranges::stable_sort(ranges, KeyLess, &Range::min);

  std::vector<Section> sections;
  std::vector<const List*> run_ends;
  for (const Range& range : ranges) {
    const auto ends_before = [&](const List* end) { return KeyLess(*end, range.min); };
    if (std::ranges::all_of(run_ends, ends_before)) {
      sections.emplace_back();
      run_ends.clear();
    }
    const size_t run = std::ranges::find_if(run_ends, ends_before) - run_ends.begin();
    run_ends.resize(std::max(run_ends.size(), run + 1));
    sections.back().resize(run_ends.size());
    run_ends[run] = &range.max;
    sections.back()[run].push_back(range.entry);
  }
  return sections;
}

}  // namespace headrace
