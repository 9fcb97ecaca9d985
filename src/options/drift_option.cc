#include "options/drift_option.h"

#include "options/option_reader.h"

namespace headrace {

bool AllowsSchemaDrift(const Options& options) {
  OptionReader reader(options);
  return reader.Flag(kAllowDriftOption) && reader.status().ok();
}

}  // namespace headrace
