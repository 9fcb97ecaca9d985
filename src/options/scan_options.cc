#include "options/scan_options.h"

#include <utility>

#include "options/option_reader.h"

namespace headrace {

ScanOptions ScanOptions::Parse(const Options& options) {
  OptionReader reader(options);
  TableVersion version;
  if (reader.IsSet("scan.snapshot-id")) {
    version = reader.Integer("scan.snapshot-id", 1, OptionReader::kMaxLong);
    if (reader.IsSet("scan.tag-name"))
      reader.Refuse("scan.tag-name", "unset beside 'scan.snapshot-id'");
  } else if (reader.IsSet("scan.tag-name")) {
    version = reader.Text("scan.tag-name");
  }
  const bool merges_level_zero = reader.Flag("deletion-vectors.merge-on-read");
  const bool merges_postponed = reader.Flag("postpone.merge-on-read");
  return {reader.Checked(std::move(version)), reader.TextIfSet("scan.fallback-branch"),
          merges_level_zero, merges_postponed};
}

}  // namespace headrace
